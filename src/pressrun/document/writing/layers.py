"""The layers of the merged document."""

from collections import defaultdict

from pressrun.document.payload import SlottedSyntax


class LayerLists:
    """Joins the lists in which each bound-in PDF names its layers and says how they are shown."""

    def __init__(self) -> None:
        self._lists: dict[str, list[bytes]] = defaultdict(list)

    def add(self, lists: dict[str, SlottedSyntax], numbers: list[int]) -> None:
        for key, items in lists.items():
            self._lists[key].append(items.fill(numbers))

    def entries(self) -> bytes:
        """The catalog's entries for the layers."""
        joined = {key: b"%b[%b]" % (key.encode(), b" ".join(items)) for key, items in self._lists.items()}
        layers = joined.pop("/OCGs", None)
        return b"/OCProperties<<%b/D<<%b>>>>" % (layers, b"".join(joined.values())) if layers else b""
