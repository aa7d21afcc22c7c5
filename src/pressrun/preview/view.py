"""What the preview's page shows, and the means to wait for it to change."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, Literal

import msgspec


class Excerpt(msgspec.Struct, frozen=True, rename="camel"):
    file: str
    line: int
    first_line: int
    lines: list[str]


class Fault(msgspec.Struct, frozen=True):
    message: str
    excerpt: Excerpt | None = None


class Proof(msgspec.Struct, frozen=True):
    """A finished PDF. Its id is its export's."""

    id: str
    title: str
    filename: str
    # The width and height of each page, in points.
    pages: list[tuple[float, float]]
    warnings: list[str]


class View(msgspec.Struct, frozen=True):
    report: str
    state: Literal["starting", "exporting", "done", "failed"] = "starting"
    # The last good one, which stays while there is a fault.
    proof: Proof | None = None
    fault: Fault | None = None


class LiveView:
    def __init__(self, report: str) -> None:
        self.current = View(report)
        self._changed = asyncio.Event()

    def update(self, **changes: Any) -> None:
        self.current = msgspec.structs.replace(self.current, **changes)
        self._changed.set()
        self._changed = asyncio.Event()

    async def follow(self) -> AsyncIterator[View]:
        """The view now, and after each change. A slow reader skips to the latest."""
        while True:
            changed = self._changed
            yield self.current
            await changed.wait()
