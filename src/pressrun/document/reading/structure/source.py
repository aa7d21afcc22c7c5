"""Reads the kids of an element in a PDF's own structure tree."""

from collections.abc import Iterator
from typing import NamedTuple

from pikepdf import Array, Dictionary, Object


class MarkReference(NamedTuple):
    """Marked content, in the page itself or in a form."""

    page: Object | None
    form: Object | None
    identifier: int


class ObjectReference(NamedTuple):
    """An annotation or an image."""

    page: Object | None
    target: Object


# An element's entries. Looking a key up in a PDF's own dictionary is several times slower.
Entries = dict[str, Object]


def kids_of(element: Entries, page: Object | None) -> Iterator[Object | MarkReference | ObjectReference]:
    """`page` is the one that its marks are on, unless they name another."""
    kids = element.get("/K")
    for kid in kids.as_list() if isinstance(kids, Array) else [kids]:
        if isinstance(kid, int):
            yield MarkReference(page, None, kid)
        elif not isinstance(kid, Dictionary):
            continue
        elif "/S" in kid:
            yield kid
        elif isinstance(identifier := kid.get("/MCID"), int):
            yield MarkReference(kid.get("/Pg", page), kid.get("/Stm"), identifier)
        elif isinstance(target := kid.get("/Obj"), Object):
            yield ObjectReference(kid.get("/Pg", page), target)
