"""Lays the overlay's fragments out as sheets to print, one page-sized box to a page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

_STYLES = re.compile(r"<link\b[^>]*>|<style\b.*?</style\s*>", re.IGNORECASE | re.DOTALL)
_COMMENTS = re.compile(r"<!--.*?-->", re.DOTALL)
_MARGIN_BOXES = [
    *(f"{edge}-{place}" for edge in ("top", "bottom") for place in ("left", "center", "right")),
    *(f"{edge}-{side}-corner" for edge in ("top", "bottom") for side in ("left", "right")),
    *(f"{side}-{place}" for side in ("left", "right") for place in ("top", "middle", "bottom")),
]
# The overlay may link the report's stylesheet, whose rules for paper and page must not apply here.
_SHEET = """<!DOCTYPE html><html><head>{styles}<style>
@page {{ size: {width}pt {height}pt !important; margin: 0 !important; padding: 0 !important;
  border: 0 !important; background: none !important; {margin_boxes} }}
html, body {{ display: block !important; page: auto !important; margin: 0 !important; padding: 0 !important;
  border: 0 !important; background: none !important; width: auto !important; max-width: none !important;
  height: auto !important; min-height: 0 !important; columns: auto !important; }}
html::before, html::after, body::before, body::after {{ content: none !important; }}
pressrun-page {{ all: unset !important; display: block !important; position: relative !important;
  width: {width}pt !important; height: calc({height}pt - 1px) !important; contain: strict !important;
  break-before: page !important; }}
</style></head><body>{boxes}</body></html>"""


@dataclass(frozen=True)
class OverlayFragment:
    # The page of the document, from 0.
    page: int
    size: tuple[float, float]
    locale: str
    html: str


def sheets(fragments: Iterable[OverlayFragment]) -> Iterator[tuple[str, list[int]]]:
    """HTML documents, each with the pages that its own pages go over. Like pages share a document."""
    groups = defaultdict(list)
    for fragment in fragments:
        source = _COMMENTS.sub("", fragment.html)
        body = _STYLES.sub("", source)
        if body.strip():
            box = f'<pressrun-page lang="{fragment.locale}">{_balanced(body)}</pressrun-page>'
            groups[fragment.size, "".join(_STYLES.findall(source))].append((fragment.page, box))
    margin_boxes = " ".join(f"@{name} {{ content: none !important; }}" for name in _MARGIN_BOXES)
    for ((width, height), styles), members in groups.items():
        boxes = "".join(box for _, box in members)
        html = _SHEET.format(
            styles=styles, width=width, height=height, margin_boxes=margin_boxes, boxes=boxes
        )
        yield html, [page for page, _ in members]


def _balanced(html: str) -> str:
    """An unclosed tag must not swallow the pages that follow."""
    body = LexborHTMLParser(f"<!DOCTYPE html><body>{html}").body
    return (body and body.inner_html) or ""
