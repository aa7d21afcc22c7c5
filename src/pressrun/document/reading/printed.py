"""Takes apart a PDF that Chromium printed."""

from urllib.parse import unquote

import pikepdf
from pikepdf import Name, Object

from pressrun.document.parts import LINK_PREFIX
from pressrun.document.payload import Link, Payload
from pressrun.document.reading.backdrop import find_backdrop
from pressrun.document.reading.collector import Collector
from pressrun.document.reading.destinations import Destinations, by_id
from pressrun.document.reading.margins import allow_for_margins
from pressrun.document.reading.pages import read_box, read_page
from pressrun.document.reading.subsets import read_subset


def read_printed(pdf: pikepdf.Pdf, sources: list[Object], contents: list[bytes]) -> Payload:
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
    return Payload(collector.slot_count, objects, pages, places)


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
