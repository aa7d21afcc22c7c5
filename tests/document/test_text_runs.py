import pytest
from PIL import ImageChops

from tests.document import web_fonts
from tests.document.making import NEW_PAGE, SIZE, overlay, part
from tests.support import pdfs

LATIN = "The office of AVATAR took a profit of 1,234.50"
SIZES = ["4pt", "8pt", "9.5pt", "12px", "16px"]
STYLES = {
    "Liberation Sans": ("body { font-family: 'Liberation Sans' }", LATIN),
    "ligatures": ("", LATIN),
    "letter-spacing": ("body { font-family: 'Liberation Sans'; letter-spacing: .2em }", "AVATAR office fees"),
    "justified": ("p { word-spacing: 1px; text-align: justify }", f"{LATIN} {LATIN}"),
    "in a group": ("p { opacity: .5; border: 1px solid }", LATIN),
    "Type 3": (web_fonts.cff(), "abc def ghijklmnopq"),
    "Hebrew": ("body { font-family: 'Liberation Sans'; direction: rtl }", "שלום עולם גדול"),
    "Arabic": ("body { font-family: 'Noto Naskh Arabic'; direction: rtl }", "مرحبا بالعالم"),
}


def sparse_page(text: str, size: str) -> str:
    """With more lines than columns, which makes PDFium guess that the page is written downwards."""
    return (
        f"<div style='font-size: {size}'><p>{text}</p>{f'{text[:2]}<br>' * 3}<p align=right>{text[:2]}</div>"
    )


def words(text: str) -> str:
    return " ".join(text.split())


def assert_looks_the_same(document: bytes, printed: bytes) -> None:
    pdfs.assert_same_pixels(pdfs.poppler_pixels(document), pdfs.poppler_pixels(printed))
    # PDFium rounds widths down and snaps glyphs to thirds of a pixel, so a few take the next third.
    for one, other in zip(pdfs.page_pixels(document), pdfs.page_pixels(printed), strict=True):
        assert max(high for _, high in ImageChops.difference(one, other).getextrema()) <= 255 // 3 + 16


@pytest.mark.parametrize(("css", "text"), STYLES.values(), ids=STYLES)
async def test_words_are_found_at_any_size_and_look_the_same(printer, merged, css, text):
    printed = await printer.section(NEW_PAGE.join(sparse_page(text, size) for size in SIZES), css)

    document = merged([part(printed)])

    for read in (pdfs.pdfium_texts, pdfs.page_texts):
        assert [text in words(page) for page in read(document)] == [True] * len(SIZES)
    assert_looks_the_same(document, printed)


async def test_words_are_found_in_an_overlay_over_a_tagged_page(printer, merged):
    section = await printer.section(sparse_page(LATIN, "9.5pt"), tagged=True)
    footer = "<div style='position: absolute; bottom: 0; font: 8pt Liberation Sans'>Page 1 of 2.</div>"

    document = merged([part(section)], [overlay(await printer.overlay([(SIZE, footer)]), [0])])

    (text,) = pdfs.pdfium_texts(document)
    assert LATIN in text
    assert "Page 1 of 2." in text


async def test_text_after_a_joined_run_keeps_its_place_and_meaning(printer, merged):
    body = (
        "<p>Total q\u0323\u0307uota x\u0302y after क्षत्रिय कमल あいう日本語です 😀😁 x² ET BT"
        "<p style='letter-spacing: 2px'>Wide q\u0323\u0307uota मिलन after"
        "<p style='rotate: 10deg'><i style='font-family: Noto Sans CJK JP'>Slanted 日本 text</i>"
    )
    printed = await printer.section(body, "body { font-size: 9.5pt }")

    document = merged([part(printed)])

    assert_looks_the_same(document, printed)
    assert sorted("".join(pdfs.page_texts(document)[0].split())) == sorted(
        "".join(pdfs.page_texts(printed)[0].split())
    )
