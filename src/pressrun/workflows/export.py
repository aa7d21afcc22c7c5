"""One attempt of an export, from its first chart to its notification."""

import asyncio
from contextlib import suppress

from temporalio import workflow
from temporalio.exceptions import ApplicationError

from pressrun.batches import Batch, Failures, ItemTerms
from pressrun.progress import Progress, Result, Tally
from pressrun.workflows import calls
from pressrun.workflows.messages import ExportInput, Notice, Outcome, ShardReport, Stop
from pressrun.workflows.notify import start_notifying
from pressrun.workflows.scope import Scope, Stopped, batch_length, batches, numbered
from pressrun.workflows.shard import SHARD_REPORT, ShardReports, run_shards

# Exports this small go ahead of others on the queues. Temporal's default priority is 3.
_SMALL_EXPORT, _SMALL_PRIORITY = 50, 2


@workflow.defn
class ExportWorkflow:
    """Takes an export through its stages, within its window and its deadline."""

    @workflow.init
    def __init__(self, export: ExportInput) -> None:
        self._export = export
        self._scope = Scope(export.concurrency, _SMALL_PRIORITY if export.sections <= _SMALL_EXPORT else None)
        self._progress = Progress(run_length=batch_length(export.sections, export.concurrency, export.sizes))
        self._reports = ShardReports()
        self._charts, self._sections = Tally(), Tally()
        self._stage_seconds: dict[str, float] = {}
        self._stage_began = export.accepted_at
        self._outcome: Outcome | None = None

    @workflow.run
    async def run(self, export: ExportInput) -> None:
        # Shielded, so that a cancel stops the work but never the publishing of its outcome.
        life = asyncio.create_task(self._live())
        try:
            stop = await asyncio.shield(life)
        except asyncio.CancelledError:
            self._stop_if_due()
            stop = await life
        if stop and stop.cancelled and workflow.cancellation_reason() is not None:
            raise asyncio.CancelledError
        if stop:
            raise ApplicationError(stop.reason, type="TimedOut" if stop.cancelled else "ExportFailed")

    @workflow.query
    def progress(self) -> Progress:
        return self._progress

    @workflow.signal
    def trouble(self, message: str) -> None:
        """From an activity that is being retried, so that a timeout can say what it waited for."""
        self._scope.trouble = message
        if self._outcome and self._outcome.stop:
            self._progress.unrecorded_reason = self._outcome.stop.reason
        self._show()

    @workflow.signal(name=SHARD_REPORT)
    def shard_report(self, report: ShardReport) -> None:
        """From a child of a mass run."""
        self._scope.trouble = None
        self._reports.note(report)
        self._charts, self._sections, failed = self._reports.add_up(self._progress)
        if self._progress.stage == "preparing" and self._progress.sections:
            self._enter("rendering")
        self._count_failures(failed)

    async def _live(self) -> Stop | None:
        result = None
        deadline = asyncio.create_task(self._stop_at_deadline())
        self._stop_if_due()
        self._count_failures(Failures())
        with suppress(Stopped):
            if self._export.items and self._export.items.shards:
                result = await self._run_in_shards(self._export.items)
            else:
                await self._prepare_charts()
                await self._print_sections()
                result = await self._merge()
        deadline.cancel()
        # The last look. From here on neither a cancel nor the deadline changes the outcome.
        self._stop_if_due()
        # A delivered index has told its readers that the export is done, so that stands.
        return await self._publish(result, None if result and self._export.deliver else self._scope.stop)

    async def _run_in_shards(self, terms: ItemTerms) -> Result:
        """A mass run: child workflows take each item from its charts to its delivered PDF."""
        self._enter("preparing" if self._export.charts else "rendering")
        await run_shards(self._export, terms, self._scope, self._progress, self.shard_report)
        self._progress.contents_printed = True
        self._enter("merging")
        return await self._scope.call(calls.PACK_ITEMS, self._export.attempt, "ZIP and index")

    async def _prepare_charts(self) -> None:
        async def draw(batch: Batch) -> None:
            self._charts.add(await self._scope.call(calls.DRAW_CHARTS, batch, numbered("Chart", batch)))
            self._progress.charts += batch.stop - batch.start
            self._show()

        if self._export.charts:
            self._enter("preparing")
            await self._scope.window(draw, self._batches(self._export.charts))

    async def _print_sections(self) -> None:
        async def print_batch(batch: Batch) -> None:
            printed = await self._scope.call(calls.PRINT_SECTIONS, batch, numbered("Section", batch))
            self._sections.add(printed)
            self._progress.note_run(batch.start, printed.failed)
            early_until = self._export.items.early_until if self._export.items else 0
            self._count_failures(Failures.of(self._progress.failed, early_until))

        async def print_contents(batch: Batch) -> None:
            summary = f"Contents of {numbered('document', batch)}"
            self._sections.add(await self._scope.call(calls.PRINT_CONTENTS, batch, summary))

        self._enter("rendering")
        await self._scope.window(print_batch, self._batches(self._export.sections))
        if self._export.contents:
            await self._scope.window(print_contents, self._batches(self._export.documents))
            self._progress.contents_printed = True

    async def _merge(self) -> Result:
        async def merge(batch: Batch) -> None:
            pdfs.append(await self._scope.call(calls.MERGE_DOCUMENTS, batch, numbered("Document", batch)))

        pdfs: list[Result] = []
        self._enter("merging")
        await self._scope.window(merge, self._batches(self._export.documents))
        if self._export.split:
            return await self._scope.call(calls.PACK_DOCUMENTS, self._export.attempt, "ZIP")
        if self._export.deliver:
            await self._scope.call(calls.DELIVER_DOCUMENT, self._export.attempt, "Deliver")
        return pdfs[0]

    async def _publish(self, result: Result | None, stop: Stop | None) -> Stop | None:
        export, attempt = self._export, self._export.attempt
        self._enter(self._progress.stage if stop else "publishing")
        self._outcome = Outcome(
            attempt, self._progress, self._charts, self._sections, result, stop, self._stage_seconds
        )
        recorded = await calls.WRITE_RECORD.start(self._outcome, "Record")
        self._progress.ended = True
        self._show(recorded.stop.reason if recorded.stop else "done")
        if export.notify or recorded.notify:
            await start_notifying(Notice(attempt.export_id, attempt.number, export.accepted_at))
        await calls.CLEAN_UP.start(attempt, "Clean up")
        return recorded.stop

    async def _stop_at_deadline(self) -> None:
        await workflow.sleep(max(self._seconds_left(), 0.001), summary="Deadline")
        self._stop_if_due(deadline_passed=True)

    def _stop_if_due(self, deadline_passed: bool = False) -> None:
        if (reason := workflow.cancellation_reason()) is not None:
            self._scope.halt(Stop(cancelled=True, reason=reason or "cancelled"))
        elif deadline_passed or self._seconds_left() <= 0:
            self._scope.halt(Stop.at_deadline(self._export.timeout, self._scope.trouble))

    def _count_failures(self, since_planning: Failures) -> None:
        if terms := self._export.items:
            failed = terms.failed + since_planning
            self._progress.failed_items = failed.count
            if reason := terms.too_many(failed):
                self._scope.halt(Stop(cancelled=False, reason=reason, item=failed.first))
        self._show()

    def _seconds_left(self) -> float:
        return self._export.accepted_at + self._export.timeout - workflow.time()

    def _batches(self, count: int) -> list[Batch]:
        return batches(self._export.attempt, count, self._export.concurrency, self._export.sizes)

    def _enter(self, stage: str) -> None:
        self._stage_seconds[self._progress.stage] = max(workflow.time() - self._stage_began, 0)
        self._progress.stage, self._stage_began = stage, workflow.time()
        self._show()

    def _show(self, ending: str | None = None) -> None:
        """What the Temporal UI shows as the current details."""
        export, progress = self._export, self._progress
        printed = progress.sections_done(export.sections, export.contents)
        line = (
            f"{ending or progress.stage}: {progress.charts} of {export.charts} charts, "
            f"{printed} of {export.sections + export.contents} sections"
        )
        line += f", {progress.failed_items} failed items" if progress.failed_items else ""
        waiting = f". Waiting: {self._scope.trouble}" if self._scope.trouble and not ending else ""
        # An indented block, so that nothing in a reason is read as Markdown.
        workflow.set_current_details("    " + " ".join((line + waiting).split()))
