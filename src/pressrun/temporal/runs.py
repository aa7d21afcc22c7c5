"""The workflow run behind each attempt: starting it, asking after it, and noticing when it is lost."""

import asyncio
import re
import time
from collections.abc import Awaitable
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from temporalio.client import (
    WorkflowExecutionDescription,
    WorkflowExecutionStatus,
    WorkflowFailureError,
    WorkflowHandle,
)
from temporalio.common import (
    Priority,
    SearchAttributeKey,
    SearchAttributePair,
    TypedSearchAttributes,
    WorkflowIDConflictPolicy,
    WorkflowIDReusePolicy,
)
from temporalio.exceptions import TerminatedError, WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from pressrun import metrics
from pressrun.errors import Conflict, Unavailable
from pressrun.owners import Owner
from pressrun.progress import Progress, Stop
from pressrun.settings import Settings
from pressrun.store.exports import ExportStore, not_found
from pressrun.store.formats import IDLE_SECONDS, Manifest, Record
from pressrun.temporal.clusters import EXTERNAL, HOME, has_died
from pressrun.temporal.connection import Temporal
from pressrun.temporal.outcomes import write_record
from pressrun.workflows.export import ExportWorkflow
from pressrun.workflows.messages import PROGRESS_MEMO, ExportInput, Notice, Outcome, PrepareInput, Queue
from pressrun.workflows.notify import NotifyWorkflow
from pressrun.workflows.prepare import PrepareWorkflow

Answer = TypeVar("Answer")

REPORT_ATTRIBUTE = SearchAttributeKey.for_keyword("PressrunReport")

# A run that no worker has taken has these in its history: its start, its first task, and perhaps a cancel.
EVENTS_BEFORE_ANY_WORKER = 3
_ATTRIBUTE_RECHECK_SECONDS = 300
_FOREIGN_GRACE_SECONDS = 60
_CLOSING_SECONDS = 2


