"""Keeps resources that all pages share from being copied into each, which would grow with the square."""

import pikepdf
from pikepdf import Dictionary, Name, Object, Stream

from pressrun.document.reading.walk import subdictionary

# A list of images and forms up to this length is not worth shortening.
_FEW = 16


class SharedResources:
    """Gives each page of one PDF a short dictionary of resources."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._verdicts: dict[tuple[str, tuple[int, int]], bool] = {}

    def narrow(self, page: Object, drawn: set[Name]) -> None:
        """`drawn` names the images and forms that the page's content draws."""
        resources = subdictionary(page, "/Resources")
        if resources.is_indirect:
            for kind, entries in list(resources.items()):
                if isinstance(entries, Dictionary) and not entries.is_indirect:
                    resources[kind] = self._pdf.make_indirect(entries)
        xobjects = subdictionary(resources, "/XObject")
        if not xobjects.is_indirect or self._is_needed_whole(resources, "/XObject"):
            return
        if self._is_needed_whole(resources, "/Font"):
            return
        used = Dictionary()
        for name in drawn:
            if name in xobjects:
                used[name] = xobjects[name]
        page.Resources = resources.copy()
        page.Resources.XObject = used

    def _is_needed_whole(self, resources: Object, kind: str) -> bool:
        entries = subdictionary(resources, kind)
        key = kind, entries.objgen
        if not entries.is_indirect or key not in self._verdicts:
            is_short = kind == "/XObject" and len(entries) <= _FEW
            self._verdicts[key] = is_short or any(map(_borrows_resources, entries.values()))
        return self._verdicts[key]


def _borrows_resources(value: object) -> bool:
    """A form or a Type 3 font that has none of its own uses the page's."""
    return (
        isinstance(value, Dictionary | Stream)
        and value.get("/Subtype") in (Name.Form, Name.Type3)
        and "/Resources" not in value
    )
