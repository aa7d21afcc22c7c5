"""A barcode has a text alternative, and never holds something other than its value."""

import re

import pytest

from pressrun.reports.filters.barcodes import barcode


def test_the_text_alternative_is_the_value_unless_one_is_given():
    assert 'role="img" aria-label="a&#34;&lt;"' in barcode('a"<', "qr")
    assert 'aria-label="Payment code"' in barcode("a", "qr", alt="Payment code")
    assert barcode(None, "qr") == ""


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        ("a", "QR code", "unknown kind of barcode 'QR code'; use one of qr, "),
        ("", "qr", "a barcode needs some text or a number, not ''"),
        (["a"], "qr", "a barcode needs some text or a number"),
        ("x" * 5000, "qr", "Input too long"),
        ("€", "code128", "code128 cannot hold '€'"),
        ("123", "ean13", "ean13 needs 13 digits"),
        ("4006381333930", "ean13", "Invalid check digit"),
        (123456789012, "ean13", "may have lost a leading zero"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_what_does_not_fit_is_refused(value, kind, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        barcode(value, kind)
