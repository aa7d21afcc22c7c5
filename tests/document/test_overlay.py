import pikepdf
import pytest
from PIL import Image, ImageChops

from pressrun.document.examine import examine_bound
from pressrun.errors import ReportError
from tests.document.making import NEW_PAGE, SIZE, bound_part, existing_pdf, link_to, overlay, part, saved
from tests.support import pdfs

# Wider than it is tall, so that a turned or mirrored overlay shows.
MARK = (
    "<div style='position: absolute; left: 12pt; top: 6pt; width: 30pt; height: 9pt; background: red'></div>"
)
MARK_AREA = pytest.approx((12, 6, 42, 15), abs=1.1)


def changed_area(after: Image.Image, before: Image.Image) -> tuple[int, int, int, int] | None:
    return ImageChops.difference(after, before).getbbox()


async def test_it_goes_over_the_given_pages_whatever_their_size(printer, merged):
    sizes = [(595.28, 841.89), (792, 612), SIZE]
    sections = [await printer.section("<p>Text", f"@page {{ size: {w}pt {h}pt }}") for w, h in sizes]
    parts = [part(section) for section in sections]
    stamps = await printer.overlay([(sizes[1], MARK), (sizes[0], MARK)])

    before = pdfs.page_pixels(merged(parts), scale=1)
    after = pdfs.page_pixels(merged(parts, [overlay(stamps, [1, 0])]), scale=1)

    assert list(map(changed_area, after, before)) == [MARK_AREA, MARK_AREA, None]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270, -90])
async def test_it_is_upright_on_turned_and_cropped_pages(printer, merged, rotation):
    pdf = existing_pdf("Terms")
    page = pdf.pages[0].obj
    # Inherited from the root of the page tree.
    pdf.Root.Pages.Rotate, pdf.Root.Pages.Resources = rotation, page.Resources
    pdf.Root.Pages.MediaBox, pdf.Root.Pages.CropBox = [-20, -10, 400, 300], [330, 250, 30, 40]
    del page["/MediaBox"], page["/Resources"]
    original = saved(pdf)
    (size,) = examine_bound(original, "terms.pdf").sizes
    link = (
        "<a href='https://example.com/' style='position: absolute; left: 12pt; top: 6pt; color: #0000'>Go</a>"
    )
    stamps = await printer.overlay([(size, MARK + link)])

    document = merged([bound_part(original)], [overlay(stamps, [0])])

    assert [size] == pdfs.page_sizes(original)
    for draw in (pdfs.page_pixels, pdfs.poppler_pixels):
        assert changed_area(draw(document, scale=1)[0], draw(original, scale=1)[0]) == MARK_AREA
    (found,) = pdfs.links(document)
    left, bottom, right, top = found.area
    assert (30 < left < right < 330, 40 < bottom < top < 250) == (True, True)
    assert (left < 180, bottom < 145) == {0: (1, 0), 90: (1, 1), 180: (0, 1), 270: (0, 0)}[rotation % 360]


async def test_it_keeps_its_size_on_a_page_with_larger_units(printer, merged):
    pdf = existing_pdf("Terms")
    pdf.pages[0].UserUnit = 2
    assert examine_bound(saved(pdf), "terms.pdf").sizes == [(600, 480)]

    document = merged([bound_part(pdf)], [overlay(await printer.overlay([((600, 480), MARK)]), [0])])

    # pdfium ignores the unit, so a scale of 2 gives a pixel to the point.
    after, before = (pdfs.page_pixels(each, scale=2)[0] for each in (document, saved(pdf)))
    assert changed_area(after, before) == MARK_AREA


@pytest.mark.parametrize(
    "content",
    [
        pytest.param([b"2 0 0 2 50 50 cm 0 0 9 9 re f"], id="changed coordinates"),
        pytest.param([b"2 0 0 2 50 50 cm q 0 0 20 20 re W n q 0 0 9 9 re f"], id="saved twice"),
        pytest.param([b"2 0 0 2 50 50 cm Q Q 0 0 9 9 re f q"], id="restored twice"),
        pytest.param([b"q 2 0 0 2 50 50 cm", b"q 0 0 9 9 re f Q % Q"], id="two streams and a comment"),
        pytest.param([b"q 9 0 0 9 99 99 cm BI /W 3 /H 1 /BPC 8 /CS /G ID  Q  EI"], id="inline image"),
        pytest.param([], id="no content"),
    ],
)
async def test_it_is_not_displaced_by_the_state_that_a_page_leaves(printer, merged, content):
    pdf = existing_pdf("")
    pdf.pages[0].Contents = pikepdf.Array([pdf.make_stream(each) for each in content])

    document = merged([bound_part(pdf)], [overlay(await printer.overlay([(SIZE, MARK)]), [0])])

    after, before = (pdfs.page_pixels(each, scale=1)[0] for each in (document, saved(pdf)))
    assert changed_area(after, before) == MARK_AREA


@pytest.mark.parametrize(
    "css", ["", "body { background: white }", "html { background: #fed }", ":root { color-scheme: dark }"]
)
async def test_the_page_shows_through_whatever_the_stylesheet(printer, merged, css):
    section = await printer.section(f"<p>One</p>{NEW_PAGE}<p>Two", "html { background: #cdf }")
    stamps = await printer.overlay([(SIZE, MARK), (SIZE, "")], css)

    document = merged([part(section)], [overlay(stamps, [0, 1])])

    after, before = (pdfs.page_pixels(each, scale=1) for each in (document, section))
    assert list(map(changed_area, after, before)) == [MARK_AREA, None]


async def test_a_tint_over_the_whole_page_stays(printer, merged):
    tint = await printer.overlay([(SIZE, "<div style='height: 100%; background: #f008'></div>")])

    document = merged([part(await printer.section(""))], [overlay(tint, [0])])

    assert pdfs.page_pixels(document)[0].getpixel((50, 50)) == pytest.approx((255, 119, 119), abs=2)


async def test_its_links_lead_where_those_of_the_page_would(printer, merged):
    section = await printer.section(f"<p>One</p>{NEW_PAGE}<p id=notes>Notes")
    stamps = await printer.overlay(
        [(SIZE, link_to("notes", "notes") + "<a href='https://example.com/'>web</a>")] * 2
    )

    document = merged([part(section), part(section)], [overlay(stamps, [0, 2])])

    web = "https://example.com/"
    found = [(link.page, link.text, link.uri or link.target_page) for link in pdfs.links(document)]
    assert found == [(0, "notes", 1), (0, "web", web), (2, "notes", 3), (2, "web", web)]


async def test_an_earlier_export_keeps_its_overlay_when_bound_in(printer, merged):
    old, new = [
        overlay(await printer.overlay([(SIZE, text)]), [0]) for text in ("Old", "<br><br><br><br>New")
    ]
    earlier = merged([part(await printer.section("Text"))], [old])

    assert set(pdfs.page_texts(merged([bound_part(earlier)], [new]))[0].split()) == {"Old", "Text", "New"}


async def test_an_overlay_that_spills_onto_more_pages_is_refused(printer, merged):
    spilled = await printer.section(f"One{NEW_PAGE}Two")

    with pytest.raises(ReportError, match="the overlay printed as 2 pages instead of 1"):
        merged([part(spilled)], [overlay(spilled, [0])])
