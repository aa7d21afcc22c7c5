"""The end of an attempt: its record, and the clean-up."""

import asyncio
import logging
import time
from contextlib import suppress
from datetime import timedelta

from temporalio import activity
from temporalio.service import RPCError

from pressrun import metrics
from pressrun.batches import AttemptKey
from pressrun.concurrency import write_in_thread
from pressrun.errors import Damaged, InvalidInput, NotFound
from pressrun.exports.retention import Sweeper
from pressrun.pipeline.outputs import Warnings, document_outputs
from pressrun.pipeline.register import WholeRegister, open_register
from pressrun.progress import Result
from pressrun.settings import Settings
from pressrun.store.formats import Manifest, Record
from pressrun.store.ledger import Ledger
from pressrun.store.reasons import full_reason
from pressrun.store.results import check_size
from pressrun.workflows import calls
from pressrun.workflows.messages import Outcome, Recorded, Stop

log = logging.getLogger(__name__)

_DELETED = Recorded(Stop(cancelled=True, reason="deleted"), notify=False)


class PublishActivities:
    """The activities that end an attempt, and the sweep."""

    def __init__(self, settings: Settings, ledger: Ledger, sweeper: Sweeper) -> None:
        self._settings = settings
        self._ledger = ledger
        self._sweeper = sweeper

    @calls.WRITE_RECORD.activity
    async def write_record(self, outcome: Outcome) -> Recorded:
        export_id, number = outcome.attempt.export_id, outcome.attempt.number
        manifest = await asyncio.to_thread(self._ledger.manifest, export_id, number)
        if manifest is None:
            return _DELETED
        record = await asyncio.to_thread(self._ledger.record, export_id, number)
        if record is None:
            try:
                record = await self._write(manifest, outcome)
            except NotFound:
                return _DELETED
        stop = None if record.state == "done" else Stop(record.state == "cancelled", record.reason or "")
        if record.state == "failed" and outcome.stop and not outcome.stop.cancelled:
            stop = outcome.stop  # The record's reason may quote a customer, which the history must not.
        if record.state == "cancelled":
            await _close_as_cancelled(record.reason or "")
        return Recorded(stop, notify=self._settings.webhook_url is not None)

    @calls.CLEAN_UP.activity
    async def clean_up(self, attempt: AttemptKey) -> None:
        await write_in_thread(self._ledger.close, attempt.export_id, attempt.number)

    @calls.SWEEP.activity
    async def sweep(self, _: None) -> None:
        await self._sweeper.sweep()

    async def _write(self, manifest: Manifest, outcome: Outcome) -> Record:
        stop, result = outcome.stop, outcome.result
        warnings: list[str] = []
        if manifest.damage:
            stop = Stop(cancelled=False, reason=manifest.damage)
        if not stop and not (result and await self._is_whole(result)):
            stop = Stop(
                cancelled=False, reason="the finished file is missing from the store, or is incomplete"
            )
        if not stop:
            try:
                warnings = await self._warnings(manifest, outcome.attempt)
            except Damaged as damage:
                stop = Stop(cancelled=False, reason=str(damage))
        if stop:
            # Before the record, so that whoever hears of the failure finds nothing left behind.
            await write_in_thread(self._ledger.discard_work, manifest.id, manifest.attempt)
        now = time.time()
        record = Record(
            state="done" if not stop else "cancelled" if stop.cancelled else "failed",
            ended_at=now,
            expires_at=now + manifest.request.retention,
            progress=outcome.progress,
            charts=outcome.charts,
            sections=outcome.sections,
            warnings=warnings,
            result=None if stop else result,
            reason=await asyncio.to_thread(self._full_reason, manifest, stop) if stop else None,
            stage=manifest.failed_stage(outcome.progress) if stop else None,
        )
        record = await write_in_thread(self._ledger.end, manifest, record)
        metrics.observe_export(record.state, record.ended_at - manifest.accepted_at, outcome.stage_seconds)
        log.info(
            "export %s",
            record.state,
            extra={"report": manifest.request.report, "reason": stop and stop.reason},
        )
        return record

    async def _is_whole(self, result: Result) -> bool:
        with suppress(NotFound, Damaged):
            await asyncio.to_thread(check_size, self._ledger.store, result)
            return True
        return False

    async def _warnings(self, manifest: Manifest, attempt: AttemptKey) -> list[str]:
        store, warnings = self._ledger.store, Warnings()
        documents = await document_outputs(store, attempt).read()
        if manifest.summary.sharded:
            return documents[0].warnings if documents else []
        every = dict.fromkeys(warning for document in documents.values() for warning in document.warnings)
        warnings.add(every)
        if warnings.more:
            with suppress(InvalidInput):  # The report has no items.
                await write_in_thread(lambda: WholeRegister(store, manifest).keep_warnings(every))
        return warnings.listed()

    def _full_reason(self, manifest: Manifest, stop: Stop) -> str:
        """With what the history leaves out: what an activity, or the item that it names, failed of."""
        item = None
        if stop.item:
            with suppress(Damaged):
                item = open_register(self._ledger.store, manifest).get(stop.item)
        if not (item and item.reason):
            return full_reason(self._ledger.store, manifest.id, manifest.attempt, stop.reason)
        return f"{stop.reason}: {item.reason}" if manifest.request.max_failed_items else item.reason


async def _close_as_cancelled(reason: str) -> None:
    """Temporal shows a run as Canceled only if someone asked for that, and at a timeout nobody has."""
    info = activity.info()
    handle = activity.client().get_workflow_handle(info.workflow_id or "", run_id=info.workflow_run_id)
    with suppress(RPCError):
        await handle.cancel(reason=reason, rpc_timeout=timedelta(seconds=2))
