"""The workflow run behind each attempt: starting it, asking after it, and noticing when it is lost."""

import asyncio
import re
import time
from collections.abc import Awaitable
from contextlib import suppress
from datetime import timedelta
from typing import TypeVar

from temporalio.client import WorkflowExecutionDescription, WorkflowExecutionStatus, WorkflowFailureError
from temporalio.common import (
    SearchAttributeKey,
    SearchAttributePair,
    TypedSearchAttributes,
    WorkflowIDConflictPolicy,
    WorkflowIDReusePolicy,
)
from temporalio.exceptions import TerminatedError, WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from pressrun import metrics
from pressrun.batches import AttemptKey
from pressrun.errors import Conflict
from pressrun.pipeline.plan import draft_name
from pressrun.progress import Progress
from pressrun.settings import Settings
from pressrun.store.formats import Manifest, PlanSummary, Record
from pressrun.store.ledger import Ledger, not_found
from pressrun.temporal.clusters import HOME, has_died
from pressrun.temporal.connection import Temporal
from pressrun.temporal.history import cancel_before_any_worker, progress_in
from pressrun.workflows.export import ExportWorkflow
from pressrun.workflows.messages import SIZES, ExportInput, Notice, PrepareInput, Queue, Stop
from pressrun.workflows.notify import NotifyWorkflow
from pressrun.workflows.prepare import PrepareWorkflow

Answer = TypeVar("Answer")

REPORT_ATTRIBUTE = SearchAttributeKey.for_keyword("PressrunReport")

_QUERY_SECONDS = 1
_EVENTS_BEFORE_ANY_WORKER = 2
_ATTRIBUTE_RECHECK_SECONDS = 300
_FOREIGN_GRACE_SECONDS = 60
_CLOSING_SECONDS = 2


