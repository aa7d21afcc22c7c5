"""The catalog's lists of the form fields and layers of all the bound-in PDFs."""

from collections import defaultdict

from pressrun.document.payload import SlottedSyntax

_FORM_DEFAULTS = ("/DA", "/DR", "/NeedAppearances")


class CatalogLists:
    """Joins the form fields and layers of the parts."""

    def __init__(self) -> None:
        self._lists: dict[str, list[bytes]] = defaultdict(list)

    def add(self, catalog: dict[str, SlottedSyntax], numbers: list[int]) -> None:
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
