"""Removes what has expired, and finishes what a lost workflow left undone."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from contextlib import suppress
from datetime import timedelta

from temporalio.client import (
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleIntervalSpec,
    ScheduleSpec,
    ScheduleUpdate,
    ScheduleUpdateInput,
)

from pressrun.batches import AttemptKey
from pressrun.concurrency import map_bounded
from pressrun.errors import NotFound, PressrunError, Unavailable
from pressrun.exports.migration.takeover import take_over
from pressrun.store import keys
from pressrun.store.expiry import Eraser
from pressrun.store.exports import Attempt, ExportStore
from pressrun.store.formats import Manifest, Record
from pressrun.store.stand_ins import record_stand_in
from pressrun.temporal.clusters import has_died
from pressrun.temporal.connection import Temporal
from pressrun.temporal.dispatches import DispatchRuns
from pressrun.temporal.runs import Runs
from pressrun.temporal.timers import on_queue
from pressrun.workflows.messages import Notice, Queue
from pressrun.workflows.sweep import SweepWorkflow

log = logging.getLogger(__name__)

_AT_ONCE = 4
_RECHECK_SECONDS = 3600


async def keep_scheduled(temporal: Temporal, interval: float) -> None:
    """One schedule, however many workers call this. It comes back if Temporal loses it."""
    while True:
        try:
            await _ensure_schedule(temporal, interval)
            await asyncio.sleep(_RECHECK_SECONDS)
        except Unavailable as error:
            log.warning("the retention schedule could not be set up: %s", error)
            await asyncio.sleep(5)


async def _ensure_schedule(temporal: Temporal, interval: float) -> None:
    def retime(current: ScheduleUpdateInput) -> ScheduleUpdate | None:
        # An operator's pause or note is kept.
        schedule = current.description.schedule
        moved = on_queue(action.task_queue, current)
        if [each.every for each in schedule.spec.intervals] == [every]:
            return moved
        schedule.spec = spec
        return ScheduleUpdate(schedule)

    # Temporal takes whole seconds only.
    every = timedelta(seconds=max(round(interval), 1))
    spec, name = ScheduleSpec(intervals=[ScheduleIntervalSpec(every)]), f"{temporal.queue_prefix}-retention"
    action = ScheduleActionStartWorkflow(
        SweepWorkflow.run, id=name, task_queue=temporal.queue(Queue.WORKFLOWS)
    )
    async with temporal.reaching(20):
        try:
            await temporal.client.create_schedule(name, Schedule(action, spec))
        except ScheduleAlreadyRunningError:
            await temporal.client.get_schedule_handle(name).update(retime)


class Sweeper:
    """Runs the sweep. It reads only what is running or due, so its cost does not follow what is stored."""

    def __init__(self, exports: ExportStore, runs: Runs, *, notify: bool) -> None:
        self._exports = exports
        self._eraser = Eraser(exports)
        self._runs = runs
        self._notify = notify

    async def take_over(self) -> None:
        await _alone("the older formats' workflows", take_over(self._runs, self._exports))

    async def sweep(self) -> None:
        await self.take_over()
        running = await asyncio.to_thread(self._exports.running)
        await map_bounded(lambda each: _alone(keys.running(*each), self._check_on(*each)), running, _AT_ONCE)
        for key in await asyncio.to_thread(self._exports.dispatching):
            await _alone(keys.dispatching(key.export_id, key.number, key.dispatch), self._check_dispatch(key))
        now, after = time.time(), ""
        while due := await asyncio.to_thread(self._eraser.due, now, after):
            await map_bounded(
                lambda reminder: _alone(reminder, asyncio.to_thread(self._eraser.expire, reminder)),
                due,
                _AT_ONCE,
            )
            after = due[-1]

    async def _check_on(self, export_id: str, number: int) -> None:
        if number > 1:
            await self._begin_what_is_decided(export_id)
        manifest = await asyncio.to_thread(self._exports.manifest, export_id, number)
        if manifest is None:
            await asyncio.to_thread(self._eraser.drop_if_abandoned, export_id, number)
            return
        if manifest.damage:
            if await self._runs.cancel(manifest, manifest.damage):
                return  # Its workflow records the failure.
            await asyncio.to_thread(self._exports.end, manifest, record_stand_in(manifest, manifest.damage))
        elif not await self._has_closed(manifest):
            return
        if self._notify:
            await self._runs.notify(Notice(export_id, number, manifest.accepted_at, owner=manifest.key.owner))
        if await asyncio.to_thread(self._exports.manifest, export_id, number):
            await asyncio.to_thread(self._exports.index, manifest)
        await asyncio.to_thread(self._exports.close, export_id, number)

    async def _check_dispatch(self, key: AttemptKey) -> None:
        exports, runs = self._exports, DispatchRuns(self._runs, self._exports)
        await self._begin_what_is_decided(key.export_id)
        if manifest := await asyncio.to_thread(exports.manifest, key.export_id, key.number):
            attempt = await asyncio.to_thread(exports.with_dispatch, Attempt(manifest, None), key.dispatch)
            if attempt.is_sending:
                attempt, _ = await runs.resolve(attempt)
            # With no dispatch yet, its request may be about to store one.
            if not (attempt.dispatch and attempt.dispatch_end) or await runs.is_open(attempt):
                return
            if self._notify:
                await self._runs.notify(
                    Notice(key.export_id, key.number, attempt.dispatch.at, key.dispatch, manifest.key.owner)
                )
        await asyncio.to_thread(exports.close_dispatch, key)

    async def _begin_what_is_decided(self, export_id: str) -> None:
        """Reading an export stores a successor whose request died before it could."""
        await asyncio.to_thread(self._exports.latest, export_id)

    async def _has_closed(self, manifest: Manifest) -> bool:
        with suppress(NotFound):
            record = await asyncio.to_thread(self._exports.record, manifest.id, manifest.attempt)
            if not isinstance(record or await self._runs.resolve(manifest), Record):
                return False
        # An open workflow is still tidying up by itself, and so is a foreign one, as far as we know.
        foreign = manifest.cluster != self._runs.temporal.cluster and not has_died(manifest.cluster)
        return not ((foreign and time.time() < manifest.deadline) or await self._runs.is_open(manifest))


async def _alone(key: str, work: Awaitable[None]) -> None:
    """A fault in one export's work must not stop the rest. Its key stays, so the next sweep tries again."""
    try:
        await work
    except PressrunError as error:
        log.warning("the sweep left %s for later: %s", key, error)
    except Exception:
        log.exception("the sweep left %s for later", key)
