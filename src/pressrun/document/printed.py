"""Takes apart a PDF that Chromium printed."""

from urllib.parse import quote, unquote

import pikepdf
from pikepdf import Name, Object

from pressrun.document.collector import Collector
from pressrun.document.destinations import Destinations
from pressrun.document.fonts.subsets import read_subset
from pressrun.document.pages import read_box, read_page
from pressrun.document.parts import LINK_PREFIX
from pressrun.document.payload import Link, Payload, Place


def read_printed(pdf: pikepdf.Pdf, sources: list[Object]) -> Payload:
    collector = Collector(pdf, sources, read_subset)
    pages = []
    for source in sources:
        page = read_page(source, collector)
        page.links = [link for annotation in source.get("/Annots", []) if (link := _read_link(annotation))]
        pages.append(page)
    places = _by_id(Destinations(pdf, sources).named_places())
    objects = collector.objects()
    return Payload(collector.slot_count, objects, pages, places)


def _by_id(named: dict[str, Place]) -> dict[str, Place]:
    """Chromium names a destination after the link's fragment, which is percent-encoded."""
    places: dict[str, Place] = {}
    for fragment, place in named.items():
        anchor = unquote(fragment)
        # A template's link may spell an id so that it decodes to another. The fully encoded one is sure.
        if anchor not in places or fragment == quote(anchor, safe=""):
            places[anchor] = place
    # The destination of `href="#"`.
    places.pop("", None)
    return places


def _read_link(annotation: Object) -> Link | None:
    area = read_box(annotation.get("/Rect"))
    if area is None:
        return None
    destination = annotation.get("/Dest")
    if isinstance(destination, Name):
        return Link(area, anchor=unquote(str(destination)[1:]))
    action = annotation.get("/A")
    if action is None or "/URI" not in action:
        return None
    address = bytes(action.URI).decode(errors="replace")
    if address.startswith(LINK_PREFIX):
        return Link(area, anchor=unquote(address.removeprefix(LINK_PREFIX)))
    return Link(area, address=action.URI.unparse(resolved=True))
