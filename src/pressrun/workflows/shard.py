"""A mass run's child workflows. Each takes a shard of items, so that no history follows the run's size."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import ceil

from temporalio import workflow
from temporalio.exceptions import ApplicationError, FailureError

from pressrun.batches import Batch, Failures, ItemTerms
from pressrun.progress import Progress, Tally
from pressrun.workflows import calls
from pressrun.workflows.messages import ExportInput, ShardInput, ShardReport, Stop
from pressrun.workflows.scope import Scope, Stopped, batch_length, batches, numbered

SHARD_REPORT = "shard_report"


@workflow.defn
class ShardWorkflow:
    """Finishes the items of one shard, and then goes on as a new run with its next shard, if it has one."""

    @workflow.init
    def __init__(self, work: ShardInput) -> None:
        self._work = work
        self._report = work.report
        self._scope = Scope(work.concurrency, work.priority)
        self._shard, self._items = work.shards[0]
        self._batches = batches(work.attempt, self._items, work.concurrency, work.sizes, self._shard)
        # By its start: the sections of each batch that has finished before an earlier one.
        self._early: dict[int, int] = {}
        self._next_in_order = 0
        self._finished = 0

    @workflow.run
    async def run(self, work: ShardInput) -> ShardReport:
        # Shielded, so that a cancel waits for the activities, which must not write after the clean-up.
        life = asyncio.create_task(self._live())
        try:
            await asyncio.shield(life)
        except asyncio.CancelledError:
            self._scope.halt(Stop(cancelled=True, reason="cancelled"))
            await life
        if workflow.cancellation_reason() is not None:
            raise asyncio.CancelledError
        if self._scope.stop:
            raise ApplicationError(self._scope.stop.reason, type="ExportFailed")
        if work.shards[1:]:
            workflow.continue_as_new(replace(work, shards=work.shards[1:], report=self._report))
        return replace(self._report, complete=True)

    @workflow.signal
    async def trouble(self, message: str) -> None:
        """From an activity that is being retried. It is the export that has the deadline to explain."""
        await _tell_parent("trouble", message)

    async def _live(self) -> None:
        try:
            await self._scope.window(self._finish, self._batches)
            whole = Batch(self._work.attempt, 0, self._items, shard=self._shard)
            await self._scope.call(calls.CLOSE_SHARD, whole, "Gather the items' facts")
        except Stopped:
            await _tell_parent(SHARD_REPORT, self._report)

    async def _finish(self, batch: Batch) -> None:
        work, report, items = self._work, self._report, numbered("item", batch)
        if work.charts:
            report.charts.add(await self._scope.call(calls.DRAW_ITEM_CHARTS, batch, f"Charts of its {items}"))
        finished = await self._scope.call(calls.FINISH_ITEMS, batch, f"Its {items}")
        failed = Failures.of(finished.failed, work.early_until)
        report.batches += 1
        report.sections.add(finished)
        report.failed += failed
        self._keep_order(batch, finished.handled)
        self._finished += len(batch.numbers)
        workflow.set_current_details(f"{self._finished} of {self._items} items in shard {self._shard + 1}")
        if report.failed.count > work.may_fail:
            self._scope.halt(Stop(cancelled=False, reason="too many items failed"))
        elif failed.early or report.batches == 1 or report.batches % work.report_every == 0:
            await _tell_parent(SHARD_REPORT, report)

    def _keep_order(self, batch: Batch, sections: int) -> None:
        self._early[batch.start] = sections
        for waiting in self._batches[self._next_in_order :]:
            if waiting.start not in self._early:
                return
            self._report.in_order += self._early.pop(waiting.start)
            self._next_in_order += 1


async def _tell_parent(signal: str, message: object) -> None:
    if parent := workflow.info().parent:
        # It fails only if the parent has closed, which ends this workflow too.
        with suppress(FailureError):
            handle = workflow.get_external_workflow_handle(parent.workflow_id, run_id=parent.run_id)
            await handle.signal(signal, message)


async def run_shards(
    export: ExportInput,
    terms: ItemTerms,
    scope: Scope,
    progress: Progress,
    on_report: Callable[[ShardReport], None],
) -> None:
    """The parent's side: shares the export's window among its children, a few at a time."""
    sizes = export.sizes
    shards = [(number, items) for number, items in enumerate(terms.shards) if items]
    span = ceil(len(shards) / sizes.most_children) or 1
    children = [shards[start : start + span] for start in range(0, len(shards), span)]
    # Shards of a retry hold few items, so more of them run at once.
    slots = min(sizes.slots_per_child, max(terms.shards)) or 1
    lanes = min(ceil(export.concurrency / slots), len(children)) or 1
    shares = [(export.concurrency + lane) // lanes for lane in range(lanes)]
    all_batches = sum(ceil(items / batch_length(items, shares[-1], sizes)) for _, items in shards)

    async def run_child(child: int) -> None:
        work = ShardInput(
            attempt=export.attempt,
            shards=children[child],
            report=ShardReport(child),
            report_every=ceil(all_batches / sizes.most_reports),
            charts=export.charts > 0,
            concurrency=shares.pop(),
            priority=scope.priority,
            may_fail=terms.max_failed - progress.failed_items,
            early_until=terms.early_until,
            sizes=sizes,
        )
        try:
            on_report(await scope.run(lambda: asyncio.create_task(_execute(work, len(terms.shards)))))
        finally:
            shares.append(work.concurrency)

    await scope.window(run_child, range(len(children)), lanes)


async def _execute(work: ShardInput, shards: int) -> ShardReport:
    attempt, first, last = work.attempt, work.shards[0][0], work.shards[-1][0]
    start = workflow.start_child_workflow(
        ShardWorkflow.run,
        work,
        id=f"{attempt.export_id}-{attempt.number}-shard-{first + 1}",
        static_summary=f"{numbered('Shard', Batch(attempt, first, last + 1))} of {shards}",
    )
    # Cancelled while it is starting, the SDK would not wait for the child, which might then still write.
    starting = asyncio.create_task(start)
    try:
        child = await asyncio.shield(starting)
    except asyncio.CancelledError:
        child = await starting
        child.cancel()
    return await child


class ShardReports:
    """The latest report of each child."""

    def __init__(self) -> None:
        self._latest: dict[int, ShardReport] = {}

    def note(self, report: ShardReport) -> None:
        known = self._latest.get(report.child)
        if known is None or (report.batches, report.complete) >= (known.batches, known.complete):
            self._latest[report.child] = report

    def add_up(self, progress: Progress) -> tuple[Tally, Tally, Failures]:
        """Brings `progress` up to date, and returns the charts, sections and failures of all the children."""
        charts, sections, failed = Tally(), Tally(), Failures()
        progress.charts = progress.sections = progress.in_order = 0
        unbroken = True
        for position, (child, report) in enumerate(sorted(self._latest.items())):
            charts.add(report.charts)
            sections.add(report.sections)
            failed += report.failed
            progress.charts += report.charts.handled
            progress.sections += report.sections.handled
            if unbroken := unbroken and child == position:
                progress.in_order += report.in_order
                unbroken = report.complete
        return charts, sections, failed
