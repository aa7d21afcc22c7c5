import io
import random
import re

import pikepdf
import pytest
from pikepdf import Array, Dictionary, Name, OutlineItem

from pressrun.document.examine import examine_bound
from pressrun.document.merge import merge
from pressrun.errors import ReportError
from tests.document.making import METADATA, bound_part, existing_pdf, link_to, part, saved
from tests.support import pdfs


def annotation(pdf: pikepdf.Pdf, subtype: str = "/Link", **entries) -> pikepdf.Object:
    """Adds it to the first page."""
    page = pdf.pages[0].obj
    added = pdf.make_indirect(Dictionary(Subtype=Name(subtype), Rect=[10, 10, 60, 40], P=page, **entries))
    page.Annots = [*page.get("/Annots", []), added]
    return added


def terms() -> pikepdf.Pdf:
    """Three pages, with every kind of destination in both its links and its bookmarks."""
    pdf = existing_pdf("One", "Two", "Three")
    second, third = (Array([page.obj, Name.XYZ, 0, 99, None]) for page in pdf.pages[1:])
    pdf.Root.Dests = Dictionary({"/sécond": second})
    pdf.Root.Names = Dictionary(Dests=Dictionary(Names=["third", Dictionary(D=third)]))
    annotation(pdf, Dest=second)
    annotation(pdf, Dest=Name("/sécond"))
    annotation(pdf, Dest="third")
    annotation(pdf, A=Dictionary(S=Name.GoTo, D="third"))
    annotation(pdf, Dest=[1, Name.Fit])
    annotation(pdf, A=Dictionary(S=Name.URI, URI="https://example.com/100%25 (3 0 R"))
    annotation(pdf, A=Dictionary(S=Name.GoTo, D="nowhere"))
    with pdf.open_outline() as outline:
        fees, late = OutlineItem("Fees", 1), OutlineItem("Späte 料金", Name("/sécond"))
        late.children.append(OutlineItem("Deep", action=Dictionary(S=Name.GoTo, D="third")))
        fees.children.append(late)
        outline.root.extend([fees, OutlineItem("Law", pikepdf.String("third"))])
    return pdf


def test_each_copy_keeps_its_own_links(merged):
    document = merged([bound_part(terms()), bound_part(terms())])

    web = "https://example.com/100%25 (3 0 R"
    targets = [link.uri or link.target_page for link in pdfs.links(document)]
    assert targets == [1, 1, 2, 2, 1, web, None, 4, 4, 5, 5, 4, web, None]


@pytest.mark.parametrize(("depth", "deepest"), [(3, 4), (2, 2), (1, 1), (0, 0)])
def test_its_bookmarks_go_beneath_its_title(merged, depth, deepest):
    document = merged(
        [bound_part(existing_pdf("Cover"), listed=False), bound_part(terms(), bookmark_depth=depth)]
    )

    every = [(1, "Terms", 1), (2, "Fees", 2), (3, "Späte 料金", 2), (4, "Deep", 3), (2, "Law", 3)]
    found = [(each.level, each.title, each.page) for each in pdfs.bookmarks(document)]
    assert found == [each for each in every if each[0] <= deepest]


def test_bookmarks_in_a_loop_are_read_once(merged):
    pdf = terms()
    pdf.Root.Outlines.Last.Next = pdf.Root.Outlines.First

    assert len(pdfs.bookmarks(merged([bound_part(pdf)]))) == 5


async def test_a_section_can_link_to_its_named_destinations(printer, merged):
    document = merged([part(await printer.section(link_to("sécond", "Fees"))), bound_part(terms())])

    assert (pdfs.links(document)[0].target_page, pdfs.links(document)[0].target_y) == (2, 99)


def test_comments_and_form_fields_stay_with_their_page(merged):
    pdf = existing_pdf("Form")
    note = annotation(pdf, "/Text", Contents="See 4 0 R, 100%")
    note.Popup = annotation(pdf, "/Popup", Parent=note)
    field = annotation(pdf, "/Widget", FT=Name.Tx, T="name", V="Ada")
    signature = annotation(pdf, "/Widget", FT=Name.Sig, T="signed", V=Dictionary(ByteRange=[0, 1, 2, 3]))
    pdf.Root.AcroForm = Dictionary(Fields=[field, signature], DA="/Helv 9 Tf")

    with pikepdf.open(io.BytesIO(merged([bound_part(pdf), bound_part(pdf)]))) as result:
        widgets = []
        for page in result.pages:
            note, popup, field, signature = page.Annots
            assert (note.Contents, field.V, signature.get("/V")) == ("See 4 0 R, 100%", "Ada", None)
            assert (note.P.objgen, note.Popup.objgen, popup.Parent.objgen) == (
                page.objgen,
                popup.objgen,
                note.objgen,
            )
            widgets += [field.objgen, signature.objgen]
        assert [each.objgen for each in result.Root.AcroForm.Fields] == widgets


