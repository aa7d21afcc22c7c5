"""Python values as PDF syntax."""

from collections.abc import Iterable

import pikepdf


def number(value: float) -> bytes:
    # PDF has no exponents.
    return (b"%.8f" % value).rstrip(b"0").rstrip(b".")


def number_array(values: Iterable[float]) -> bytes:
    return b"[%b]" % b" ".join(map(number, values))


def references(numbers: Iterable[int]) -> bytes:
    return b" ".join([b"%d 0 R" % each for each in numbers])


def name(value: str) -> bytes:
    return pikepdf.Name(value).unparse()


def text(value: str) -> bytes:
    return b"<FEFF%b>" % value.encode("utf-16-be", "replace").hex().encode()


def entries(dictionary: pikepdf.Object) -> bytes:
    """A dictionary without its brackets, so that entries can be added."""
    return dictionary.unparse(resolved=True)[2:-2]
