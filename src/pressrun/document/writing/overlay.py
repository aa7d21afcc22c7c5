"""Draws a page of an overlay over a page of the document."""

import zlib

from msgspec.structs import replace

from pressrun.document import syntax
from pressrun.document.payload import Link, PayloadPage, PlainObject
from pressrun.document.writing.page_tree import MergedPage
from pressrun.document.writing.placement import placement, transformed
from pressrun.document.writing.writer import PdfWriter


def stamp(
    writer: PdfWriter,
    page: MergedPage,
    overlay: PayloadPage,
    drawing: list[PlainObject],
    numbers: list[int],
    *,
    as_artifact: bool,
) -> list[Link]:
    """`drawing` is the overlay page's content streams. Returns its links, moved to where they now show."""
    matrix = placement(overlay.frame, page.frame)
    encoding, data = _as_one_stream(drawing, overlay.backdrop, numbers)
    resources = writer.share(
        b"<<%b/XObject<<%b>>>>" % (overlay.resources.fill(numbers), overlay.xobjects.fill(numbers))
    )
    bounds = syntax.number_array(overlay.frame.box)
    form = writer.share(b"/Subtype/Form/BBox%b/Resources %d 0 R%b" % (bounds, resources, encoding), data)

    drawn = page.drawing_of(form, b"/Overlay", matrix)
    if as_artifact:
        drawn = b"/Artifact<</Type/Pagination>>BDC\n%bEMC\n" % drawn
    # The page's own content may leave the coordinates changed, as Chromium's does.
    before = writer.share(b"", b"q\n")
    after = writer.share(b"", b"\nQ " + drawn)
    page.contents = [before, *page.contents, after]
    return [replace(link, area=transformed(link.area, matrix)) for link in overlay.links]


def _as_one_stream(
    streams: list[PlainObject], backdrop: list[tuple[int, int]], numbers: list[int]
) -> tuple[bytes, bytes]:
    if len(streams) == 1 and not backdrop:
        return streams[0].body.fill(numbers), streams[0].stream or b""
    content = without_spans(b"\n".join(map(printed_content, streams)), backdrop)
    return b"/Filter/FlateDecode", zlib.compress(content)


def printed_content(stream: PlainObject) -> bytes:
    """Decodes a content stream of Chromium's, which uses no other filter."""
    data = stream.stream or b""
    return zlib.decompress(data) if b"/FlateDecode" in stream.body.syntax else data


def without_spans(content: bytes, spans: list[tuple[int, int]]) -> bytes:
    for start, end in reversed(spans):
        content = content[:start] + content[end:]
    return content
