"""Takes apart a PDF that Chromium printed."""

import zlib
from urllib.parse import unquote

import pikepdf
from pikepdf import Name, Object

from pressrun.document.parts import LINK_PREFIX
from pressrun.document.payload import Link, Payload, PlainObject, Subset
from pressrun.document.reading.backdrop import find_backdrop
from pressrun.document.reading.collector import Collector
from pressrun.document.reading.destinations import Destinations, by_id
from pressrun.document.reading.drawings import TextDrawing
from pressrun.document.reading.margins import allow_for_margins
from pressrun.document.reading.pages import read_box, read_page
from pressrun.document.reading.subsets import read_subset
from pressrun.document.reading.text_runs import LetterJoiner

# A quarter faster than the default, for 2% more bytes.
_COMPRESSION = 5


def read_printed(
    pdf: pikepdf.Pdf, sources: list[Object], contents: list[bytes], drawings: list[TextDrawing]
) -> Payload:
    collector = Collector(pdf, sources, read_subset)
    pages = []
    for source, content in zip(sources, contents, strict=True):
        page = read_page(source, collector)
        page.links = [link for annotation in source.get("/Annots", []) if (link := _read_link(annotation))]
        page.backdrop = find_backdrop(source, content)
        pages.append(page)
    places = by_id(Destinations(pdf, sources).named_places())
    allow_for_margins(places, pages, contents)
    objects = collector.objects()
    _join_letters(drawings, objects, collector)
    return Payload(collector.slot_count, objects, pages, places)


def _join_letters(
    drawings: list[TextDrawing], objects: list[PlainObject | Subset], collector: Collector
) -> None:
    """Changes the collected streams. Nothing before a page's first text moves, so its backdrop stays put."""
    joiner = LetterJoiner()
    plain = {each.slot: each for each in objects if isinstance(each, PlainObject)}
    subsets = {each.slot: each for each in objects if not isinstance(each, PlainObject)}
    for streams, content, fonts in drawings:
        slots = {name.encode(): collector.slot(font) for name, font in fonts.items()}
        joined = joiner.join(
            content, {name: subsets[slot] for name, slot in slots.items() if slot in subsets}
        )
        # Chromium gives a page one stream.
        if joined != content and len(streams) == 1:
            collected = plain[collector.slot(streams[0])]
            collected.stream = (
                zlib.compress(joined, _COMPRESSION) if b"/FlateDecode" in collected.body.syntax else joined
            )


def _read_link(annotation: Object) -> Link | None:
    area = read_box(annotation.get("/Rect"))
    if area is None:
        return None
    destination = annotation.get("/Dest")
    if isinstance(destination, Name):
        return Link(area, anchor=unquote(bytes(destination)[1:]))
    action = annotation.get("/A")
    if action is None or "/URI" not in action:
        return None
    address = bytes(action.URI).decode(errors="replace")
    if address.startswith(LINK_PREFIX):
        return Link(area, anchor=unquote(address.removeprefix(LINK_PREFIX)))
    return Link(area, address=action.URI.unparse(resolved=True))
