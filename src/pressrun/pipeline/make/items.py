"""Makes one batch of items: their sections, and their own PDFs if the export is split."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from pressrun import metrics
from pressrun.batches import AttemptKey, Batch, DeliveryBatch
from pressrun.concurrency import despite_cancel, write_in_thread
from pressrun.document.kept_pages import keep_pages
from pressrun.document.parts import Overlay, Part
from pressrun.engines.base import Engine
from pressrun.errors import Fault, blaming_tmpdir
from pressrun.pipeline.assembly.assembler import DocumentAssembler
from pressrun.pipeline.assembly.merge import write_document
from pressrun.pipeline.batched_steps import BatchedSteps
from pressrun.pipeline.context import AttemptContext, load_inputs
from pressrun.pipeline.make.item_faults import unless_faulty
from pressrun.pipeline.make.routing import route_item
from pressrun.pipeline.make.storing import BuiltItem, Pdf, store_batch
from pressrun.pipeline.paper.overlay import try_overlays
from pressrun.pipeline.printing.printer import Printer
from pressrun.pipeline.printing.recent import RecentPrints
from pressrun.pipeline.printing.render import check_late_templates, layout_alone, values_in_contents
from pressrun.pipeline.records import ItemRecords
from pressrun.pipeline.steps import StepRunner
from pressrun.progress import Made, Tally, added
from pressrun.reports.pages.layout import PrintedSection
from pressrun.reports.plan import Plan
from pressrun.reports.values import merged
from pressrun.store.items import ItemStore

# A durable write costs more than a letter does, so items are stored together. To keep finished ones from
# waiting, a batch begins no item after the first of these times, and leaves one unfinished at the second.
_LAST_START_SECONDS, _LAST_END_SECONDS = 2.0, 5.0
# Further into a run, batches go on for this many times as long, which saves activities and writes.
_EARLY_ITEMS, _LATER_PATIENCE = 100, 4
_MOST_BYTES = 16 * 2**20
# Items are finished in groups, which end at whichever of these comes first.
_MOST_TOGETHER, _GROUP_PAGES, _GROUP_SECONDS = 20, 100, 1.0

Answer = TypeVar("Answer")
# An item's sections by their positions, or its fault.
_Printed = dict[int, PrintedSection] | Fault


async def make_items(steps: StepRunner, engine: Engine, batch: Batch) -> Made:
    """Makes the first of the batch, at least. It takes what an earlier try stored, so an item has one PDF."""
    export = await steps.export_plan(batch.attempt)
    shard = export.shards[batch.shard]
    attempt = replace(batch.attempt, plan=shard.plan)
    plan, log = await steps.plan(attempt), ItemStore(steps.store, attempt.export_id, attempt.number)
    first = plan.to_make[batch.start].index
    entry, is_new = await asyncio.to_thread(log.batch, shard.number, first), False
    if entry is None:
        built = await ItemBuilder(steps, engine, attempt, plan, batch).build()
        await try_overlays(steps, engine, attempt, built)
        storing = asyncio.to_thread(store_batch, steps.store, attempt, plan, shard.number, built)
        entry, is_new = await despite_cancel(storing)
    if is_new and (unaddressed := sum(len(item.unaddressed) for item in entry.items)):
        metrics.count_delivery("refused", unaddressed)
    deliveries = (each for item in entry.items for each in item.all_deliveries.items())
    stop, before = batch.start + len(entry.items), sum(each.body for each in export.shards[: batch.shard])
    failed_before = {item.index for item in plan.to_make[batch.start : stop] if item.fault}
    has_files = any(item.file for item in entry.items)
    return Made(
        stop,
        (before + plan.body_before[batch.start], before + plan.body_before[stop]),
        entry.tally,
        [item.index for item in entry.items if item.fault and item.index not in failed_before],
        DeliveryBatch(batch.attempt, [shard.number], first, is_new) if has_files else None,
        added(*({name: {str(delivery.shown_state): 1}} for name, delivery in deliveries)),
    )


async def close_shard(steps: StepRunner, batch: Batch) -> None:
    records = await asyncio.to_thread(ItemRecords, steps.store, batch.attempt)
    await write_in_thread(partial(records.shard, save=True), records.plan.shards[batch.shard].number)


class ItemBuilder:
    """Builds the items of one batch, in small groups."""

    def __init__(
        self, steps: StepRunner, engine: Engine, attempt: AttemptKey, plan: Plan, batch: Batch
    ) -> None:
        self._steps = steps
        self._engine = engine
        self._context = steps.context(attempt)
        self._plan = plan
        self._batch = batch
        # What is done once for the whole export is done, and counted, with its first item.
        self._is_first = batch.shard == batch.start == 0
        self._recent = RecentPrints() if plan.split else None
        self._printer = Printer(steps, engine, self._context, plan, batch.concurrency, self._recent)
        self._together = BatchedSteps(steps, self._context)
        self._common: dict[int, PrintedSection] = {}

    async def build(self) -> list[BuiltItem]:
        common = await self._prepare()
        built: list[BuiltItem] = []
        began = time.monotonic()
        patience = _LATER_PATIENCE if self._batch.shard or self._batch.start >= _EARLY_ITEMS else 1
        last_start, last_end = began + _LAST_START_SECONDS * patience, began + _LAST_END_SECONDS * patience
        while numbers := self._batch.numbers[len(built) : len(built) + _MOST_TOGETHER]:
            if self._recent:
                self._recent.next_items()
            # What is rendered ahead and not begun in time is rendered again by the next batch.
            now = time.monotonic()
            groups = int(len(built) * (last_start - now) / (now - began)) // _MOST_TOGETHER if built else 1
            reach = min(numbers.start + max(groups, 1) * _MOST_TOGETHER, self._batch.stop)
            printed = await self._print_group(numbers, reach, built, last_end)
            await self._finish_group(dict(zip(numbers, printed, strict=False)), built, last_end)
            is_large = (
                sum(len(item.pdf.content) + len(item.pdf.kept_pages) for item in built if item.pdf)
                > _MOST_BYTES
            )
            if time.monotonic() > last_start or is_large or _failures(built) > self._plan.max_failed_items:
                break
        return [replace(built[0], tally=built[0].tally + common), *built[1:]]

    async def _print_group(
        self, numbers: range, reach: int, built: list[BuiltItem], last_end: float
    ) -> list[_Printed]:
        """Prints the sections of the first of these items, one item after another."""
        group: list[_Printed] = []
        pages, failed, until = 0, _failures(built), time.monotonic() + _GROUP_SECONDS
        for number in numbers:
            printed = await _by(last_end if built or group else None, self._print(number, reach))
            if printed is None:
                break
            group.append(printed)
            if isinstance(printed, Fault):
                failed += 1
            else:
                pages += sum(len(section.sizes) for section in printed.values())
            if time.monotonic() > until or pages > _GROUP_PAGES or failed > self._plan.max_failed_items:
                break
        return group

    async def _finish_group(
        self, group: dict[int, _Printed], built: list[BuiltItem], last_end: float
    ) -> None:
        """Finishes them side by side, so that they share calls and prints. Adds them to `built` in order."""
        finishing = [asyncio.create_task(self._finish(number, own)) for number, own in group.items()]
        try:
            for task in finishing:
                if (item := await _by(last_end if built else None, task)) is None:
                    return
                built.append(item)
                if item.fault and _failures(built) > self._plan.max_failed_items:
                    return
        finally:
            for task in finishing:
                task.cancel()
            await asyncio.gather(*finishing, return_exceptions=True)

    async def _prepare(self) -> Tally:
        """A fault here is no item's own, so it is raised."""
        if self._is_first and (self._plan.overlay or self._plan.contents or self._plan.body_of(0)):
            await self._steps.render("the report", check_late_templates, self._context)
        if self._plan.split and (positions := self._plan.body_of(0)):
            # The first batch prints them, and the others find them in the cache.
            async with self._steps.one_at_a_time(f"{self._context.export_id}/common"):
                self._common = await self._printer.print_sections(positions)
        return self._printer.tally(self._common) if self._is_first else Tally()

    async def _print(self, number: int, reach: int) -> _Printed:
        """The items up to `reach` may be rendered ahead of their turn."""
        plan, item = self._plan, self._plan.to_make[number]
        if item.fault:
            return item.fault

        def ahead() -> list[int]:
            later = plan.to_make[number + 1 : reach]
            return [position for each in later if not each.fault for position in plan.body_of(each.index)]

        return await self._unless_faulty(
            partial(self._printer.print_sections, plan.body_of(item.index), ahead)
        )

    async def _finish(self, number: int, own: _Printed) -> BuiltItem:
        outcome = (
            own if isinstance(own, Fault) else await self._unless_faulty(partial(self._assemble, number, own))
        )
        return BuiltItem(self._plan.to_make[number], fault=outcome) if isinstance(outcome, Fault) else outcome

    async def _unless_faulty(self, work: Callable[[], Awaitable[Answer]]) -> Answer | Fault:
        may_fail = self._plan.max_failed_items > 0
        return await unless_faulty(
            self._steps, self._engine, self._context.export_id, work, may_fail=may_fail
        )

    async def _assemble(self, number: int, own: dict[int, PrintedSection]) -> BuiltItem:
        steps, plan, item = self._together, self._plan, self._plan.to_make[number]
        tally = self._printer.tally(own)
        if self._recent is None:
            if own and plan.overlay and plan.max_failed_items:
                await steps.render("the overlay", try_overlay, self._context, own)
            warnings = [warning for section in own.values() for warning in section.warnings]
            values = [section.values for section in own.values()]
            if plan.contents_of(item.index):
                values += await steps.render(
                    "the contents", values_in_contents, self._context, item.index, own
                )
            return BuiltItem(item, tally, warnings, sections=list(own.values()), values=merged(values))
        assembler = DocumentAssembler(
            steps,
            self._engine,
            self._context,
            plan,
            number,
            self._common | own,
            self._printer.for_item(steps),
        )
        await assembler.print_contents()
        tally += assembler.contents_tally(first=self._is_first and number == 0)
        pdf, warnings = await assembler.merge(
            partial(make_pdf, self._recent.payloads), self._batch.concurrency
        )
        recorded = merged(section.values for section in assembler.printed.values())
        return BuiltItem(item, tally, warnings + pdf.warnings, pdf, values=recorded)


