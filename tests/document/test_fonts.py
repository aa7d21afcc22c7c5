import base64
import io
import random
import subprocess

import pikepdf
import pytest
from fontTools.ttLib import TTFont
from PIL import Image

from tests.document import web_fonts
from tests.document.making import SIZE, bound_part, overlay, part, saved
from tests.support import pdfs

LETTERS = ["abc def", "def ghi", "xyz cab"]


def assert_reads_and_looks_the_same(document: bytes, sections: list[bytes]) -> None:
    for draw in (pdfs.page_pixels, pdfs.poppler_pixels):
        pdfs.assert_same_pixels(draw(document), [page for section in sections for page in draw(section)])
    assert pdfs.page_texts(document) == [page for section in sections for page in pdfs.page_texts(section)]


@pytest.mark.parametrize(
    ("css", "texts", "kinds"),
    [
        pytest.param(
            "", ["office eagle", "Été 0123", "Ångström e, É"], ["CID TrueType"], id="composite glyphs"
        ),
        pytest.param(
            "body { font-family: 'Liberation Mono' }", ["é ñ", "e n", "Ü u"], ["CID TrueType"], id="mono"
        ),
        pytest.param(
            "body { font-family: 'Liberation Serif' }", ["é fi", "e!", "Жук"], ["CID TrueType"], id="serif"
        ),
        pytest.param(
            "body { font-family: 'Noto Naskh Arabic' }",
            ["مرحبا", "بِالعالم", "لا"],
            ["CID TrueType"],
            id="Arabic",
        ),
        pytest.param(
            "body { font-family: 'Noto Sans Devanagari' }",
            ["नमस्ते", "क्षत्रिय", "कि"],
            ["CID TrueType"],
            id="Hindi",
        ),
        pytest.param(
            "body { font-family: 'Noto Sans CJK JP' }",
            ["あいう", "うえお", "かあ"],
            ["Type 3"],
            id="Japanese",
        ),
        pytest.param(
            "body { font-family: 'Noto Color Emoji' }", ["😀😁", "😁😂", "😃"], ["Type 3"], id="emoji"
        ),
        pytest.param(web_fonts.truetype(), LETTERS, ["CID TrueType"], id="web font"),
        pytest.param(web_fonts.cff(), LETTERS, ["Type 3"], id="CFF"),
        pytest.param(web_fonts.variable() + "body { font-weight: 700 }", LETTERS, ["Type 3"], id="variable"),
        pytest.param(web_fonts.colour(), ["abc", "cde", "xa"], ["Type 3"], id="layered colour"),
    ],
)
async def test_subsets_of_one_font_become_one_font(printer, merged, css, texts, kinds):
    sections = [await printer.section(text, css) for text in texts]

    document = merged([part(section) for section in sections])

    assert [font.kind for font in pdfs.fonts(document)] == kinds
    assert pdfs.pdfium_texts(document) == texts
    assert_reads_and_looks_the_same(document, sections)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        pytest.param(web_fonts.truetype(700), web_fonts.truetype(300), id="outlines"),
        pytest.param(web_fonts.truetype(), web_fonts.truetype(advance=800), id="widths"),
        pytest.param(
            web_fonts.truetype(), web_fonts.truetype(letters="bacdefghijklmnopqrstuvwxyz"), id="text"
        ),
        pytest.param(web_fonts.cff(700), web_fonts.cff(300), id="CFF"),
        pytest.param(web_fonts.colour(1), web_fonts.colour(0), id="colours"),
        pytest.param(web_fonts.variable(), web_fonts.variable() + "body { font-weight: 900 }", id="weights"),
    ],
)
async def test_different_fonts_with_one_name_stay_apart(printer, merged, one, other):
    texts = [("abc", one), ("abd", other), ("abe", one), ("abf", other)]
    sections = [await printer.section(text, css) for text, css in texts]

    document = merged([part(section) for section in sections])

    assert len(pdfs.fonts(document)) == 2
    assert pdfs.pdfium_texts(document) == [text for text, _ in texts]
    assert_reads_and_looks_the_same(document, sections)