class Runs:
    """Starts, reads and cancels the workflow runs of one deployment."""

    def __init__(self, temporal: Temporal, exports: ExportStore, settings: Settings) -> None:
        self.temporal = temporal
        self._client = temporal.client
        self._exports = exports
        self._settings = settings
        self._no_attribute_until = 0.0

    async def launch(self, manifest: Manifest) -> None:
        """Safe to repeat, and to race."""
        async with self.temporal.reaching(10):
            try:
                await self._start(manifest)
            except WorkflowAlreadyStartedError:
                run = await self._describe(manifest.id)
                if run and await _attempt_of(run) < manifest.attempt:
                    await self._end_earlier(run)
                    with suppress(WorkflowAlreadyStartedError):
                        await self._start(manifest)

    async def resolve(self, manifest: Manifest) -> Record | WorkflowExecutionDescription | None:
        """What has become of an attempt that had no record: it has ended, it is running, or we cannot see."""
        if manifest.cluster != self.temporal.cluster:
            lost = has_died(manifest.cluster) or time.time() > manifest.deadline + _FOREIGN_GRACE_SECONDS
            if (record := await self._record(manifest)) or not lost:
                return record
            return await self._record_stop(
                manifest, Stop(False, "the process that ran it has gone"), Progress()
            )
        run = await self._run_of(manifest.id, manifest.attempt)
        if run and run.status == WorkflowExecutionStatus.RUNNING:
            if run.task_queue == self.temporal.released_queue:
                return await self._replace_older(manifest, run)
            untaken = _stop_with_no_worker(manifest, run)
            return await self._record_stop(manifest, untaken, Progress()) if untaken else run
        if record := await self._record(manifest):
            return record
        if run:
            stop = Stop(cancelled=False, reason=await self._why_closed(run))
            return await self._record_stop(manifest, stop, await self.progress(run))
        # Whoever accepted it died before starting it, or Temporal has lost it.
        if await asyncio.to_thread(self._exports.admit, manifest) != manifest.id:
            raise not_found(manifest.id)
        await self.launch(manifest)
        return None

    async def wait_until_closed(self, export_id: str, seconds: float) -> None:
        """Gives up in silence after `seconds`."""
        with suppress(WorkflowFailureError, RPCError, TimeoutError):
            await asyncio.wait_for(self._client.get_workflow_handle(export_id).result(), seconds)

    async def is_open(self, manifest: Manifest) -> bool:
        run = await self._run_of(manifest.id, manifest.attempt)
        return run is not None and run.status == WorkflowExecutionStatus.RUNNING

    async def open_progress(self, manifest: Manifest) -> Progress | None:
        """None unless the attempt is running here. Unlike `resolve`, this changes nothing."""
        run = await self._run_of(manifest.id, manifest.attempt)
        return await self.progress(run) if run and run.status == WorkflowExecutionStatus.RUNNING else None

    async def progress(self, run: WorkflowExecutionDescription) -> Progress:
        metrics.PROGRESS_QUERIES.inc()
        return await run.memo_value(PROGRESS_MEMO, Progress(), type_hint=Progress)

    async def cancel(self, manifest: Manifest, reason: str, by: str | None = None) -> bool:
        """Returns whether it had an open run. The reason goes to the store, since it may name a customer."""
        if manifest.damage:
            run: object = await self._run_of(manifest.id, manifest.attempt)
        else:
            # The first look may have had to start its workflow.
            run = await self.resolve(manifest) or await self.resolve(manifest)
            if run is None and manifest.cluster == HOME != self.temporal.cluster:
                raise Conflict("the export belongs to `pressrun serve`: start that, then cancel it again")
            if run is None and manifest.cluster != self.temporal.cluster:
                raise Conflict(
                    "the export runs in another process with a Temporal of its own: cancel it there"
                )
        if not isinstance(run, WorkflowExecutionDescription) or run.status != WorkflowExecutionStatus.RUNNING:
            return False
        # A full store loses the reason, and must not keep the export from being stopped.
        with suppress(Unavailable):
            await asyncio.to_thread(self._exports.cancel, manifest.key, reason, by)
        async with self.temporal.reaching():
            await unless_gone(self.handle(run).cancel(reason="cancelled"))
        return True

    def input_of(self, manifest: Manifest) -> ExportInput:
        request, summary = manifest.request, manifest.summary
        return ExportInput(
            attempt=manifest.key,
            concurrency=request.concurrency,
            accepted_at=manifest.accepted_at,
            timeout=request.timeout,
            idle_timeout=IDLE_SECONDS,
            notify=self._settings.webhook_url is not None,
            check=manifest.is_checked,
            deliver=request.deliver is not None and not request.is_held,
            deliver_at_once=manifest.delivers_at_once,
            workload=summary.workload if summary.plan else None,
            fair=self.temporal.cluster != EXTERNAL or self._settings.temporal_fairness,
        )

    def handle(self, run: WorkflowExecutionDescription) -> WorkflowHandle[Any, Any]:
        return self._client.get_workflow_handle(run.id, run_id=run.run_id)

    async def notify(self, notice: Notice) -> None:
        """For an outcome whose own workflow may not have lived to do it."""
        async with self.temporal.reaching():
            with suppress(WorkflowAlreadyStartedError):
                await self._client.start_workflow(
                    NotifyWorkflow.run,
                    notice,
                    id=notice.id,
                    task_queue=self.temporal.queue(Queue.WORKFLOWS),
                    id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                    priority=share_of(notice.owner),
                )

    async def prepare(self, draft: Manifest) -> None:
        if (workload := draft.summary.workload) and workload.charts:
            async with self.temporal.reaching():
                await self._client.start_workflow(
                    PrepareWorkflow.run,
                    PrepareInput(draft.key, workload.shards, self._settings.concurrency),
                    id=f"prepare-{self.temporal.queue_prefix}-{draft.id.rpartition('-')[2]}",
                    task_queue=self.temporal.queue(Queue.WORKFLOWS),
                    id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                    execution_timeout=timedelta(minutes=10),
                    priority=share_of(draft.key.owner),
                )

    async def _start(
        self, manifest: Manifest, if_open: WorkflowIDConflictPolicy = WorkflowIDConflictPolicy.FAIL
    ) -> None:
        request, summary = manifest.request, manifest.summary
        searchable = time.monotonic() > self._no_attribute_until
        # The export's title is left out, since it may name a customer.
        counts = f": {summary.sections} section{'s' * (summary.sections != 1)}" if summary.workload else ""
        try:
            await self._client.start_workflow(
                ExportWorkflow.run,
                self.input_of(manifest),
                id=manifest.id,
                task_queue=self.temporal.queue(Queue.WORKFLOWS),
                id_conflict_policy=if_open,
                # Where this process has a worker too, that saves a turn through the queue.
                request_eager_start=if_open == WorkflowIDConflictPolicy.FAIL,
                priority=share_of(manifest.key.owner),
                # An older format's API instance knows a run by the time that it was accepted.
                memo={
                    "report": request.report,
                    "attempt": manifest.attempt,
                    "acceptedAt": manifest.accepted_at,
                },
                static_summary=_as_plain_markdown(request.report[:100] + counts),
                search_attributes=TypedSearchAttributes(
                    [SearchAttributePair(REPORT_ATTRIBUTE, request.report)] if searchable else []
                ),
            )
        except RPCError as error:
            if not searchable or REPORT_ATTRIBUTE.name not in error.message:
                raise
            self._no_attribute_until = time.monotonic() + _ATTRIBUTE_RECHECK_SECONDS
            await self._start(manifest, if_open)

    async def _describe(self, export_id: str) -> WorkflowExecutionDescription | None:
        return await unless_gone(self._client.get_workflow_handle(export_id).describe())

    async def _run_of(self, export_id: str, attempt: int) -> WorkflowExecutionDescription | None:
        async with self.temporal.reaching():
            run = await self._describe(export_id)
        return run if run and await _attempt_of(run) == attempt else None

    async def _end_earlier(self, run: WorkflowExecutionDescription) -> None:
        """An earlier attempt has its record, but its run is still open."""
        try:
            with suppress(WorkflowFailureError):
                await asyncio.wait_for(self.handle(run).result(), _CLOSING_SECONDS)
        except TimeoutError:
            await unless_gone(self.handle(run).terminate(reason="a later attempt has begun"))
            # The sweep no longer watches an attempt whose run began after its clean-up.
            await asyncio.to_thread(self._exports.tidy, run.id, await _attempt_of(run))

    async def _replace_older(self, manifest: Manifest, run: WorkflowExecutionDescription) -> Record | None:
        """Ends an older format's workflow and starts ours in one step, so that nobody takes it for lost."""
        async with self.temporal.reaching(10):
            if not _is_cancelled(run):
                await self._start(manifest, WorkflowIDConflictPolicy.TERMINATE_EXISTING)
                return None
        record = await self._record_stop(manifest, Stop(cancelled=True, reason="cancelled"), Progress())
        async with self.temporal.reaching():
            await unless_gone(self.handle(run).terminate(reason="it was cancelled before an upgrade"))
        return record

    async def _why_closed(self, run: WorkflowExecutionDescription) -> str:
        async with self.temporal.reaching():
            try:
                await self.handle(run).result()
            except WorkflowFailureError as error:
                how = "terminated" if isinstance(error.cause, TerminatedError) else "ended"
                return f"{how} in Temporal: {str(error.cause)[:500]}"
        return "its workflow ended without a record"

    async def _record(self, manifest: Manifest) -> Record | None:
        """Raises NotFound if the export has been deleted or swept since its manifest was read."""
        latest = await asyncio.to_thread(self._exports.current, manifest.id)
        if latest.manifest.attempt == manifest.attempt:
            return latest.record
        return await asyncio.to_thread(self._exports.record, manifest.id, manifest.attempt)

    async def _record_stop(self, manifest: Manifest, stop: Stop, progress: Progress) -> Record:
        return await asyncio.to_thread(
            write_record, self._exports, manifest, Outcome(manifest.key, progress, None, stop)
        )


def share_of(owner: Owner) -> Priority:
    """A workflow's activities and children inherit its fairness key."""
    return Priority(fairness_key=owner.fairness_key)


async def unless_gone(call: Awaitable[Answer]) -> Answer | None:
    try:
        return await call
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND or "amespace" in error.message:
            raise
        return None


async def _attempt_of(run: WorkflowExecutionDescription) -> int:
    """Every attempt's run has the export's id."""
    return int(await run.memo_value("attempt", 0))


def _is_cancelled(run: WorkflowExecutionDescription) -> bool:
    return run.raw_description.workflow_extended_info.cancel_requested


def _stop_with_no_worker(manifest: Manifest, run: WorkflowExecutionDescription) -> Stop | None:
    """A cancel or a deadline that came before any worker did need not wait for one."""
    if run.history_length > EVENTS_BEFORE_ANY_WORKER:
        return None
    if _is_cancelled(run):
        return Stop(cancelled=True, reason="cancelled")
    timeout = manifest.request.timeout
    if time.time() > manifest.accepted_at + (timeout or IDLE_SECONDS):
        return Stop.at_deadline(timeout or IDLE_SECONDS, idle=timeout is None)
    return None


def _as_plain_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&#!|~])", r"\\\1", text)