def test_a_hidden_layer_stays_hidden(merged):
    def layered(*, hidden: bool) -> bytes:
        pdf = existing_pdf("")
        layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Draft"))
        pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer] if hidden else []))
        pdf.pages[0].Resources.Properties = Dictionary(L=layer)
        pdf.pages[0].Contents = pdf.make_stream(b"/OC /L BDC 0 0 300 240 re f EMC")
        return saved(pdf)

    document = merged([bound_part(layered(hidden=True)), bound_part(layered(hidden=False))])

    assert [page.getpixel((9, 9)) for page in pdfs.page_pixels(document)] == [(255, 255, 255), (0, 0, 0)]


def test_a_second_copy_costs_only_its_pages(merged):
    pdf = existing_pdf(random.Random(0).randbytes(20_000).hex())

    assert len(merged([bound_part(pdf)] * 10)) < 1.05 * len(merged([bound_part(pdf)]))


@pytest.mark.parametrize("revision", [4, 6])
def test_an_owner_password_alone_is_no_obstacle(merged, revision):
    locked = saved(terms(), encryption=pikepdf.Encryption(owner="secret", user="", R=revision))

    document = merged([bound_part(locked)])

    assert [text.strip() for text in pdfs.page_texts(document)] == ["One", "Two", "Three"]
    assert pdfs.bookmarks(document)[1].title == "Fees"


def test_wrong_offsets_are_repaired(merged):
    untidy = re.sub(rb"startxref\n\d+", b"startxref\n7", saved(terms()))

    assert [text.strip() for text in pdfs.page_texts(merged([bound_part(untidy)]))] == ["One", "Two", "Three"]


def with_corrupt_image() -> bytes:
    pdf = existing_pdf("One")
    image = pdf.make_stream(b"x\x9c not deflated", Subtype=Name.Image, Filter=Name.FlateDecode)
    pdf.pages[0].Resources.XObject = Dictionary(Logo=image)
    return saved(pdf)


def with_hole() -> bytes:
    data = saved(terms())
    start = data.rindex(b"endobj", 0, data.index(b"stream\n")) + len(b"endobj")
    return data[:start] + bytes(60) + data[start + 60 :]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        pytest.param(b"", "is not a PDF", id="empty"),
        pytest.param(b"<html>Not found</html>", "is not a PDF", id="HTML"),
        pytest.param(b"%PDF-1.7\nnonsense", "is damaged", id="header only"),
        pytest.param(saved(terms())[:1500], "is damaged", id="cut short"),
        pytest.param(saved(terms(), linearize=True)[:-900], "is damaged", id="linearized and cut short"),
        pytest.param(with_hole(), "is damaged", id="hole"),
        pytest.param(re.sub(rb"(/Kids \[ \d+) 0", rb"\1 7", saved(terms())), "is damaged", id="lost page"),
        pytest.param(with_corrupt_image(), "is damaged", id="corrupt image"),
        pytest.param(saved(pikepdf.new()), "has no pages", id="no pages"),
        pytest.param(
            saved(terms(), encryption=pikepdf.Encryption(owner="a", user="b")),
            "needs a password",
            id="locked",
        ),
    ],
)
def test_an_unusable_file_is_refused_by_name(data, cause):
    with pytest.raises(ReportError, match=f"^files/terms.pdf {cause}"):
        examine_bound(data, "files/terms.pdf")


@pytest.mark.parametrize("seed", range(4))
def test_a_file_with_random_faults_is_refused_or_merges(tmp_path, seed):
    chance = random.Random(seed)
    sound = saved(terms(), compress_streams=False)
    parts = []
    for _ in range(100):
        data = bytearray(sound)
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.choice(b"0159 /[]<>R\xff")
        try:
            parts.append(bound_part(bytes(data)))
        except ReportError as error:
            assert str(error).startswith("terms.pdf ")

    merge(parts, [], METADATA, tmp_path / "merged.pdf")

    titles = [each.title for each in pdfs.bookmarks(tmp_path / "merged.pdf") if each.level == 1]
    assert titles == ["Terms"] * len(parts)
