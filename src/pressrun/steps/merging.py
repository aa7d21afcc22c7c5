"""Merges a document's cached sections and overlay, and stores the PDF."""

import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import msgspec

from pressrun.document.merge import merge
from pressrun.document.parts import Metadata, Overlay, Part
from pressrun.errors import Crashed
from pressrun.progress import Result
from pressrun.reports.layout import Printed
from pressrun.steps.drafts import layout_of
from pressrun.steps.site import Site, desk_at, store_at
from pressrun.store.cache import Cache, Entry

_PRODUCER = f"Pressrun {version('pressrun')}"
_READ_AHEAD = 8


class Gone(Crashed):
    """A cache entry expired or was damaged after it was printed."""


class Bound(msgspec.Struct, frozen=True):
    """A finished PDF in the store."""

    result: Result
    warnings: list[str]


def merge_document(
    site: Site, document: int, printed: Mapping[int, Printed], overlays: list[tuple[str, list[int]]], key: str
) -> Bound:
    layout, cache = layout_of(site, document, printed), site.cache()
    described = desk_at(site).plan.documents[document]
    payloads = _payloads(cache, (placed.printed.key for placed in layout.placements))
    parts = (
        Part(
            title=placed.section.title,
            payload=payload,
            listed=placed.rule.outline > 0,
            headings=[heading for heading, _ in placed.printed.headings],
            blank_before=placed.blank_before,
            bookmark_depth=placed.rule.outline,
        )
        for placed, payload in zip(layout.placements, payloads, strict=True)
    )
    sheets = map(Overlay, _payloads(cache, (key for key, _ in overlays)), (pages for _, pages in overlays))
    metadata = Metadata(described.title, described.locale, _PRODUCER, datetime.now(UTC))
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder, "merged.pdf")
        merged = merge(parts, sheets, metadata, target)
        if merged.pages != layout.pages:
            raise Gone(f"the merged PDF has {merged.pages} pages where {layout.pages} were printed")
        store_at(site.store).put_file(key, target)
        return Bound(Result(key, target.stat().st_size, merged.pages), merged.warnings)


def _payloads(cache: Cache, keys: Iterable[str]) -> Iterator[bytes]:
    """In order, a few ahead: one request at a time to S3 would take longer than the merge."""
    with ThreadPoolExecutor(_READ_AHEAD) as threads:
        reading: deque[Future[Entry | None]] = deque()
        for key in keys:
            reading.append(threads.submit(cache.read, key))
            if len(reading) > _READ_AHEAD:
                yield _payload(reading.popleft())
        yield from map(_payload, reading)


def _payload(reading: Future[Entry | None]) -> bytes:
    if entry := reading.result():
        return entry.payload
    raise Gone("a printed section is no longer in the store")
