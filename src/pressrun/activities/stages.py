"""The pipeline's stages as activities."""

from collections.abc import Callable
from typing import Any

from pressrun.batches import AttemptKey, Batch
from pressrun.engines.base import Engine
from pressrun.pipeline.assemble import merge_documents, print_contents
from pressrun.pipeline.combined_items import print_item_sections
from pressrun.pipeline.deliver import deliver_document, pack_documents, pack_items
from pressrun.pipeline.draw import draw_charts
from pressrun.pipeline.item_faults import draw_what_can_be
from pressrun.pipeline.print import print_sections
from pressrun.pipeline.split_items import close_shard, draw_item_charts, finish_items
from pressrun.pipeline.steps import StepRunner
from pressrun.progress import Result, Tally, Worked
from pressrun.workflows import calls


class StageActivities:
    """Hands each stage this worker's child processes and engine."""

    def __init__(self, steps: StepRunner, engine: Engine) -> None:
        self._steps = steps
        self._engine = engine

    def for_printing(self) -> list[Callable[..., Any]]:
        """Those that run on the printing queue."""
        whole = self.print_sections, self.print_contents, self.merge_documents, self.pack_documents
        return [*whole, self.deliver_document, self.finish_items, self.close_shard, self.pack_items]

    @calls.DRAW_CHARTS.activity
    async def draw_charts(self, batch: Batch) -> Tally:
        if (await self._steps.plan(batch.attempt)).by_item:
            drawn = await draw_what_can_be(self._steps, batch, batch.numbers)
            return Tally(drawn.made, drawn.reused)
        return await draw_charts(self._steps, batch)

    @calls.PRINT_SECTIONS.activity
    async def print_sections(self, batch: Batch) -> Worked:
        if (await self._steps.plan(batch.attempt)).by_item:
            return await print_item_sections(self._steps, self._engine, batch)
        printed = await print_sections(self._steps, self._engine, batch)
        return Worked(printed.made, printed.reused, len(batch.numbers))

    @calls.PRINT_CONTENTS.activity
    async def print_contents(self, batch: Batch) -> Tally:
        return await print_contents(self._steps, self._engine, batch)

    @calls.MERGE_DOCUMENTS.activity
    async def merge_documents(self, batch: Batch) -> Result:
        return await merge_documents(self._steps, self._engine, batch)

    @calls.PACK_DOCUMENTS.activity
    async def pack_documents(self, attempt: AttemptKey) -> Result:
        return await pack_documents(self._steps, attempt)

    @calls.DELIVER_DOCUMENT.activity
    async def deliver_document(self, attempt: AttemptKey) -> None:
        await deliver_document(self._steps, attempt)

    @calls.DRAW_ITEM_CHARTS.activity
    async def draw_item_charts(self, batch: Batch) -> Worked:
        return await draw_item_charts(self._steps, batch)

    @calls.FINISH_ITEMS.activity
    async def finish_items(self, batch: Batch) -> Worked:
        return await finish_items(self._steps, self._engine, batch)

    @calls.CLOSE_SHARD.activity
    async def close_shard(self, batch: Batch) -> None:
        await close_shard(self._steps, batch)

    @calls.PACK_ITEMS.activity
    async def pack_items(self, attempt: AttemptKey) -> Result:
        return await pack_items(self._steps, attempt)
