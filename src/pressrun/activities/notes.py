"""What one attempt's activities leave in the store for later ones, since the history must not carry it."""

import asyncio
from bisect import bisect_right
from collections.abc import Iterable
from typing import Generic, TypeVar

import msgspec

from pressrun.concurrency import map_bounded, write_in_thread
from pressrun.errors import ReportError
from pressrun.reports.layout import Printed
from pressrun.steps.merging import Bound
from pressrun.store import keys
from pressrun.store.base import Store
from pressrun.workflows.messages import AttemptKey

Note = TypeVar("Note")
_READS_AT_ONCE = 8


class Notes(Generic[Note]):
    """A numbered series. Each activity writes its own run of it, so a repeated write changes nothing."""

    def __init__(self, store: Store, attempt: AttemptKey, name: str, kind: type[Note]) -> None:
        self._store = store
        self._prefix = f"{keys.work(attempt.export_id, attempt.number)}{name}/"
        self._decoder = msgspec.msgpack.Decoder(list[kind])  # type: ignore[valid-type]

    async def write(self, start: int, notes: list[Note]) -> None:
        await write_in_thread(self._store.put, self._key(start), msgspec.msgpack.encode(notes))

    async def read(self, numbers: Iterable[int] | None = None) -> dict[int, Note]:
        """The notes with those numbers, or all that there are."""
        names = await asyncio.to_thread(lambda: list(self._store.keys(self._prefix)))
        starts = [int(name.removeprefix(self._prefix)) for name in names]
        wanted = None if numbers is None else set(numbers)
        if starts and wanted is not None:
            starts = sorted({starts[bisect_right(starts, number) - 1] for number in wanted})
        runs = await map_bounded(
            lambda start: asyncio.to_thread(self._read_run, start), starts, _READS_AT_ONCE
        )
        notes = {number: note for run in runs for number, note in run}
        if wanted is not None and not wanted <= notes.keys():
            raise ReportError("the export's work is no longer in the store")
        return notes

    def _read_run(self, start: int) -> list[tuple[int, Note]]:
        stored = self._store.get(self._key(start))
        return list(enumerate(self._decoder.decode(stored), start)) if stored else []

    def _key(self, start: int) -> str:
        return f"{self._prefix}{start:07}"


def section_notes(store: Store, attempt: AttemptKey) -> Notes[Printed]:
    """Numbered as `Plan.body` is."""
    return Notes(store, attempt, "sections", Printed)


def contents_notes(store: Store, attempt: AttemptKey) -> Notes[dict[int, Printed]]:
    """For each document, its contents sections by their place."""
    return Notes(store, attempt, "contents", dict[int, Printed])


def document_notes(store: Store, attempt: AttemptKey) -> Notes[Bound]:
    return Notes(store, attempt, "documents", Bound)
