"""Follows one attempt for every stream in this process, so that Temporal sees one watcher, not many."""

import asyncio
import logging
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress

from temporalio.api.enums.v1 import EventType
from temporalio.client import WorkflowExecutionDescription

from pressrun.errors import Damaged, NotFound, Unavailable
from pressrun.exports.events import EventLog
from pressrun.exports.sections import Sections, open_sections
from pressrun.logs import about_export
from pressrun.models import Event, Failed
from pressrun.progress import Progress
from pressrun.store.formats import Record
from pressrun.store.ledger import Attempt, Ledger
from pressrun.store.reasons import full_reason
from pressrun.temporal.history import HistoryReader
from pressrun.temporal.runs import Runs

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.5
_NO_WORKER_SECONDS = 1
_QUERY_SECONDS = 5
_LONGEST_BURST = 500
# At these the workflow has seen every event before them.
_WORKFLOW_HAS_ACTED = (
    EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED,
    EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED,
)


class Watcher:
    """Turns one attempt's progress into events, for as long as a stream reads them."""

    def __init__(self, attempt: Attempt, runs: Runs, ledger: Ledger) -> None:
        self.manifest = attempt.manifest
        self.log = EventLog(attempt.manifest)
        self._record = attempt.record
        self._runs = runs
        self._ledger = ledger
        self._sections: Sections | None = None
        # None where only the workflow can say how far it has come.
        self._from_history: Progress | None = None
        # With its position. The streams that keep up all ask for the same one.
        self._last_burst: tuple[int, list[Event]] = -1, []
        self._changed = asyncio.Event()
        self._streams = 0
        self._task: asyncio.Task[None] | None = None

    async def bursts(self, position: int) -> AsyncGenerator[list[Event], None]:
        """The events from `position` on, as many at a time as there are. It watches only while read."""
        self._streams += 1
        if self._task is None:
            self._task = asyncio.create_task(self._watch())
            self._task.add_done_callback(lambda _: self._wake())
        task = self._task
        try:
            while True:
                if position < len(self.log):
                    burst = await self._read(position)
                    # With its plan gone, only the final event is left to give.
                    position += len(burst) or sys.maxsize
                    if burst:
                        yield burst
                elif self.log.final:
                    yield [self.log.final]
                    return
                elif task.done():
                    task.result()
                else:
                    await self._changed.wait()
        finally:
            self._streams -= 1
            if not self._streams:
                task.cancel()
                self._task = None

    async def _read(self, position: int) -> list[Event]:
        while True:
            try:
                if self._last_burst[0] != position:
                    self._last_burst = position, await self.log.read(position, _LONGEST_BURST)
                return self._last_burst[1]
            except Damaged:
                return []
            except Unavailable:
                if isinstance(self.log.final, Failed):
                    return []
                await asyncio.sleep(_PAUSE_SECONDS)

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def _watch(self) -> None:
        with about_export(self.manifest.id):
            while not self.log.final:
                try:
                    await self._look()
                except Unavailable as error:
                    log.info("progress cannot be followed just now: %s", error)
                    await asyncio.sleep(_PAUSE_SECONDS)
                except NotFound:
                    self.log.fail("deleted")

    async def _look(self) -> None:
        found = self._record or await self._runs.resolve(self.manifest)
        if isinstance(found, Record):
            if not self.manifest.damage:
                await self._advance(found.progress)
            self.log.end(found)
        elif found:
            await self._follow(found)
        else:
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _follow(self, run: WorkflowExecutionDescription) -> None:
        """Until the run has a record or has closed. Its history has the news, or says when to ask for it."""
        news = asyncio.Event()
        listening = asyncio.create_task(self._listen(run, news))
        listening.add_done_callback(lambda _: news.set())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), _NO_WORKER_SECONDS)
            if not news.is_set():
                return None  # No worker has taken it, so look again: it may have been cancelled, or be late.
            while not (self._record or self.log.final):
                await news.wait()
                news.clear()
                if listening.done():
                    return listening.result()
                if progress := self._from_history or await self._runs.query(run, _QUERY_SECONDS):
                    await self._hear(progress)
                else:
                    await asyncio.sleep(_PAUSE_SECONDS)
                    news.set()
        finally:
            listening.cancel()
            with suppress(asyncio.CancelledError, Unavailable):
                if listening.done():
                    listening.result()

    async def _listen(self, run: WorkflowExecutionDescription, news: asyncio.Event) -> None:
        temporal, history = self._runs.temporal, HistoryReader()
        handle = temporal.client.get_workflow_handle(run.id, run_id=run.run_id)
        async with temporal.reaching(None):
            async for event in handle.fetch_history_events(wait_new_event=True):
                history.add(event)
                if event.event_type in _WORKFLOW_HAS_ACTED:
                    self._from_history = history.progress() if history.is_exact else None
                    news.set()

    async def _hear(self, progress: Progress) -> None:
        if progress.ended:
            self._record = await asyncio.to_thread(
                self._ledger.record, self.manifest.id, self.manifest.attempt
            )
        elif progress.unrecorded_reason is None:
            await self._advance(progress)
        else:
            reason, manifest = progress.unrecorded_reason, self.manifest
            with suppress(Unavailable):
                reason = await asyncio.to_thread(
                    full_reason, self._ledger.store, manifest.id, manifest.attempt, reason
                )
                await self._advance(progress)
            self.log.fail(reason)

    async def _advance(self, progress: Progress) -> None:
        if self._sections is None:
            try:
                self._sections = await asyncio.to_thread(open_sections, self._ledger.store, self.manifest)
            except Damaged as damage:
                # The final event needs no plan, and a finished file may still be whole.
                log.warning("%s", damage)
                return
        known = len(self.log)
        self.log.advance(progress, self._sections)
        if len(self.log) > known:
            self._wake()
