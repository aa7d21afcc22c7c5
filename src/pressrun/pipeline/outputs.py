"""What one attempt's activities leave in the store for later ones, since the history must not carry it."""

import asyncio
from bisect import bisect_right
from collections.abc import Iterable
from typing import Generic, TypeVar

import msgspec

from pressrun.batches import AttemptKey
from pressrun.concurrency import map_bounded, write_in_thread
from pressrun.errors import ReportError
from pressrun.progress import Result
from pressrun.reports.pages.layout import PrintedSection
from pressrun.store import keys
from pressrun.store.base import Store
from pressrun.store.checksums import from_msgpack, to_msgpack

Output = TypeVar("Output")
_READS_AT_ONCE = 8
_MOST_WARNINGS = 200


class AssembledDocument(msgspec.Struct, frozen=True):
    """A finished PDF in the store."""

    result: Result
    warnings: list[str]


class Warnings:
    """The first of an export's warnings, each once, and a count of the rest."""

    def __init__(self) -> None:
        self._first: dict[str, None] = {}
        self.more = 0

    def add(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            if len(self._first) < _MOST_WARNINGS:
                self._first[warning] = None
            else:
                self.more += warning not in self._first

    def listed(self) -> list[str]:
        return [*self._first] + [f"and {self.more} more warnings"] * (self.more > 0)


class StageOutputs(Generic[Output]):
    """A numbered series. Each activity writes its own batch of it, so a repeated write changes nothing."""

    def __init__(self, store: Store, attempt: AttemptKey, name: str, kind: type[Output]) -> None:
        self._store = store
        self._prefix = f"{keys.work(attempt.export_id, attempt.number)}{name}/"
        self._encode = to_msgpack if attempt.checksummed else msgspec.msgpack.encode
        self._decoder = msgspec.msgpack.Decoder(list[kind])  # type: ignore[valid-type]

    async def write(self, start: int, outputs: list[Output]) -> None:
        await write_in_thread(self._store.put, self._key(start), self._encode(outputs))

    async def read(self, numbers: Iterable[int] | None = None) -> dict[int, Output]:
        """The outputs with those numbers, or all that there are."""
        names = await asyncio.to_thread(lambda: list(self._store.keys(self._prefix)))
        starts = [int(name.removeprefix(self._prefix)) for name in names]
        wanted = None if numbers is None else set(numbers)
        if starts and wanted is not None:
            starts = sorted({starts[bisect_right(starts, number) - 1] for number in wanted})
        batches = await map_bounded(
            lambda start: asyncio.to_thread(self._read_batch, start), starts, _READS_AT_ONCE
        )
        outputs = {number: output for batch in batches for number, output in batch}
        if wanted is not None and not wanted <= outputs.keys():
            raise ReportError("the export's work is no longer in the store")
        return outputs

    def _read_batch(self, start: int) -> list[tuple[int, Output]]:
        key = self._key(start)
        stored = self._store.get(key)
        return [] if stored is None else list(enumerate(from_msgpack(key, stored, self._decoder), start))

    def _key(self, start: int) -> str:
        return f"{self._prefix}{start:07}"


def section_outputs(store: Store, attempt: AttemptKey) -> StageOutputs[PrintedSection]:
    """Numbered as `Plan.body` is."""
    return StageOutputs(store, attempt, "sections", PrintedSection)


def contents_outputs(store: Store, attempt: AttemptKey) -> StageOutputs[dict[int, PrintedSection]]:
    """For each document, its contents sections by their place."""
    return StageOutputs(store, attempt, "contents", dict[int, PrintedSection])


def document_outputs(store: Store, attempt: AttemptKey) -> StageOutputs[AssembledDocument]:
    return StageOutputs(store, attempt, "documents", AssembledDocument)
