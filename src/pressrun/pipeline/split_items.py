"""A mass run's stage: one batch of items, from template to delivered PDF."""

import asyncio
import hashlib
import tempfile
import time
import zlib
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec

from pressrun.batches import Batch
from pressrun.concurrency import write_in_thread
from pressrun.engines.base import Engine
from pressrun.errors import Unavailable, blaming_tmpdir
from pressrun.pipeline.assemble import DocumentAssembler
from pressrun.pipeline.at_hand import AtHand
from pressrun.pipeline.context import AttemptContext
from pressrun.pipeline.item_faults import ItemFault, draw_what_can_be, unless_faulty
from pressrun.pipeline.merge import write_document
from pressrun.pipeline.print import Printer
from pressrun.pipeline.register import ShardedRegister, planned_facts
from pressrun.pipeline.steps import StepRunner
from pressrun.progress import Tally, Worked
from pressrun.reports.pages.layout import PrintedSection
from pressrun.reports.plan import Plan
from pressrun.store.archives import member_header
from pressrun.store.items import Group, ItemFacts, ItemFile, ItemStore, read_item_file
from pressrun.store.places import Destination

# Finished PDFs are stored and delivered in groups, as a durable write costs more than a letter does.
_GROUP_SECONDS = 2.0
_GROUP_BYTES = 16 * 2**20


async def draw_item_charts(steps: StepRunner, batch: Batch) -> Worked:
    batch, opens_run = await _in_its_shard(steps, batch)
    plan = await steps.plan(batch.attempt)
    own = {document.index for document in plan.documents[batch.start : batch.stop]} | (
        {0} if opens_run else set()
    )
    charts = [chart for chart, (place, _) in enumerate(plan.charts) if plan.sections[place].index in own]
    return await draw_what_can_be(steps, batch, charts)


async def finish_items(steps: StepRunner, engine: Engine, batch: Batch) -> Worked:
    """Goes on after what earlier tries have stored, so that each item has one PDF and no other."""
    destination = await steps.destination(batch.attempt)
    batch, opens_run = await _in_its_shard(steps, batch)
    plan = await steps.plan(batch.attempt)
    keeper = _Keeper(steps, batch, plan, destination)
    await write_in_thread(keeper.take_over)
    if keeper.next < batch.stop:
        maker = _Maker(steps, engine, steps.context(batch.attempt), plan, range(keeper.next, batch.stop))
        await maker.make_all(keeper, opens_run=opens_run and keeper.next == 0)
    if opens_run:
        keeper.worked.handled += sum(not plan.sections[place].index for place in plan.body)
    return keeper.worked


async def close_shard(steps: StepRunner, batch: Batch) -> None:
    manifest = await steps.manifest(batch.attempt)
    await write_in_thread(lambda: ShardedRegister(steps.store, manifest).close(batch.shard))


async def _in_its_shard(steps: StepRunner, batch: Batch) -> tuple[Batch, bool]:
    """The batch on its shard's own plan, and whether it is the first, in which unrepeated sections count."""
    plans = [shard.plan for shard in (await steps.sharded_plan(batch.attempt)).shards]
    attempt = replace(batch.attempt, plan=plans[batch.shard] or "")
    return replace(batch, attempt=attempt), batch.start == 0 and not any(plans[: batch.shard])


@dataclass(frozen=True)
class _Pdf:
    """A finished PDF that is not yet stored."""

    content: bytes
    pages: int
    warnings: list[str]


def make_pdf(
    at_hand: dict[str, bytes],
    context: AttemptContext,
    document: int,
    printed: dict[int, PrintedSection],
    overlays: list[tuple[str, list[int]]],
) -> _Pdf:
    with blaming_tmpdir():
        # A child's TMPDIR is its own, and a folder for each item would take a twentieth of a letter's time.
        target = Path(tempfile.gettempdir(), "item.pdf")
        try:
            pages, warnings = write_document(context, document, printed, overlays, target, at_hand)
            return _Pdf(target.read_bytes(), pages, warnings)
        finally:
            target.unlink(missing_ok=True)


_Made = tuple[_Pdf | ItemFault, Tally]


