"""Runs the steps of a stage, which are heavy on the CPU or run a template, in child processes."""

import asyncio
import os
import secrets
from collections.abc import Callable
from functools import partial
from typing import TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from pressrun.batches import AttemptKey
from pressrun.concurrency import Turns
from pressrun.errors import Crashed, ReportError, SetupError
from pressrun.pipeline.context import AttemptContext, load_plan, load_sharded_plan, store_at
from pressrun.processes.pool import Pool
from pressrun.reports.charts.drawing import draw_chart
from pressrun.reports.definition import FILE
from pressrun.reports.plan import Plan, ShardedPlan
from pressrun.reports.templates.extensions import load_extensions
from pressrun.settings import Settings
from pressrun.store.formats import Manifest
from pressrun.store.ledger import Ledger, not_found
from pressrun.store.places import Destination

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")

# How often one piece of work may crash the browser or a child process before it counts as the cause.
MOST_CRASHES = 4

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
        load_extensions(settings.extensions)
        self.settings = settings
        self.store = store_at(settings.store_location)
        self._pool = Pool(
            settings.cores, [f"pressrun.pipeline.{stage}" for stage in ("plan", "recall", "merge")]
        )
        # Apart, so that the chart library is loaded in as few processes as can be.
        self._chart_pool = Pool(settings.cores, ["pressrun.pipeline.draw"])
        # Accepting has turns of its own, so that it never waits for rendering.
        self._accepting, self._working, self._drawing = (Turns(settings.cores) for _ in range(3))
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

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
            attempt.tenant,
        )

    async def plan(self, attempt: AttemptKey) -> Plan:
        return await asyncio.to_thread(load_plan, self.store, attempt.export_id, attempt.plan)

    async def sharded_plan(self, attempt: AttemptKey) -> ShardedPlan:
        return await asyncio.to_thread(load_sharded_plan, self.store, attempt.export_id, attempt.plan)

    async def manifest(self, attempt: AttemptKey) -> Manifest:
        manifest = await asyncio.to_thread(Ledger(self.store).manifest, attempt.export_id, attempt.number)
        if manifest is None:
            raise not_found(attempt.export_id)
        return manifest

    async def destination(self, attempt: AttemptKey) -> Destination | None:
        if (name := (await self.manifest(attempt)).request.deliver) is None:
            return None
        if name not in self.settings.destinations:
            raise SetupError(f"PRESSRUN_DESTINATIONS has no {name} on a worker of the printing queue")
        return Destination(name, self.settings.destinations[name], attempt.export_id, attempt.tenant)

    def one_at_a_time(self, work: str) -> asyncio.Lock:
        """For work that an export's batches should not do side by side."""
        return self._locks.setdefault(work, asyncio.Lock())

    async def accept(self, step: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
        """Run a step that a caller is waiting for."""
        async with self._accepting.take(secrets.token_hex()):
            return await self._with_time_limit(self._pool, FILE, step, *arguments)

    async def accept_stream(self, step: Callable[[*Arguments], Answer], *arguments: *Arguments) -> Answer:
        """The same for one whose time follows the length of a stream, which has limits of its own."""
        return await self.run("streams", step, *arguments)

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
