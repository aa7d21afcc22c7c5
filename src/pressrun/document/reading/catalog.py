"""Form fields and layers of bound-in PDFs, which work only if the document's catalog lists them."""

import pikepdf
from pikepdf import Array, Dictionary, Name, Object

from pressrun.document.payload import SlottedSyntax
from pressrun.document.reading.collector import Collector

_FORM_DEFAULTS = ("/DA", "/DR", "/NeedAppearances")


def read_catalog(pdf: pikepdf.Pdf, collector: Collector) -> dict[str, SlottedSyntax]:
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
    return {key: collector.slotted(Array(items).unparse()[1:-1]) for key, items in lists.items() if items}


def _items(dictionary: Object, key: str) -> list[Object]:
    array = dictionary.get(key)
    return [item for item in array if isinstance(item, Object)] if isinstance(array, Array) else []
