"""Tells an item's own fault from an outage. Its reason may hold the item's data, so it is never raised."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from pressrun.batches import Batch
from pressrun.engines.base import Engine
from pressrun.errors import Crashed, ReportError, TooLarge, Unavailable
from pressrun.pipeline.draw import draw_charts
from pressrun.pipeline.merge import CacheEntryGone
from pressrun.pipeline.steps import MOST_CRASHES, StepRunner
from pressrun.progress import Worked
from pressrun.reports.page import Page

Answer = TypeVar("Answer")

_PAUSE_SECONDS = 0.5
_LONGEST_REASON = 5000


@dataclass(frozen=True)
class ItemFault:
    """Why one item cannot be made."""

    reason: str


async def unless_faulty(
    steps: StepRunner, engine: Engine, export_id: str, work: Callable[[], Awaitable[Answer]]
) -> Answer | ItemFault:
    """Does the work of one item. Any error that is not the item's own is raised."""

    async def try_it() -> Answer | ItemFault:
        began = time.monotonic()
        try:
            return await work()
        except ReportError as error:
            # An engine that hangs makes every page too slow.
            if time.monotonic() - began >= steps.settings.print_timeout:
                await _check_tools(steps, engine, export_id)
            return ItemFault(str(error)[:_LONGEST_REASON])

    with suppress(Crashed):
        return await try_it()
    # Alone, since an item that brings the browser down takes its neighbours with it.
    async with steps.one_at_a_time(f"{export_id}/suspects"):
        for _ in range(MOST_CRASHES - 1):
            await asyncio.sleep(_PAUSE_SECONDS)
            try:
                return await try_it()
            except Crashed as error:
                crash = error
        if isinstance(crash, CacheEntryGone):
            # The store loses what was printed, which no item can cause.
            raise crash
        await _check_tools(steps, engine, export_id)
    return ItemFault(f"{str(crash)[:_LONGEST_REASON]} (tried {MOST_CRASHES} times)")


async def _check_tools(steps: StepRunner, engine: Engine, export_id: str) -> None:
    try:
        await steps.run(export_id, time.time)
        await engine.print(Page("<!DOCTYPE html><html><head></head><body></body></html>"), export_id)
    except (Crashed, ReportError) as error:
        raise Unavailable(f"not even an empty page can be printed: {error}") from None


async def draw_what_can_be(steps: StepRunner, batch: Batch, charts: Iterable[int]) -> Worked:
    """An item's chart that fails is passed over. Printing meets the fault again, and fails that item."""
    plan, worked = await steps.plan(batch.attempt), Worked()
    for chart in charts:
        worked.handled += 1
        try:
            worked.add(await draw_charts(steps, replace(batch, start=chart, stop=chart + 1)))
        except (ReportError, TooLarge, Crashed):
            if not plan.sections[plan.charts[chart][0]].index:
                raise
    return worked
