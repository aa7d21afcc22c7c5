"""Draws a page of an overlay over a page of the document."""

import zlib

from msgspec.structs import replace

from pressrun.document import syntax
from pressrun.document.payload import Box, Frame, Link, PayloadPage, PlainObject
from pressrun.document.writing.page_tree import MergedPage
from pressrun.document.writing.writer import PdfWriter

Matrix = tuple[float, float, float, float, float, float]

# The cosine and sine of each rotation.
_TURNS = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}


def stamp(
    writer: PdfWriter, page: MergedPage, overlay: PayloadPage, drawing: list[PlainObject], numbers: list[int]
) -> list[Link]:
    """`drawing` is the overlay page's content streams. Returns its links, moved to where they now show."""
    matrix = _placement(overlay.frame, page.frame)
    encoding, data = _as_one_stream(drawing, overlay.backdrop, numbers)
    resources = writer.share(
        b"<<%b/XObject<<%b>>>>" % (overlay.resources.fill(numbers), overlay.xobjects.fill(numbers))
    )
    bounds = syntax.number_array(overlay.frame.box)
    form = writer.share(b"/Subtype/Form/BBox%b/Resources %d 0 R%b" % (bounds, resources, encoding), data)

    # A bound-in PDF may be an earlier export, with an overlay of its own.
    name = b"/Overlay"
    while name in page.xobjects:
        name += b"X"
    page.xobjects += b"%b %d 0 R" % (name, form)
    # The page's own content may leave the coordinates changed, as Chromium's does.
    before = writer.share(b"", b"q\n")
    after = writer.share(b"", b"\nQ q %b cm %b Do Q\n" % (b" ".join(map(syntax.number, matrix)), name))
    page.contents = [before, *page.contents, after]
    return [replace(link, area=_transformed(link.area, matrix)) for link in overlay.links]


def _as_one_stream(
    streams: list[PlainObject], backdrop: list[tuple[int, int]], numbers: list[int]
) -> tuple[bytes, bytes]:
    if len(streams) == 1 and not backdrop:
        return streams[0].body.fill(numbers), streams[0].stream or b""
    pieces = [
        zlib.decompress(each.stream or b"") if b"/FlateDecode" in each.body.syntax else each.stream or b""
        for each in streams
    ]
    return b"/Filter/FlateDecode", zlib.compress(_without_backdrop(b"\n".join(pieces), backdrop))


def _without_backdrop(content: bytes, spans: list[tuple[int, int]]) -> bytes:
    for start, end in reversed(spans):
        content = content[:start] + content[end:]
    return content


def _placement(overlay: Frame, page: Frame) -> Matrix:
    """Upright and at its own size, with the top left corners together: Chromium rounds paper sizes."""
    cosine, sine = (each / page.unit for each in _TURNS[page.rotation])
    from_x, from_y = overlay.top_left
    to_x, to_y = page.top_left
    return (
        cosine,
        sine,
        -sine,
        cosine,
        to_x - cosine * from_x + sine * from_y,
        to_y - sine * from_x - cosine * from_y,
    )


def _transformed(box: Box, matrix: Matrix) -> Box:
    a, b, c, d, e, f = matrix
    (x1, y1), (x2, y2) = ((a * x + c * y + e, b * x + d * y + f) for x, y in (box[:2], box[2:]))
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
