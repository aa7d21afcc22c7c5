"""Takes apart a user's existing PDF, which any program may have written."""

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, String

from pressrun.document import syntax
from pressrun.document.payload import Bookmark, Payload
from pressrun.document.reading.catalog import read_catalog
from pressrun.document.reading.collector import Collector
from pressrun.document.reading.destinations import Destinations, by_id
from pressrun.document.reading.graphics_state import balance
from pressrun.document.reading.pages import read_page
from pressrun.document.reading.subsets import read_subset


def read_bound(pdf: pikepdf.Pdf, sources: list[Object]) -> Payload:
    is_from_chromium = _is_from_chromium(pdf)
    collector = Collector(pdf, sources, read_subset if is_from_chromium else None)
    destinations = Destinations(pdf, sources)
    pages = []
    for source in sources:
        balance(pdf, source)
        page = read_page(source, collector)
        annotations = source.get("/Annots")
        for annotation in annotations if isinstance(annotations, Array) else []:
            if isinstance(annotation, Dictionary):
                _make_targets_explicit(annotation, destinations)
                _drop_signature(annotation)
                page.annotations.append(collector.slot(annotation))
        pages.append(page)
    bookmarks = _read_bookmarks(pdf, destinations, collector)
    catalog = read_catalog(pdf, collector)
    objects = collector.objects()
    named = destinations.named_places()
    places = by_id(named) if is_from_chromium else named
    return Payload(collector.slot_count, objects, pages, places, bookmarks, catalog)


def _is_from_chromium(pdf: pikepdf.Pdf) -> bool:
    info = pdf.trailer.get("/Info")
    producer = info.get("/Producer") if isinstance(info, Dictionary) else None
    return isinstance(producer, String) and bytes(producer).startswith(b"Skia/PDF")


def _drop_signature(widget: Object) -> None:
    """It signs the bytes of the old file, so readers would call the new one forged. Its picture stays."""
    for field in (widget, widget.get("/Parent")):
        if isinstance(field, Dictionary) and field.get("/FT") == Name.Sig and "/V" in field:
            del field["/V"]


def _make_targets_explicit(owner: Object, destinations: Destinations) -> None:
    """Replaces the named destinations of an annotation or a bookmark, and drops those that lead nowhere."""
    if "/Dest" in owner:
        _replace_destination(owner, "/Dest", destinations)
    triggers = owner.get("/AA")
    actions = [owner.get("/A"), *(triggers.values() if isinstance(triggers, Dictionary) else [])]
    seen = set()
    while actions:
        action = actions.pop()
        if not isinstance(action, Array | Dictionary) or (action.is_indirect and action.objgen in seen):
            continue
        seen.add(action.objgen)
        if isinstance(action, Array):
            actions.extend(action)
            continue
        if action.get("/S") == Name.GoTo and "/D" in action:
            _replace_destination(action, "/D", destinations)
        if "/SD" in action:
            # The same destination, as an element of the structure tree, which is not kept.
            del action["/SD"]
        actions.append(action.get("/Next"))
    action = owner.get("/A")
    if isinstance(action, Dictionary) and action.get("/S") == Name.GoTo and "/D" not in action:
        del owner["/A"]


def _replace_destination(owner: Object, key: str, destinations: Destinations) -> None:
    explicit = destinations.explicit(owner[key])
    if explicit is None:
        del owner[key]
    else:
        owner[key] = explicit


def _read_bookmarks(pdf: pikepdf.Pdf, destinations: Destinations, collector: Collector) -> list[Bookmark]:
    root = pdf.Root.get("/Outlines")
    pending = [(root.get("/First"), 1)] if isinstance(root, Dictionary) else []
    bookmarks = []
    seen = set()
    while pending:
        item, level = pending.pop()
        if not isinstance(item, Dictionary) or (item.is_indirect and item.objgen in seen):
            continue
        seen.add(item.objgen)
        _make_targets_explicit(item, destinations)
        kept = Dictionary(Title="")
        for key in ("/Title", "/Dest", "/A", "/C", "/F"):
            if (value := item.get(key)) is not None:
                kept[key] = value
        bookmarks.append(Bookmark(level, collector.slotted(syntax.entries(kept))))
        pending += [(item.get("/Next"), level), (item.get("/First"), level + 1)]
    return bookmarks
