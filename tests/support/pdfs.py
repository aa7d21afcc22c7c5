"""Reads PDFs with programs that had no part in writing them: qpdf's command, poppler and pdfium.

Pages count from 0. Positions are in points.
"""

import ctypes
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium
from PIL import Image, ImageChops

Pdf = Path | bytes


@dataclass(frozen=True)
class FoundBookmark:
    level: int
    title: str
    page: int | None
    # From the bottom of the page.
    y: float | None


@dataclass(frozen=True)
class FoundLink:
    page: int
    # Left, bottom, right and top.
    area: tuple[float, float, float, float]
    # The text under it.
    text: str
    target_page: int | None
    target_y: float | None
    uri: str | None


@dataclass(frozen=True)
class Font:
    # Without the subset tag. Poppler gives no name for a Type 3 font.
    name: str
    kind: str


def assert_valid(pdf: Pdf) -> None:
    """Fails on qpdf's warnings too."""
    with _as_file(pdf) as path:
        result = subprocess.run(["qpdf", "--check", path], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def page_texts(pdf: Pdf, *, layout: bool = False) -> list[str]:
    """As poppler reads them."""
    return _poppler("pdftotext", pdf, ["-layout"] if layout else [], ["-"]).split("\f")[:-1]


def pdfium_texts(pdf: Pdf) -> list[str]:
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.get_textpage().get_text_range() for page in document]


def page_sizes(pdf: Pdf) -> list[tuple[float, float]]:
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.get_size() for page in document]


def page_pixels(pdf: Pdf, *, scale: float = 1.5) -> list[Image.Image]:
    """As pdfium draws them, at `scale` pixels to the point."""
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.render(scale=scale).to_pil().convert("RGB") for page in document]


def poppler_pixels(pdf: Pdf, *, scale: float = 1.5) -> list[Image.Image]:
    with tempfile.TemporaryDirectory() as folder:
        _poppler("pdftoppm", pdf, ["-cropbox", "-r", str(72 * scale)], [f"{folder}/page"])
        pictures = []
        for path in sorted(Path(folder).iterdir()):
            with Image.open(path) as picture:
                pictures.append(picture.convert("RGB"))
        return pictures


def assert_same_pixels(actual: list[Image.Image], expected: list[Image.Image], tolerance: int = 0) -> None:
    """`tolerance` is in levels of 255. On a failure, saves both pictures of the first page that differs."""
    assert len(actual) == len(expected), f"{len(actual)} pages instead of {len(expected)}"
    for index, (one, other) in enumerate(zip(actual, expected, strict=True)):
        if (
            one.size != other.size
            or max(high for _, high in ImageChops.difference(one, other).getextrema()) > tolerance
        ):
            folder = Path(tempfile.mkdtemp(prefix="pressrun-pixels-"))
            one.save(folder / "actual.png")
            other.save(folder / "expected.png")
            raise AssertionError(f"page {index} differs: see the pictures in {folder}")


def text_box(pdf: Pdf, page: int, text: str) -> tuple[float, float, float, float]:
    """The left, bottom, right and top of the first place on the page that has the text."""
    with pypdfium2.PdfDocument(pdf) as document:
        characters = document[page].get_textpage()
        found = characters.search(text, match_case=True).get_next()
        assert found, f"{text!r} is not on page {page}"
        start, length = found
        boxes = [characters.get_charbox(index) for index in range(start, start + length)]
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def bookmarks(pdf: Pdf) -> list[FoundBookmark]:
    """In document order. The top level is 1."""
    with pypdfium2.PdfDocument(pdf) as document:
        return [
            FoundBookmark(item.level + 1, item.get_title(), *_target(document, item.get_dest()))
            for item in document.get_toc()
        ]


def links(pdf: Pdf) -> list[FoundLink]:
    with pypdfium2.PdfDocument(pdf) as document:
        return [link for index in range(len(document)) for link in _links_on(document, index)]


def fonts(pdf: Pdf) -> list[Font]:
    """One for each font object that the pages use."""
    rows = [line.split() for line in _poppler("pdffonts", pdf).splitlines()[2:]]
    return [Font(row[0].rpartition("+")[2], " ".join(row[1:-6])) for row in rows]


def image_objects(pdf: Pdf) -> list[int]:
    """The object number of the image at each place where one is drawn."""
    rows = [line.split() for line in _poppler("pdfimages", pdf, ["-list"]).splitlines()[2:]]
    return [int(row[10]) for row in rows if row[2] == "image"]


def info(pdf: Pdf) -> dict[str, str]:
    """What `pdfinfo` prints, such as Title, Producer, CreationDate and Pages."""
    lines = _poppler("pdfinfo", pdf, ["-isodates"]).splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def _links_on(document: pypdfium2.PdfDocument, index: int) -> Iterator[FoundLink]:
    page = document[index]
    characters = page.get_textpage()
    position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    while pdfium.FPDFLink_Enumerate(page, position, link):
        rect = pdfium.FS_RECTF()
        pdfium.FPDFLink_GetAnnotRect(link, rect)
        area = (rect.left, min(rect.bottom, rect.top), rect.right, max(rect.bottom, rect.top))
        uri = None
        action = pdfium.FPDFLink_GetAction(link)
        if action and pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_URI:
            buffer = ctypes.create_string_buffer(pdfium.FPDFAction_GetURIPath(document, action, None, 0))
            pdfium.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
            uri = buffer.value.decode()
        target = _target(document, pdfium.FPDFLink_GetDest(document, link))
        yield FoundLink(index, area, characters.get_text_bounded(*area).strip(), *target, uri)


def _target(document: pypdfium2.PdfDocument, destination) -> tuple[int | None, float | None]:
    if not destination:
        return None, None
    has_x, has_y, has_zoom = (ctypes.c_int() for _ in range(3))
    x, y, zoom = (ctypes.c_float() for _ in range(3))
    pdfium.FPDFDest_GetLocationInPage(destination, has_x, has_y, has_zoom, x, y, zoom)
    page = pdfium.FPDFDest_GetDestPageIndex(document, destination)
    return page if page >= 0 else None, y.value if has_y.value else None


def _poppler(program: str, pdf: Pdf, options: list[str] | None = None, after: list[str] | None = None) -> str:
    with _as_file(pdf) as path:
        command = [program, *(options or []), path, *(after or [])]
        return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout


@contextmanager
def _as_file(pdf: Pdf) -> Iterator[Path]:
    if isinstance(pdf, Path):
        yield pdf
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "document.pdf")
        path.write_bytes(pdf)
        yield path
