"""The pipeline's stages as activities."""

import asyncio
from dataclasses import replace

from temporalio import activity

from pressrun.batches import AttemptKey, Batch, DeliveryBatch, LotBatch, LotKey, Workload
from pressrun.concurrency import write_in_thread
from pressrun.engines.base import Engine
from pressrun.exports.migration.takeover import plan_the_rest
from pressrun.pipeline.deliver.fence import Fence
from pressrun.pipeline.deliver.index import deliver_index, deliver_result
from pressrun.pipeline.deliver.items import deliver_items
from pressrun.pipeline.deliver.outlets import Outlets
from pressrun.pipeline.deliver.print_files import deliver_lot
from pressrun.pipeline.deliver.sending_again import begin_dispatch
from pressrun.pipeline.draw import draw_charts
from pressrun.pipeline.join import one_pdf
from pressrun.pipeline.join.result import join
from pressrun.pipeline.make.items import close_shard, make_items
from pressrun.pipeline.paper.files import make_print_files
from pressrun.pipeline.paper.sorting import draft_lot
from pressrun.pipeline.plan.attempt import plan_attempt
from pressrun.pipeline.review import check_totals
from pressrun.pipeline.steps import StepRunner
from pressrun.progress import Counts, Delivered, Joined, Made, NextLot, Tally, Undelivered
from pressrun.store.exports import ExportStore
from pressrun.store.formats import VERSION
from pressrun.workflows import calls


class StageActivities:
    """Hands each stage this worker's child processes, engine and destinations."""

    def __init__(self, steps: StepRunner, engine: Engine, outlets: Outlets) -> None:
        self._steps = steps
        self._engine = engine
        self._outlets = outlets

    @calls.PLAN.activity
    async def plan(self, attempt: AttemptKey) -> Workload:
        steps, settings, exports = self._steps, self._steps.settings, ExportStore(self._steps.store)
        manifest = await asyncio.to_thread(exports.require, attempt.export_id, attempt.number)
        if manifest.version < VERSION:
            manifest = await plan_the_rest(steps, manifest)
        elif not manifest.summary.plan:
            arguments = settings.store_location, manifest, settings.sources, settings.limits
            summary = await steps.run(attempt.export_id, plan_attempt, *arguments)
            manifest = await write_in_thread(exports.add_summary, manifest, summary)
        assert manifest.summary.workload
        return manifest.summary.workload

    @calls.DRAW_CHARTS.activity
    async def draw_charts(self, batch: Batch) -> Tally:
        return await draw_charts(self._steps, batch)

    @calls.MAKE_ITEMS.activity
    async def make_items(self, batch: Batch) -> Made:
        return await make_items(self._steps, self._engine, batch)

    @calls.CLOSE_SHARD.activity
    async def close_shard(self, batch: Batch) -> None:
        await close_shard(self._steps, batch)

    @calls.PRINT_SECTIONS.activity
    async def print_sections(self, batch: Batch) -> Made:
        return await one_pdf.print_sections(self._steps, self._engine, batch)

    @calls.PRINT_CONTENTS.activity
    async def print_contents(self, batch: Batch) -> Tally:
        return await one_pdf.print_contents(self._steps, self._engine, batch)

    @calls.JOIN.activity
    async def join(self, batch: Batch) -> Joined:
        return await join(self._steps, self._engine, batch)

    @calls.CHECK.activity
    async def check(self, attempt: AttemptKey) -> None:
        await asyncio.to_thread(check_totals, self._steps.store, attempt)

    @calls.BEGIN_DISPATCH.activity
    async def begin_dispatch(self, attempt: AttemptKey) -> Undelivered:
        return await self._steps.run(
            attempt.export_id, begin_dispatch, self._steps.settings.store_location, attempt
        )

    @calls.DELIVER_ITEMS.activity
    async def deliver_items(self, batch: DeliveryBatch) -> Delivered:
        batch = replace(batch, is_new=batch.is_new and activity.info().attempt == 1)
        return await deliver_items(
            self._steps.store, self._steps.settings, await self._outlets_of(batch.attempt), batch
        )

    @calls.DRAFT_LOT.activity
    async def draft_lot(self, lot: LotKey) -> NextLot:
        return await self._steps.run(lot.attempt.export_id, draft_lot, self._steps.context(lot.attempt), lot)

    @calls.MAKE_PRINT_FILES.activity
    async def make_print_files(self, batch: LotBatch) -> None:
        await make_print_files(self._steps, self._engine, batch)

    @calls.DELIVER_LOT.activity
    async def deliver_lot(self, lot: LotKey) -> None:
        await deliver_lot(self._steps, await self._outlets_of(lot.attempt), lot)

    @calls.DELIVER_RESULT.activity
    async def deliver_result(self, attempt: AttemptKey) -> None:
        await deliver_result(self._steps.store, await self._outlets_of(attempt), attempt)

    @calls.DELIVER_INDEX.activity
    async def deliver_index(self, attempt: AttemptKey) -> Counts:
        return await deliver_index(self._steps, await self._outlets_of(attempt), attempt)

    async def _outlets_of(self, attempt: AttemptKey) -> Outlets:
        info = activity.info()
        task = f"{info.workflow_run_id} {info.activity_id}"
        return await self._outlets.for_try(Fence(self._steps.store, attempt, task, info.attempt))
