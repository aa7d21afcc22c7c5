"""What goes into a merge, and what comes out."""

from dataclasses import dataclass, field
from datetime import datetime

# Payloads are cached: raise this whenever their form or meaning changes.
PAYLOAD_VERSION = 3

# Chromium drops a link to an id that is not in the page, so such a link is printed as this prefix plus
# the percent-encoded id, and the merge points it at its target.
LINK_PREFIX = "https://link.pressrun.invalid/"


def place_id(part: int, heading: int | None = None) -> str:
    """An id that the merge resolves to the top of a part, or to one of its headings. Both count from 0."""
    return f"pressrun-place-{part}" if heading is None else f"pressrun-place-{part}-{heading}"


@dataclass(frozen=True)
class Examined:
    """What one PDF holds."""

    # What to store, and to hand to the merge later.
    payload: bytes
    # Width and height in points of each page as a reader sees it.
    sizes: list[tuple[float, float]]
    # The page, from 0, of each id that the PDF has a destination for.
    anchors: dict[str, int]
    # Characters that no font had, or U+FFFD where the PDF does not say which.
    missing_characters: str
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Heading:
    """A heading of a section, which may become a bookmark."""

    level: int
    title: str
    anchor: str


@dataclass(frozen=True)
class Part:
    """A printed section or a bound-in PDF, as the merge takes it."""

    title: str
    payload: bytes
    # Whether it gets a bookmark, with its headings (or a bound-in PDF's own bookmarks) beneath.
    listed: bool = True
    headings: list[Heading] = field(default_factory=list)
    blank_before: bool = False
    # The deepest level of bookmark, where the title is level 1. From 3 up, a bound-in PDF keeps all its own.
    bookmark_depth: int = 3


@dataclass(frozen=True)
class Overlay:
    """A printed overlay, and the pages that it goes over."""

    payload: bytes
    # For each page of the overlay, the page of the document (from 0) that it is drawn over.
    pages: list[int]


@dataclass(frozen=True)
class Metadata:
    """What the merged PDF says of itself."""

    title: str
    language: str
    producer: str
    created: datetime


@dataclass(frozen=True)
class Merged:
    """What a merge made."""

    pages: int
    warnings: list[str]