@pytest.mark.parametrize("font", [web_fonts.truetype, web_fonts.cff])
async def test_fonts_with_one_name_and_no_letter_in_common_keep_their_shapes(printer, merged, font):
    texts = [("a", font(700)), ("b", font(300)), ("b", font(700)), ("a", font(300))]
    sections = [await printer.section(text, css) for text, css in texts]

    assert_reads_and_looks_the_same(merged([part(section) for section in sections]), sections)


async def test_fonts_in_groups_and_synthetic_styles_look_the_same(printer, merged):
    body = "<p style='opacity: .5'><u>{0}</u> <b>{0}</b> <i>{0}</i><p style='font-size: 70pt; margin: 0'>{0}"
    sections = [await printer.section(body.format(text), web_fonts.truetype()) for text in ("abc", "xyz")]

    assert_reads_and_looks_the_same(merged([part(section) for section in sections]), sections)


async def test_overlays_and_bound_in_prints_share_the_fonts_of_sections(printer, merged):
    parts = [part(await printer.section("Holdings")), bound_part(await printer.section("Quiz"))]
    stamps = await printer.overlay([(SIZE, "Page 1"), (SIZE, "Page 2")])

    document = merged(parts, [overlay(stamps, [0, 1])])

    assert pdfs.fonts(document) == [pdfs.Font("NotoSans-Regular", "CID TrueType")]


async def test_a_united_font_is_a_sound_font_file(printer, merged):
    document = merged([part(await printer.section(text)) for text in ("é", "ffi Z")])

    with pikepdf.open(io.BytesIO(document)) as pdf:
        (font,) = pdf.pages[0].Resources.Font.values()
        program = font.DescendantFonts[0].FontDescriptor.FontFile2.read_bytes()
    parsed = TTFont(io.BytesIO(program), checkChecksums=2)
    parsed.ensureDecompiled()
    drawn = [name for name in parsed.getGlyphOrder() if parsed["glyf"][name].numberOfContours]
    assert len(drawn) >= 4


async def test_a_font_that_is_not_as_expected_is_copied_and_still_stored_once(printer, merged):
    with pikepdf.open(io.BytesIO(await printer.section("Holdings"))) as pdf:
        (font,) = pdf.pages[0].Resources.Font.values()
        font.DescendantFonts[0].W = pikepdf.Array([0, 200, 900])
        section = saved(pdf)

    document = merged([part(section), part(section)])

    assert len(pdfs.fonts(document)) == 1
    assert_reads_and_looks_the_same(document, [section, section])


@pytest.mark.parametrize(("mode", "kind"), [("RGBA", "png"), ("RGB", "jpeg")])
async def test_a_repeated_image_is_stored_once(printer, merged, mode, kind):
    def image(seed: int) -> str:
        file = io.BytesIO()
        Image.frombytes(mode, (40, 40), random.Random(seed).randbytes(1600 * len(mode))).save(file, kind)
        return f"<img src='data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}'>"

    sections = [await printer.section(body) for body in (image(1), "Logo" + image(1), image(2))]

    document = merged([part(section) for section in sections])

    first, repeated, other = pdfs.image_objects(document)
    assert first == repeated != other
    assert_reads_and_looks_the_same(document, sections)


async def test_the_result_is_under_half_the_size_of_a_plain_merge(printer, merged, tmp_path):
    paths = [tmp_path / f"{number}.pdf" for number in range(10)]
    for number, path in enumerate(paths):
        rows = "".join(f"<p>Transfer {number * 7919 + row * 104729:,}" for row in range(12))
        path.write_bytes(await printer.section(f"<h1>Statement {number}</h1>{rows}"))
    plain = subprocess.run(["qpdf", "--empty", "--pages", *paths, "--", "-"], capture_output=True, check=True)

    assert len(merged([part(path.read_bytes()) for path in paths])) < len(plain.stdout) / 2


@pytest.mark.parametrize("draw", [pdfs.page_pixels, pdfs.poppler_pixels])
async def test_the_comparer_rejects_a_wrong_page(printer, draw, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    right, wrong = [draw(await printer.section(text)) for text in ("Total 1,000.00", "Total 1,000,00")]

    with pytest.raises(AssertionError, match="page 1 differs"):
        pdfs.assert_same_pixels(right + wrong, right + right)
    with pytest.raises(AssertionError, match="1 pages instead of 2"):
        pdfs.assert_same_pixels(right, right + right)
