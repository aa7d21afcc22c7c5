"""Draws the fields of a form that leaves this to the viewer.

A form asks for that with `NeedAppearances`, which holds for a whole document: viewers would draw the fields
of every other bound-in PDF anew too, in their own way.
"""

import io

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Stream, String

from pressrun.document.reading.walk import dictionaries, is_true, subdictionary


def draw_fields(data: bytes, pdf: pikepdf.Pdf, pages: list[Object]) -> bool:
    """Gives the widgets the appearances that Chrome would. Returns whether any is still up to the viewer."""
    if not is_true(subdictionary(pdf.Root, "/AcroForm").get("/NeedAppearances")):
        return False
    drawn_data = _drawn_by_pdfium(data)
    if drawn_data is None:
        return True
    is_any_left = False
    with pikepdf.open(io.BytesIO(drawn_data)) as drawn:
        if len(drawn.pages) != len(pages):
            return True
        for page, drawn_page in zip(pages, drawn.pages, strict=True):
            ours, theirs = _widgets(page), _widgets(drawn_page.obj)
            if len(ours) != len(theirs):
                return True
            for widget, drawn_widget in zip(ours, theirs, strict=True):
                if _inherited(widget, "/FT") not in (Name.Tx, Name.Ch) and "/AP" in widget:
                    continue
                if not _is_western(_inherited(widget, "/V")):
                    is_any_left = True
                elif isinstance(appearance := drawn_widget.get("/AP"), Dictionary):
                    widget.AP = pdf.copy_foreign(drawn.make_indirect(appearance))
    return is_any_left


def _drawn_by_pdfium(data: bytes) -> bytes | None:
    # Few PDFs need it, and every child process would pay for loading it.
    import pypdfium2

    saved = io.BytesIO()
    try:
        with pypdfium2.PdfDocument(data) as document:
            document.init_forms()
            for page in document:
                # Loading a page has drawn its fields.
                page.close()
            document.save(saved)
    except pypdfium2.PdfiumError:
        return None
    return saved.getvalue()


def _widgets(page: Object) -> list[Object]:
    return [each for each in dictionaries(page.get("/Annots")) if each.get("/Subtype") == Name.Widget]


def _inherited(field: Object, key: str) -> object:
    seen = set()
    while key not in field and field.objgen not in seen:
        seen.add(field.objgen)
        field = subdictionary(field, "/Parent")
    return field.get(key)


def _is_western(value: object) -> bool:
    """For other letters PDFium would name a font of this machine, without embedding it."""
    if isinstance(value, Array):
        return all(map(_is_western, value))
    if isinstance(value, Stream):
        value = String(value.read_bytes())
    text = str(value) if isinstance(value, String) else ""
    return len(text.encode("cp1252", "ignore")) == len(text)
