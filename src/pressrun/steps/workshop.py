"""The parent's side of the steps: runs them in child processes, within the limits that the settings give."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from pressrun.errors import ReportError
from pressrun.processes.pool import Pool
from pressrun.settings import Settings
from pressrun.steps.charts import prepare_chart, warm_up
from pressrun.steps.site import Site, store_at
from pressrun.workflows.messages import AttemptKey

Answer = TypeVar("Answer")
Arguments = TypeVarTuple("Arguments")


class Workshop:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = store_at(settings.store_location)
        self.pool = Pool(settings.cores, ["pressrun.steps.intake", "pressrun.steps.merging"])
        # Apart, so that the chart library is loaded in as few processes as can be.
        self._chart_pool = Pool(settings.cores)

    async def warm_up_charts(self) -> None:
        await self._chart_pool.call(warm_up)

    async def close(self) -> None:
        await self.pool.close()
        await self._chart_pool.close()

    def site(self, attempt: AttemptKey) -> Site:
        settings = self.settings
        return Site(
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

    async def prepare_chart(self, site: Site, number: int) -> bool:
        return await self._limited(self._chart_pool, f"chart {number + 1}", prepare_chart, site, number)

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
