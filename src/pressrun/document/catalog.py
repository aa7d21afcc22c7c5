"""Form fields and layers of bound-in PDFs, which work only if the document's catalog lists them."""

from collections import defaultdict

import pikepdf
from pikepdf import Array, Dictionary, Name, Object

from pressrun.document.collector import Collector
from pressrun.document.payload import Fragment

_FORM_DEFAULTS = ("/DA", "/DR", "/NeedAppearances")


def read_catalog(pdf: pikepdf.Pdf, collector: Collector) -> dict[str, Fragment]:
    lists: dict[str, list[Object]] = {}
    form = pdf.Root.get("/AcroForm")
    if isinstance(form, Dictionary) and (fields := _items(form, "/Fields")):
        lists["/Fields"] = fields
        lists.update((key, [form[key]]) for key in _FORM_DEFAULTS if key in form)
    layers = pdf.Root.get("/OCProperties")
    if isinstance(layers, Dictionary) and isinstance(view := layers.get("/D"), Dictionary):
        lists["/OCGs"] = _items(layers, "/OCGs")
        lists.update((key, _items(view, key)) for key in ("/OFF", "/Order", "/AS", "/RBGroups"))
        if view.get("/BaseState") == Name.OFF:
            shown = {layer.objgen for layer in _items(view, "/ON")}
            lists["/OFF"] = [layer for layer in lists["/OCGs"] if layer.objgen not in shown]
    return {key: collector.fragment(Array(items).unparse()[1:-1]) for key, items in lists.items() if items}


def _items(dictionary: Object, key: str) -> list[Object]:
    array = dictionary.get(key)
    return [item for item in array if isinstance(item, Object)] if isinstance(array, Array) else []


class CatalogLists:
    def __init__(self) -> None:
        self._lists: dict[str, list[bytes]] = defaultdict(list)

    def add(self, catalog: dict[str, Fragment], numbers: list[int]) -> None:
        for key, fragment in catalog.items():
            self._lists[key].append(fragment.fill(numbers))

    def entries(self) -> bytes:
        written = b""
        if "/Fields" in self._lists:
            # A document has one set of defaults, so the first form's stand.
            defaults = [key.encode() + self._lists[key][0] for key in _FORM_DEFAULTS if key in self._lists]
            written += b"/AcroForm<<%b%b>>" % (self._joined("/Fields"), b"".join(defaults))
        if "/OCGs" in self._lists:
            view = self._joined("/OFF", "/Order", "/AS", "/RBGroups")
            written += b"/OCProperties<<%b/D<<%b>>>>" % (self._joined("/OCGs"), view)
        return written

    def _joined(self, *keys: str) -> bytes:
        return b"".join(
            b"%b[%b]" % (key.encode(), b" ".join(self._lists[key])) for key in keys if key in self._lists
        )