def _failures(built: list[BuiltItem]) -> int:
    return sum(item.fault is not None for item in built)


async def _by(deadline: float | None, work: Awaitable[Answer]) -> Answer | None:
    """None if the work was stopped at the deadline."""
    timeout = asyncio.timeout(deadline and deadline - time.monotonic())
    try:
        async with timeout:
            return await work
    except TimeoutError:
        if not timeout.expired():
            raise
        return None


def make_pdf(
    recent: dict[str, bytes],
    context: AttemptContext,
    document: int,
    printed: dict[int, PrintedSection],
    overlays: list[tuple[str, list[int]]],
) -> Pdf:
    with blaming_tmpdir():
        # A child's TMPDIR is its own, and a folder for each item would take a twentieth of a letter's time.
        target = Path(tempfile.gettempdir(), "item.pdf")
        try:
            routing = route_item(context, document, printed)
            kept: list[Part | Overlay] | None = [] if routing.keeps_pages else None
            pages, warnings = write_document(context, document, printed, overlays, target, recent, kept)
            kept_pages = keep_pages(kept) if kept else b""
            return Pdf(target.read_bytes(), pages, warnings + routing.warnings, routing, kept_pages)
        finally:
            target.unlink(missing_ok=True)


def try_overlay(context: AttemptContext, printed: dict[int, PrintedSection]) -> None:
    """The overlay of one PDF is rendered in the join, which is too late to leave an item out."""
    inputs = load_inputs(context)
    layout = layout_alone(context, printed)
    sheets = inputs.renderer.overlay(layout.overlay_pages(), layout.pages)
    inputs.plan.judge(
        (each.within("the overlay") for sheet, _ in sheets for each in sheet.warnings), *printed
    )