class Runs:
    """Starts, reads and cancels the workflow runs of one deployment."""

    def __init__(self, temporal: Temporal, ledger: Ledger, settings: Settings) -> None:
        self.temporal = temporal
        self._client = temporal.client
        self._ledger = ledger
        self._settings = settings
        self._no_attribute_until = 0.0

    async def launch(self, manifest: Manifest) -> None:
        """Safe to repeat, and to race."""
        async with self.temporal.reaching(10):
            try:
                await self._start(manifest)
            except WorkflowAlreadyStartedError:
                run = await self._describe(manifest.id)
                # Another deployment's run is waited for: `resolve` launches this one once that has closed.
                if run and self._is_on_our_queue(run) and await _accepted_at(run) < manifest.accepted_at:
                    await self._see_off(run)
                    with suppress(WorkflowAlreadyStartedError):
                        await self._start(manifest)

    async def resolve(self, manifest: Manifest) -> Record | WorkflowExecutionDescription | None:
        """What has become of an attempt that had no record: it has ended, it is running, or we cannot see."""
        if manifest.cluster != self.temporal.cluster:
            lost = has_died(manifest.cluster) or time.time() > manifest.deadline + _FOREIGN_GRACE_SECONDS
            if (record := await self._record(manifest)) or not lost:
                return record
            stop = Stop(cancelled=False, reason="the process that ran it has gone")
            return await self._record_stop(manifest, stop, Progress())
        async with self.temporal.reaching():
            run = await self._describe(manifest.id)
        is_ours = run is not None and await _accepted_at(run) == manifest.accepted_at
        if run and is_ours and run.status == WorkflowExecutionStatus.RUNNING:
            untaken = await self._stop_with_no_worker(manifest, run)
            return await self._record_stop(manifest, untaken, Progress()) if untaken else run
        if record := await self._record(manifest):
            return record
        if run and is_ours:
            stop = Stop(cancelled=False, reason=await self._why_closed(run))
            return await self._record_stop(manifest, stop, await self.progress(run))
        # Whoever accepted it died before starting it, or Temporal has lost it.
        await self.launch(manifest)
        return None

    async def end_tidying(self, manifest: Manifest) -> None:
        """See that an ended attempt's run has closed, so that it cannot tidy away a new export's objects."""
        async with self.temporal.reaching(10):
            run = await self._describe(manifest.id)
            if run and await _accepted_at(run) == manifest.accepted_at:
                await self._see_off(run)

    async def wait_until_closed(self, export_id: str, seconds: float) -> None:
        """Gives up in silence after `seconds`."""
        with suppress(WorkflowFailureError, RPCError, TimeoutError):
            await asyncio.wait_for(self._client.get_workflow_handle(export_id).result(), seconds)

    async def cancel_by_number(self, export_id: str, attempt: int, reason: str) -> bool:
        """For an attempt whose manifest cannot be read. Returns whether it had an open run."""
        async with self.temporal.reaching():
            run = await self._describe(export_id)
            if not (run and run.status == WorkflowExecutionStatus.RUNNING and self._is_on_our_queue(run)):
                return False
            if await run.memo_value("attempt", 0) != attempt:
                return False
            await unless_gone(
                self._client.get_workflow_handle(run.id, run_id=run.run_id).cancel(reason=reason)
            )
        return True

    async def is_open(self, manifest: Manifest) -> bool:
        async with self.temporal.reaching():
            run = await self._describe(manifest.id)
        running = run is not None and run.status == WorkflowExecutionStatus.RUNNING
        return bool(run and running and await _accepted_at(run) == manifest.accepted_at)

    async def query(self, run: WorkflowExecutionDescription, seconds: float) -> Progress | None:
        """None if no worker answers in time."""
        metrics.PROGRESS_QUERIES.inc()
        handle = self._client.get_workflow_handle(run.id, run_id=run.run_id)
        with suppress(RPCError, TimeoutError):
            async with asyncio.timeout(seconds):
                return await handle.query(ExportWorkflow.progress, rpc_timeout=timedelta(seconds=seconds))
        return None

    async def progress(self, run: WorkflowExecutionDescription) -> Progress:
        """Answers promptly with or without a worker."""
        if run.history_length <= _EVENTS_BEFORE_ANY_WORKER:
            return Progress()
        if progress := await self.query(run, _QUERY_SECONDS):
            return progress
        async with self.temporal.reaching():
            return progress_in(
                await self._client.get_workflow_handle(run.id, run_id=run.run_id).fetch_history()
            )

    async def cancel(self, manifest: Manifest, reason: str) -> None:
        # The first look may have had to start its workflow.
        run = await self.resolve(manifest) or await self.resolve(manifest)
        if run is None and manifest.cluster != self.temporal.cluster:
            if manifest.cluster == HOME:
                raise Conflict("the export belongs to `pressrun serve`: start that, then cancel it again")
            raise Conflict("the export runs in another process with a Temporal of its own: cancel it there")
        if isinstance(run, WorkflowExecutionDescription):
            async with self.temporal.reaching():
                await unless_gone(
                    self._client.get_workflow_handle(run.id, run_id=run.run_id).cancel(reason=reason)
                )

    async def notify(self, manifest: Manifest) -> None:
        """For an attempt whose own workflow may not have lived to do it."""
        notice = Notice(manifest.id, manifest.attempt, manifest.accepted_at)
        async with self.temporal.reaching():
            with suppress(WorkflowAlreadyStartedError):
                await self._client.start_workflow(
                    NotifyWorkflow.run,
                    notice,
                    id=notice.id,
                    task_queue=self.temporal.queue(Queue.WORKFLOWS),
                    id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                )

    async def prepare(self, draft: AttemptKey, summary: PlanSummary) -> None:
        async with self.temporal.reaching():
            await self._client.start_workflow(
                PrepareWorkflow.run,
                PrepareInput(draft, summary.charts, self._settings.concurrency, SIZES),
                id=f"prepare-{self.temporal.queue_prefix}-{draft_name(summary.plan, draft.tenant)}",
                task_queue=self.temporal.queue(Queue.WORKFLOWS),
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                execution_timeout=timedelta(minutes=10),
            )

    async def _start(self, manifest: Manifest) -> None:
        request, summary = manifest.request, manifest.summary
        searchable = time.monotonic() > self._no_attribute_until
        export = ExportInput(
            attempt=AttemptKey(
                manifest.id,
                manifest.attempt,
                summary.plan,
                request.reuse,
                manifest.checksummed,
                request.tenant,
            ),
            charts=summary.charts,
            sections=summary.sections - summary.contents,
            contents=summary.contents,
            documents=summary.documents,
            split=request.split,
            concurrency=request.concurrency,
            accepted_at=manifest.accepted_at,
            timeout=request.timeout,
            notify=self._settings.webhook_url is not None,
            items=summary.items,
            deliver=request.deliver is not None,
            sizes=SIZES,
        )
        try:
            await self._client.start_workflow(
                ExportWorkflow.run,
                export,
                id=manifest.id,
                task_queue=self.temporal.queue(Queue.WORKFLOWS),
                memo={
                    "report": request.report,
                    "attempt": manifest.attempt,
                    "acceptedAt": manifest.accepted_at,
                },
                static_summary=_as_plain_markdown(f"{request.report}: {summary.title}"[:150]),
                search_attributes=TypedSearchAttributes(
                    [SearchAttributePair(REPORT_ATTRIBUTE, request.report)] if searchable else []
                ),
            )
        except RPCError as error:
            if not searchable or REPORT_ATTRIBUTE.name not in error.message:
                raise
            self._no_attribute_until = time.monotonic() + _ATTRIBUTE_RECHECK_SECONDS
            await self._start(manifest)

    async def _describe(self, export_id: str) -> WorkflowExecutionDescription | None:
        return await unless_gone(self._client.get_workflow_handle(export_id).describe())

    def _is_on_our_queue(self, run: WorkflowExecutionDescription) -> bool:
        """Deployments that share a namespace may have given one id to different exports."""
        return run.task_queue == self.temporal.queue(Queue.WORKFLOWS)

    async def _see_off(self, run: WorkflowExecutionDescription) -> None:
        """An earlier attempt has its record, but is still tidying up. The sweep finishes what it cannot."""
        handle = self._client.get_workflow_handle(run.id, run_id=run.run_id)
        try:
            with suppress(WorkflowFailureError):
                await asyncio.wait_for(handle.result(), _CLOSING_SECONDS)
        except TimeoutError:
            await unless_gone(handle.terminate(reason="a later attempt has begun"))

    async def _stop_with_no_worker(
        self, manifest: Manifest, run: WorkflowExecutionDescription
    ) -> Stop | None:
        """A cancel or a deadline that came before any worker did need not wait for one."""
        if run.history_length <= _EVENTS_BEFORE_ANY_WORKER:
            return Stop.at_deadline(manifest.request.timeout) if time.time() > manifest.deadline else None
        if run.history_length > _EVENTS_BEFORE_ANY_WORKER + 1:
            return None
        async with self.temporal.reaching():
            history = await self._client.get_workflow_handle(run.id, run_id=run.run_id).fetch_history()
        reason = cancel_before_any_worker(history)
        return Stop(cancelled=True, reason=reason) if reason else None

    async def _why_closed(self, run: WorkflowExecutionDescription) -> str:
        async with self.temporal.reaching():
            try:
                await self._client.get_workflow_handle(run.id, run_id=run.run_id).result()
            except WorkflowFailureError as error:
                how = "terminated" if isinstance(error.cause, TerminatedError) else "ended"
                return f"{how} in Temporal: {str(error.cause)[:500]}"
        return "its workflow ended without a record"

    async def _record(self, manifest: Manifest) -> Record | None:
        """Raises NotFound if the export has been deleted or swept since its manifest was read."""
        latest = await asyncio.to_thread(self._ledger.current, manifest.id)
        if latest.manifest.attempt == manifest.attempt:
            if latest.manifest.accepted_at != manifest.accepted_at and not latest.manifest.damage:
                raise not_found(manifest.id)  # Its idempotency key has given the id to a new export.
            return latest.record
        return await asyncio.to_thread(self._ledger.record, manifest.id, manifest.attempt)

    async def _record_stop(self, manifest: Manifest, stop: Stop, progress: Progress) -> Record:
        now = time.time()
        record = Record(
            state="cancelled" if stop.cancelled else "failed",
            ended_at=now,
            expires_at=now + manifest.request.retention,
            progress=progress,
            reason=stop.reason,
            stage=manifest.failed_stage(progress),
        )
        standing = await asyncio.to_thread(self._ledger.end, manifest, record)
        if standing is record:
            metrics.observe_export(record.state, now - manifest.accepted_at, {})
        return standing


async def unless_gone(call: Awaitable[Answer]) -> Answer | None:
    try:
        return await call
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND or "amespace" in error.message:
            raise
        return None


async def _accepted_at(run: WorkflowExecutionDescription) -> float:
    """Which attempt a run is for. They all have the export's id."""
    return float(await run.memo_value("acceptedAt", 0.0))


def _as_plain_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&#!|~])", r"\\\1", text)
