"""Finds the page that an author was reading in the next PDF, where it may have another number."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from pressrun.preview.pages import page_lines

_NEARBY = 5
_FARTHEST = 300


class Bearing(msgspec.Struct, frozen=True):
    """A page of an earlier PDF: its number, how many that PDF had, and its lines of text."""

    page: int
    pages: int
    lines: list[str]


def find_page(pdf: Path, pages: int, bearing: Bearing) -> int:
    """The number of the page that shares most text with the earlier one. Blocking."""
    wanted = Counter(bearing.lines)
    # Where it is if pages were only added or removed below it, and if only above it.
    same, shifted = (
        min(max(page, 1), pages) for page in (bearing.page, bearing.page + pages - bearing.pages)
    )
    shared: dict[int, Counter[str]] = {}

    def weight(page: int) -> int:
        return _letters(shared[page].elements())

    for reach in (_NEARBY, _FARTHEST):
        around = {page for middle in (same, shifted) for page in range(middle - reach, middle + reach + 1)}
        unread = [page for page in around - shared.keys() if 1 <= page <= pages]
        for page, lines in zip(unread, page_lines(pdf, (page - 1 for page in unread)), strict=True):
            shared[page] = wanted & Counter(lines)
        best = max(shared, key=lambda page: (weight(page), -abs(page - shifted)))
        if weight(best) * 2 >= _letters(bearing.lines):
            break
    # Lines that both pages have, such as a running header, are no reason to move.
    return same if shared[best] == shared[same] else best


def _letters(lines: Iterable[str]) -> int:
    return sum(map(len, lines))
