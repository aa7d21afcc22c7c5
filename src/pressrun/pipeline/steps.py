"""Runs the steps of a stage, which are heavy on the CPU or run a template, in child processes."""

import asyncio
import os
import secrets
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TypeVar, TypeVarTuple

from pressrun.batches import AttemptKey
from pressrun.concurrency import Turns
from pressrun.errors import Crashed, ReportError
from pressrun.pipeline.context import AttemptContext, store_at
from pressrun.processes.pool import Pool
from pressrun.reports.charts import draw_chart
from pressrun.reports.definition import FILE
from pressrun.reports.plan import Plan
from pressrun.settings import Settings
from pressrun.store.inputs import Inputs

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")

# The first chart in a process takes as long as twenty others.
_draw_a_first_chart = partial(draw_chart, {"mark": "point"}, [], "en-US")


class WorkCrashed(Crashed):
    """A crash in the course of one piece of work, whose tries are counted apart from its neighbours'."""

    def __init__(self, message: str, work: str) -> None:
        super().__init__(message)
        self.work = work


class StepTooSlow(ReportError):
    """A step was killed at its time limit, so it could not say what it was working on."""


class StepRunner:
    """The child processes of one worker or API instance, shared fairly among its exports."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = store_at(settings.store_location)
        self._pool = Pool(settings.cores, ["pressrun.pipeline.plan", "pressrun.pipeline.merge"])
        # Apart, so that the chart library is loaded in as few processes as can be.
        self._chart_pool = Pool(settings.cores)
        # Accepting has turns of its own, so that it never waits for rendering.
        self._accepting, self._working, self._drawing = (Turns(settings.cores) for _ in range(3))
        self._recent_plan = lru_cache(maxsize=8)(self._load_plan)

    async def warm_up(self, children: int) -> None:
        await self._pool.warm_up(children)

    async def warm_up_charts(self) -> None:
        await self._chart_pool.call(_draw_a_first_chart)

    def keep_spares(self) -> None:
        """For a process that lasts, where one export may arrive while another has every child busy."""
        self._pool.keep_a_spare(os.getpid)
        self._chart_pool.keep_a_spare(_draw_a_first_chart)

    async def close(self) -> None:
        await self._pool.close()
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

    async def plan(self, attempt: AttemptKey) -> Plan:
        return await asyncio.to_thread(self._recent_plan, attempt)

    async def accept(self, step: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
        """Run a step that a caller is waiting for."""
        async with self._accepting.take(secrets.token_hex()):
            return await self._with_time_limit(self._pool, FILE, step, *arguments)

    async def render(
        self,
        label: str,
        step: Callable[[AttemptContext, *Arguments], Answer],
        context: AttemptContext,
        *arguments: *Arguments,
    ) -> Answer:
        """Run a step that executes a report's templates. `label` names it in errors."""
        async with self._working.take(context.export_id):
            return await self._with_time_limit(self._pool, label, step, context, *arguments)

    async def draw(
        self,
        label: str,
        step: Callable[[AttemptContext, *Arguments], Answer],
        context: AttemptContext,
        *arguments: *Arguments,
    ) -> Answer:
        """Run a step that draws a chart."""
        async with self._drawing.take(context.export_id):
            return await self._with_time_limit(self._chart_pool, label, step, context, *arguments)

    async def run(
        self, export_id: str, step: Callable[[*Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        """Run a step that may rightly take long, such as a merge."""
        async with self._working.take(export_id):
            return await self._pool.call(step, *arguments, memory=self.settings.max_memory)

    async def _with_time_limit(
        self, pool: Pool, label: str, step: Callable[[*Arguments], Answer], *arguments: *Arguments
    ) -> Answer:
        # Templates stop themselves at their limit. This one is for native code, which cannot.
        seconds = self.settings.template_timeout * 3 + 30
        try:
            return await pool.call(step, *arguments, cpu_seconds=seconds, memory=self.settings.max_memory)
        except TimeoutError:
            raise StepTooSlow(
                f"{label}: still running after {seconds:g} s (PRESSRUN_TEMPLATE_TIMEOUT)"
            ) from None
        except Crashed as error:
            raise WorkCrashed(f"{label}: {error}", label) from None

    def _load_plan(self, attempt: AttemptKey) -> Plan:
        return Plan.decode(Inputs(self.store, attempt.export_id).load(attempt.plan))