class _Keeper:
    """Stores a batch's items in order, and then delivers them. Blocking."""

    def __init__(self, steps: StepRunner, batch: Batch, plan: Plan, destination: Destination | None) -> None:
        self._store = steps.store
        self._items = ItemStore(steps.store, batch.attempt.export_id, batch.attempt.number)
        self._batch = batch
        self._plan = plan
        self._destination = destination
        # The first document that is not finished.
        self.next = batch.start
        self.worked = Worked()

    def take_over(self) -> None:
        shard = self._batch.shard
        while self.next < self._batch.stop:
            if group := self._items.group(shard, self.next, finished=True):
                self._count(group)
            elif self._destination and (group := self._items.group(shard, self.next, finished=False)):
                files = [item.file for item in group.items if item.file]
                self._deliver(
                    group, [(file.name, b"".join(read_item_file(self._store, file))) for file in files]
                )
            else:
                return

    def keep(self, made: list[_Made]) -> None:
        pack, packed, items, files, tally = self._items.new_pack(), bytearray(), [], [], Tally()
        for document, (outcome, sections) in zip(self._plan.documents[self.next :], made, strict=False):
            facts = planned_facts(self._plan, document.index)
            if isinstance(outcome, ItemFault):
                items.append(msgspec.structs.replace(facts, state="failed", reason=outcome.reason))
            else:
                file = _append(document.filename, outcome, pack, packed)
                items.append(
                    ItemFacts(facts.index, facts.key, facts.title, "done", None, outcome.warnings, file)
                )
                files.append((file.name, outcome.content))
            tally.add(sections)
        if packed:
            self._store.put(pack, bytes(packed))
        group = Group(items, tally)
        # Before delivering, so that a try that was thought dead delivers no PDF but the listed one.
        if not self._items.claim(self._batch.shard, self.next, group, finished=self._destination is None):
            self._store.delete([pack])
            raise Unavailable("another try has finished some of the same items")
        self._deliver(group, files)

    def _deliver(self, group: Group, files: list[tuple[str, bytes]]) -> None:
        if self._destination:
            self._destination.put(files)
            self._items.finish(self._batch.shard, self.next, group)
        self._count(group)

    def _count(self, group: Group) -> None:
        self.next += len(group.items)
        self.worked.add(group.sections)
        for item in group.items:
            self.worked.handled += len(self._plan.item_sections[item.index])
            if item.state == "failed" and item.index not in self._plan.failed:
                self.worked.failed.append(item.index)


def _append(name: str, pdf: _Pdf, pack: str, packed: bytearray) -> ItemFile:
    size, crc, now, header = len(pdf.content), zlib.crc32(pdf.content), int(time.time()), len(packed)
    packed += member_header(name, size, crc, now)
    start = len(packed)
    packed += pdf.content
    return ItemFile(
        name, pdf.pages, size, hashlib.sha256(pdf.content).hexdigest(), pack, header, start, crc, now
    )


class _Maker:
    """Makes the PDFs of some of a shard's documents, one after another."""

    def __init__(
        self, steps: StepRunner, engine: Engine, context: AttemptContext, plan: Plan, documents: range
    ) -> None:
        self._steps = steps
        self._engine = engine
        self._context = context
        self._plan = plan
        self._at_hand = AtHand()
        self._printer = Printer(steps, engine, context, plan, self._at_hand)
        self._common: dict[int, PrintedSection] = {}
        self._own = {number: self._own_body(plan.documents[number].index) for number in documents}
        self._waiting = [place for own in self._own.values() for place in own]

    async def make_all(self, keeper: _Keeper, *, opens_run: bool) -> None:
        """Hands each PDF to `keeper` soon after it is finished, however long the next one takes."""
        common = await self._print_common()
        made: list[_Made] = []
        size, failures, due = 0, 0, 0.0
        for number in self._own:
            making = asyncio.create_task(self._make(number, first=opens_run and number == 0))
            try:
                if made and (
                    size > _GROUP_BYTES
                    or not (await asyncio.wait([making], timeout=due - time.monotonic()))[0]
                ):
                    await write_in_thread(keeper.keep, made)
                    made, size = [], 0
                outcome, tally = await making
            finally:
                if not making.done():
                    making.cancel()
                    await asyncio.wait([making])
            if opens_run and number == 0:
                tally.add(common)
            due = due if made else time.monotonic() + _GROUP_SECONDS
            made.append((outcome, tally))
            size += len(outcome.content) if isinstance(outcome, _Pdf) else 0
            if (failures := failures + isinstance(outcome, ItemFault)) > self._plan.max_failed_items:
                break
        await write_in_thread(keeper.keep, made)

    async def _print_common(self) -> Tally:
        """A fault in an unrepeated section is no item's own, so it is raised."""
        if places := [place for place in self._plan.body if not self._plan.sections[place].index]:
            # The first batch prints them, and the others find them in the cache.
            async with self._steps.one_at_a_time(f"{self._context.export_id}/common"):
                self._common = await self._printer.print_sections(places)
        return self._printer.tally(self._common)

    async def _make(self, number: int, *, first: bool) -> _Made:
        del self._waiting[: len(self._own[number])]
        self._at_hand.next_item()
        if reason := self._plan.failed.get(self._plan.documents[number].index):
            return ItemFault(reason), Tally()
        work = partial(self._assemble, number, first=first)
        outcome = await unless_faulty(self._steps, self._engine, self._context.export_id, work)
        return (outcome, Tally()) if isinstance(outcome, ItemFault) else outcome

    async def _assemble(self, number: int, *, first: bool) -> tuple[_Pdf, Tally]:
        own = await self._printer.print_sections(self._own[number], self._waiting)
        printed = self._common | own
        assembler = DocumentAssembler(
            self._steps, self._engine, self._context, self._plan, number, printed, self._at_hand
        )
        await assembler.print_contents()
        tally = self._printer.tally(own)
        tally.add(assembler.contents_tally(first=first))
        pdf, warnings = await assembler.merge(partial(make_pdf, self._at_hand.payloads))
        return replace(pdf, warnings=list(dict.fromkeys(warnings + pdf.warnings))), tally

    def _own_body(self, index: int) -> list[int]:
        places = [] if index in self._plan.failed else self._plan.item_sections[index]
        return [place for place in places if not self._plan.sections[place].contents]
