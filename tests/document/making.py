"""Makes the inputs of these tests: sections with a real Chromium, and other programs' PDFs with pikepdf."""

import io
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import pikepdf
from pikepdf import Dictionary, Name
from playwright.async_api import Page

from pressrun.document.examine import examine, examine_bound
from pressrun.document.parts import LINK_PREFIX, Metadata, Overlay, Part

METADATA = Metadata("Statements", "en-US", "Pressrun", datetime(2026, 9, 30, 12, tzinfo=UTC))
SIZE = (300, 240)
_STYLE = "@page { size: 300pt 240pt; margin: 24pt } body { margin: 0; font: 11pt 'Noto Sans' }"
# As the engine does: Chromium writes a destination only for an id that something links to.
_LINK_EVERY_ID = """() => {
  for (const element of document.querySelectorAll("[id]")) {
    const link = document.createElement("a");
    link.hidden = true;
    link.href = "#" + encodeURIComponent(element.id);
    document.body.append(link);
  }
  document.body.offsetHeight;
  return document.fonts.ready.then(() => null);
}"""
NEW_PAGE = "<div style='break-before: page'></div>"


class PdfMaker:
    def __init__(self, tab: Page, folder: Path) -> None:
        self._tab = tab
        self._file = folder / "section.html"

    async def section(self, body: str, css: str = "", *, tagged: bool = False) -> bytes:
        self._file.write_text(
            f"<!doctype html><meta charset=utf-8><style>{_STYLE} {css}</style><body>{body}", "utf-8"
        )
        await self._tab.goto(self._file.as_uri())
        await self._tab.evaluate(_LINK_EVERY_ID)
        return await self._tab.pdf(prefer_css_page_size=True, print_background=True, tagged=tagged)

    async def overlay(self, pages: list[tuple[tuple[float, float], str]], css: str = "") -> bytes:
        """Prints each fragment on a page of its size."""
        body = ""
        for index, ((width, height), fragment) in enumerate(pages):
            css += f"@page p{index} {{ size: {width}pt {height}pt; margin: 0 }}"
            box = f"page: p{index}; position: relative; overflow: hidden; height: {height - 1}pt"
            body += f"<div style='{box}'>{fragment}</div>"
        return await self.section(body, css)


def part(pdf: bytes, title: str = "Section", **options) -> Part:
    return Part(title, examine(pdf).payload, **options)


def bound_part(pdf: pikepdf.Pdf | bytes, title: str = "Terms", **options) -> Part:
    data = pdf if isinstance(pdf, bytes) else saved(pdf)
    return Part(title, examine_bound(data, "terms.pdf").payload, **options)


def overlay(pdf: bytes, pages: list[int]) -> Overlay:
    return Overlay(examine(pdf).payload, pages)


def link_to(anchor: str, text: str) -> str:
    """A link to an id that may be in another section."""
    return f"<a href='{LINK_PREFIX}{quote(anchor, safe='')}'>{text}</a> "


def existing_pdf(*texts: str) -> pikepdf.Pdf:
    """A page for each text."""
    pdf = pikepdf.new()
    font = pdf.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica))
    for text in texts:
        page = pdf.add_blank_page(page_size=SIZE)
        page.Resources = Dictionary(Font=Dictionary(F1=font))
        page.Contents = pdf.make_stream(f"BT /F1 12 Tf 120 110 Td ({text}) Tj ET".encode())
    return pdf


def annotation(pdf: pikepdf.Pdf, subtype: str = "/Link", **entries) -> pikepdf.Object:
    """Adds it to the first page."""
    page = pdf.pages[0].obj
    added = pdf.make_indirect(Dictionary(Subtype=Name(subtype), Rect=[10, 10, 60, 40], P=page, **entries))
    page.Annots = [*page.get("/Annots", []), added]
    return added


def saved(pdf: pikepdf.Pdf, **options) -> bytes:
    file = io.BytesIO()
    pdf.save(file, **options)
    return file.getvalue()
