"""Measures and draws the pages of a PDF. Blocking."""

import io
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import pypdfium2

_MOST_PIXELS_HIGH = 8000
# PDFium is not thread-safe, even across documents. Everything is closed under the lock too, or the
# garbage collector would do it from any thread.
_PDFIUM = threading.Lock()


def page_sizes(pdf: Path) -> list[tuple[float, float]]:
    with _opened(pdf) as document:
        sizes = map(document.get_page_size, range(len(document)))
        return [(round(width, 1), round(height, 1)) for width, height in sizes]


def draw_page(pdf: Path, index: int, width: int) -> bytes:
    """A PNG that is `width` pixels wide, unless the page is very tall."""
    with _opened(pdf) as document, closing(document[index]) as page:
        scale = min(width / page.get_width(), _MOST_PIXELS_HIGH / page.get_height())
        with closing(page.render(scale=scale)) as bitmap:
            picture = bitmap.to_pil().copy()
    png = io.BytesIO()
    # It never leaves this machine, so time matters more than size.
    picture.save(png, "PNG", compress_level=1)
    return png.getvalue()


@contextmanager
def _opened(pdf: Path) -> Iterator[pypdfium2.PdfDocument]:
    # An open file can still be read after a newer export has deleted it.
    with pdf.open("rb") as file, _PDFIUM, closing(pypdfium2.PdfDocument(file)) as document:
        yield document
