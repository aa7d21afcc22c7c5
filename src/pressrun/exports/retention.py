"""Removes what has expired, and finishes what a lost workflow left undone."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import timedelta
from itertools import islice, takewhile

from temporalio.client import (
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleIntervalSpec,
    ScheduleSpec,
    ScheduleUpdate,
    ScheduleUpdateInput,
)

from pressrun.concurrency import map_bounded
from pressrun.errors import NotFound, Unavailable
from pressrun.store import keys
from pressrun.store.formats import Expiry, Record, decode
from pressrun.store.ledger import Ledger
from pressrun.temporal.clusters import has_died
from pressrun.temporal.connection import Temporal
from pressrun.temporal.runs import Runs
from pressrun.workflows.messages import Queue
from pressrun.workflows.sweep import SweepWorkflow

log = logging.getLogger(__name__)

_AT_ONCE = 4
_PAGE = 500
_RECHECK_SECONDS = 3600
# Longer than any upload of inputs.
_ACCEPTANCE_SECONDS = 3600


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
        if [each.every for each in schedule.spec.intervals] == [every]:
            return None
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
    """Reads only what is running or due, so its cost does not follow what is stored."""

    def __init__(self, ledger: Ledger, runs: Runs, *, notify: bool) -> None:
        self._ledger = ledger
        self._store = ledger.store
        self._runs = runs
        self._notify = notify

    async def sweep(self) -> None:
        running = await asyncio.to_thread(self._ledger.running)
        await map_bounded(lambda attempt: self._check_on(*attempt), running, _AT_ONCE)
        now, after = time.time(), ""
        while due := await asyncio.to_thread(self._due, now, after):
            await map_bounded(lambda reminder: asyncio.to_thread(self._expire, reminder), due, _AT_ONCE)
            after = due[-1]

    async def _check_on(self, export_id: str, number: int) -> None:
        manifest = await asyncio.to_thread(self._ledger.manifest, export_id, number)
        if manifest is None:
            await asyncio.to_thread(self._drop_if_abandoned, export_id, number)
            return
        with suppress(NotFound):
            record = await asyncio.to_thread(self._ledger.record, export_id, number)
            if not isinstance(record or await self._runs.resolve(manifest), Record):
                return
        # An open workflow is still tidying up by itself, and so is a foreign one, as far as we know.
        foreign = manifest.cluster != self._runs.temporal.cluster and not has_died(manifest.cluster)
        if (foreign and time.time() < manifest.deadline) or await self._runs.is_open(manifest):
            return
        if self._notify:
            await self._runs.notify(manifest)
        await asyncio.to_thread(self._ledger.index, manifest)
        await asyncio.to_thread(self._ledger.close, export_id, number)

    def _drop_if_abandoned(self, export_id: str, number: int) -> None:
        announced = self._store.get(keys.running(export_id, number))
        if announced and float(announced) + _ACCEPTANCE_SECONDS < time.time():
            self._erase_if_expired(export_id)
            self._ledger.close(export_id, number)

    def _due(self, now: float, after: str) -> list[str]:
        reminders = filter(keys.is_expiry, self._store.keys(keys.EXPIRY, after))
        return list(islice(takewhile(lambda key: keys.time_of_expiry(key) <= now, reminders), _PAGE))

    def _expire(self, reminder: str) -> None:
        content = self._store.get(reminder)
        if content is None:
            return
        expiry = decode(content, Expiry)
        if not expiry.cache_keys:
            self._erase_if_expired(expiry.export_id)
        elif self._store.size(keys.running(expiry.export_id, expiry.attempt)) is not None:
            return  # The attempt that wrote them has yet to merge them.
        self._store.delete([*expiry.cache_keys, reminder])

    def _erase_if_expired(self, export_id: str) -> None:
        """An export that was retried since has a later reminder, or will get one when it ends."""
        if tombstone := self._ledger.tombstone(export_id):
            self._ledger.erase(export_id, keep_tombstone=tombstone.expires_at > time.time())
        elif (attempt := self._ledger.latest(export_id)) is None or attempt.expired:
            self._ledger.erase(export_id)
