"""The pipeline's stages as activities."""

from pressrun.batches import AttemptKey, Batch
from pressrun.engines.base import Engine
from pressrun.pipeline.assemble import merge_documents, print_contents
from pressrun.pipeline.deliver import pack_documents
from pressrun.pipeline.draw import draw_charts
from pressrun.pipeline.print import print_sections
from pressrun.pipeline.steps import StepRunner
from pressrun.progress import Result, Tally
from pressrun.workflows import calls


class StageActivities:
    """Hands each stage this worker's child processes and engine."""

    def __init__(self, steps: StepRunner, engine: Engine) -> None:
        self._steps = steps
        self._engine = engine

    @calls.DRAW_CHARTS.activity
    async def draw_charts(self, batch: Batch) -> Tally:
        return await draw_charts(self._steps, batch)

    @calls.PRINT_SECTIONS.activity
    async def print_sections(self, batch: Batch) -> Tally:
        return await print_sections(self._steps, self._engine, batch)

    @calls.PRINT_CONTENTS.activity
    async def print_contents(self, batch: Batch) -> Tally:
        return await print_contents(self._steps, self._engine, batch)

    @calls.MERGE_DOCUMENTS.activity
    async def merge_documents(self, batch: Batch) -> Result:
        return await merge_documents(self._steps, self._engine, batch)

    @calls.PACK_DOCUMENTS.activity
    async def pack_documents(self, attempt: AttemptKey) -> Result:
        return await pack_documents(self._steps, attempt)
