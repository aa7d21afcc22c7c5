"""Runs the steps of a stage, which are heavy on the CPU or run a template, in child processes."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar, TypeVarTuple

from pressrun.batches import AttemptKey
from pressrun.errors import ReportError
from pressrun.pipeline.context import AttemptContext, store_at
from pressrun.processes.pool import Pool
from pressrun.reports.plan import Plan
from pressrun.settings import Settings
from pressrun.store.inputs import Inputs

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")


class StepRunner:
    """Runs the steps of every attempt that this process works for."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = store_at(settings.store_location)
        self.pool = Pool(settings.cores, ["pressrun.pipeline.plan", "pressrun.pipeline.merge"])
        # Apart, so that the chart library is loaded in as few processes as can be.
        self._chart_pool = Pool(settings.cores)
        self._recent_plan = lru_cache(maxsize=8)(self._load_plan)

    async def plan(self, attempt: AttemptKey) -> Plan:
        return await asyncio.to_thread(self._recent_plan, attempt)

    async def close(self) -> None:
        await self.pool.close()
        await self._chart_pool.close()

    def context(self, attempt: AttemptKey) -> AttemptContext:
        settings = self.settings
        return AttemptContext(
            settings.store_location,
            attempt.export_id,
            attempt.number,
            attempt.plan,
            attempt.reuse,
            settings.cache_retention,
            settings.limits,
        )

    async def render(
        self, label: str, step: Callable[[*Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        """Run a step that executes a report's templates."""
        return await self._limited(self.pool, label, step, *arguments)

    async def draw(self, label: str, step: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
        """Run a step that draws a chart."""
        return await self._limited(self._chart_pool, label, step, *arguments)

    def _load_plan(self, attempt: AttemptKey) -> Plan:
        return Plan.decode(Inputs(self.store, attempt.export_id).load(attempt.plan))

    async def _limited(
        self, pool: Pool, label: str, step: Callable[[*Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        # Templates stop themselves at their limit. This one is for native code, which cannot.
        seconds = self.settings.template_timeout * 3 + 30
        try:
            return await pool.call(step, *arguments, timeout=seconds, memory=self.settings.max_memory)
        except TimeoutError:
            raise ReportError(
                f"{label}: still running after {seconds:g} s (PRESSRUN_TEMPLATE_TIMEOUT)"
            ) from None
