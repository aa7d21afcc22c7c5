import io

import pikepdf
from pikepdf import Dictionary, Name, OutlineItem

from tests.document.making import annotation, bound_part, existing_pdf, saved
from tests.support import pdfs

GONE = "must be gone"


def script(**entries) -> pikepdf.Object:
    return Dictionary(S=Name.JavaScript, JS=GONE, **entries)


def web(address: str, **entries) -> pikepdf.Object:
    return Dictionary(S=Name.URI, URI=address, **entries)


def attached(pdf: pikepdf.Pdf) -> pikepdf.Object:
    return Dictionary(F=GONE, EF=Dictionary(F=pdf.make_stream(GONE.encode())))


def written_out(document: bytes) -> bytes:
    """Every object of the file, whether or not anything refers to it."""
    with pikepdf.open(io.BytesIO(document)) as pdf:
        return b"\n".join(
            each.stream_dict.unparse() + each.read_bytes()
            if isinstance(each, pikepdf.Stream)
            else each.unparse(resolved=True)
            for each in pdf.objects
            if isinstance(each, pikepdf.Object)
        )


def test_scripts_and_attachments_go_from_everywhere(merged):
    pdf = existing_pdf("Terms")
    page = pdf.pages[0].obj
    for action in [
        script(),
        Dictionary(S="JavaScript", JS=pdf.make_stream(GONE.encode())),
        web(f" Java\tScript:{GONE}"),
        web("https://example.com", Next=[web("https://example.com", Next=pdf.make_indirect(script()))]),
        Dictionary(S=Name.Launch, F=GONE),
        Dictionary(S=Name.SubmitForm, F=GONE),
        Dictionary(S=Name.ImportData, F=GONE),
        Dictionary(S=Name.Rendition, JS=GONE),
        Dictionary(S=Name.GoToE, D=GONE),
        Dictionary(S=Name.GoToR, F=attached(pdf), D=[0, Name.Fit]),
    ]:
        annotation(pdf, A=action, PA=script(), AA=Dictionary(E=script()))
    clip = annotation(pdf, "/FileAttachment", FS=attached(pdf), Contents=GONE)
    clip.Popup = annotation(pdf, "/Popup", Parent=clip)
    annotation(pdf, "/Text", IRT=clip, AF=[attached(pdf)])
    annotation(pdf, "/RichMedia", RichMediaContent=Dictionary(Assets=Dictionary(Names=["a", attached(pdf)])))
    poster = pdf.make_stream(b"0 0 9 9 re f", Subtype=Name.Form, BBox=[0, 0, 9, 9], AF=[attached(pdf)])
    annotation(pdf, "/3D", AP=Dictionary(N=poster))["/3DD"] = pdf.make_stream(GONE.encode())
    parent = pdf.make_indirect(Dictionary(T="total", FT=Name.Tx, AA=Dictionary(C=script())))
    parent.Kids = [annotation(pdf, "/Widget", Parent=parent)]
    signed = pdf.make_indirect(
        Dictionary(T="signed", FT=Name.Sig, V=Dictionary(ByteRange=[0], Contents=GONE))
    )
    xfa = pdf.make_stream(GONE.encode())
    pdf.Root.AcroForm = Dictionary(Fields=[parent, signed], CO=[parent], XFA=xfa, SigFlags=3)
    page.AA, page.AF, page.StructParents = Dictionary(O=script()), [attached(pdf)], 0
    page.PieceInfo = Dictionary(Editor=Dictionary(Private=GONE))
    pdf.Root.OpenAction, pdf.Root.AF = script(), [attached(pdf)]
    pdf.Root.Names = Dictionary(JavaScript=Dictionary(Names=["a", script()]))
    pdf.Root.PageLabels = Dictionary(Nums=[0, Dictionary(P=GONE)])
    pdf.Root.StructTreeRoot = Dictionary(Type=Name.StructTreeRoot, K=Dictionary(S=Name.P, Alt=GONE))
    with pdf.open_outline() as outline:
        outline.root.append(OutlineItem("Run", action=script()))

    document = merged([bound_part(pdf)])

    everything = written_out(document)
    traces = [GONE, "JavaScript", "/AF", "/EF", "/XFA", "/Popup", "/RichMedia", "/SigFlags", "/StructParent"]
    assert [trace for trace in traces if trace.encode() in everything] == []
    assert [each.title for each in pdfs.bookmarks(document)] == ["Terms", "Run"]
    assert pdfs.page_pixels(document)[0].getpixel((50, 320)) == (0, 0, 0)


def test_a_link_survives_the_scripts_around_it(merged):
    pdf = existing_pdf("One", "Two")
    pdf.Root.URI = Dictionary(Base="https://example.com/terms/")
    annotation(pdf, A=script(Next=[script(), web("https://example.com/a"), web("https://example.com/b")]))
    looping = pdf.make_indirect(script())
    looping.Next = [looping, Dictionary(S=Name.GoTo, D=[1, Name.Fit])]
    annotation(pdf, A=looping)
    annotation(pdf, A=web("fees"))

    document = merged([bound_part(pdf)])

    targets = [link.uri or link.target_page for link in pdfs.links(document)]
    assert targets == ["https://example.com/a", 1, "https://example.com/terms/fees"]
    assert b"example.com/b" in written_out(document)
    assert GONE.encode() not in written_out(document)


def test_resources_that_are_named_like_actions_stay(merged):
    pdf = existing_pdf("")
    fonts = pdf.pages[0].Resources.Font
    names = ["A", "AA", "AF", "EF", "JS", "S"]
    for name in names:
        fonts[f"/{name}"] = fonts.F1
    shown = " ".join(f"/{name} 12 Tf ({name} ) Tj" for name in names)
    pdf.pages[0].Contents = pdf.make_stream(f"BT 9 9 Td {shown} ET".encode())

    with pikepdf.open(io.BytesIO(merged([bound_part(saved(pdf))]))) as result:
        assert set(result.pages[0].Resources.Font.keys()) == {"/F1", *(f"/{name}" for name in names)}
