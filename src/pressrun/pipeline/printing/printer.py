"""Gets each section's PDF, from the cache where it can be, from the engine where it must."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import takewhile

import msgspec

from pressrun import metrics
from pressrun.concurrency import map_bounded, write_in_thread
from pressrun.document.examine import examine, examine_bound
from pressrun.engines.base import Engine
from pressrun.errors import Crashed, ReportError, TooLarge, Unsliceable
from pressrun.pipeline.context import AttemptContext
from pressrun.pipeline.printing.print_facts import PrintFacts, facts_of
from pressrun.pipeline.printing.recent import RecentPrints
from pressrun.pipeline.printing.render import RenderedSection, render_sections
from pressrun.pipeline.printing.sharing import SharedPrints, Sharer
from pressrun.pipeline.printing.slice_cache import SliceCache
from pressrun.pipeline.printing.slices import print_in_slices
from pressrun.pipeline.printing.work import PrintWork
from pressrun.pipeline.steps import StepRunner, StepTooSlow, WorkCrashed
from pressrun.progress import Tally
from pressrun.reports.pages.layout import PrintedSection
from pressrun.reports.plan import Plan
from pressrun.reports.slicing.reading import ROWS_PER_SLICE, is_long
from pressrun.store.cache import Entry

_LOOKUPS_AT_ONCE = 4


class Printer:
    """Gets rendered sections printed for one attempt."""

    def __init__(
        self,
        steps: StepRunner,
        engine: Engine,
        context: AttemptContext,
        plan: Plan,
        concurrency: int = 1,
        recent: RecentPrints | None = None,
    ) -> None:
        self._steps = steps
        self._engine = engine
        self._context = context
        self._plan = plan
        self._concurrency = concurrency
        self._recent = recent
        self._work = PrintWork(steps, engine, context.export_id, concurrency)
        self._shared = SharedPrints(self._work, engine.most_sharing)
        self._cache = context.cache()
        # The keys of what this attempt printed, in this try or an earlier one, with what each was for.
        self._made: set[tuple[str, str]] = set()
        # Sections that have been rendered, by place, and what the cache has of them.
        self._ready: dict[int, RenderedSection] = {}
        self._known: dict[str, PrintFacts] = {}
        self._looks_ahead = True

    def for_item(self, steps: StepRunner) -> "Printer":
        """One for an item that is finished beside others. They have one window, and share prints."""
        printer = Printer(steps, self._engine, self._context, self._plan, self._concurrency, self._recent)
        printer._work, printer._shared = self._work, self._shared
        return printer

    async def print_sections(
        self, positions: Sequence[int], ahead: Callable[[], Sequence[int]] = tuple
    ) -> dict[int, PrintedSection]:
        """`ahead` gives the sections that come next. They are rendered now where that saves a call."""

        async def print_one(position: int) -> PrintedSection:
            section = await self._obtain(self._ready.pop(position), self._known)
            self._plan.judge(section.warnings, position)
            return section

        printed: dict[int, PrintedSection] = {}
        while waiting := positions[len(printed) :]:
            if waiting[0] not in self._ready:
                await self._get_ready(waiting, ahead() if self._looks_ahead else ())
            ready = list(takewhile(self._ready.__contains__, waiting))
            printed.update(zip(ready, await map_bounded(print_one, ready, self._concurrency), strict=True))
        return printed

    async def print(self, sections: Sequence[RenderedSection]) -> list[PrintedSection]:
        known = await self._look_up_all(sections)
        return [await self._obtain(section, known) for section in sections]

    async def print_sheets(self, sheets: Sequence[RenderedSection]) -> list[PrintedSection]:
        """Prints the overlay. Sheets that fit in memory do not go through the cache."""
        if self._recent is None:
            return await self.print(sheets)
        self._expect(sheet for sheet in sheets if not self._recent.sheet(sheet.key))
        # The items that are finished beside this one tell of their sheets now.
        await asyncio.sleep(0)
        printed = []
        for sheet in sheets:
            async with self._recent.printing[sheet.key]:
                facts = self._recent.sheet(sheet.key)
                if facts is None and self._recent.has_room:
                    payload, facts = await self._print_and_examine(sheet)
                    self._recent.add_sheet(sheet.key, payload, facts)
            printed += [_described(sheet, facts)] if facts else await self.print([sheet])
        return printed

    def tally(self, printed: Mapping[int, PrintedSection]) -> Tally:
        made = sum((section.key, str(place)) in self._made for place, section in printed.items())
        return Tally(made, len(printed) - made)

    async def _get_ready(self, places: Sequence[int], ahead: Sequence[int]) -> None:
        sections = await self._render(places, ahead)
        self._known = await self._look_up_all(sections)
        self._ready = {section.place: section for section in sections}

    async def _look_up_all(self, sections: Sequence[RenderedSection]) -> dict[str, PrintFacts]:
        found = await map_bounded(self._look_up, sections, _LOOKUPS_AT_ONCE)
        known = {section.key: facts for section, facts in zip(sections, found, strict=True) if facts}
        used = [section.key for section in sections]
        missing = [key for key in used if key not in known]
        notices = partial(self._cache.will_use, used), partial(self._cache.will_write, missing)
        await map_bounded(write_in_thread, notices, len(notices))
        self._expect(section for section in sections if section.key not in known)
        return known

    def _expect(self, sections: Iterable[RenderedSection]) -> None:
        self._shared.expect(_sharer(section) for section in sections if section.shared_pages)

    async def _obtain(self, section: RenderedSection, known: dict[str, PrintFacts]) -> PrintedSection:
        if section.key not in known:
            known[section.key] = await self._print(section)
        return _described(section, known[section.key])

    async def _render(self, places: Sequence[int], ahead: Sequence[int] = ()) -> list[RenderedSection]:
        label, version = self._plan.sections[places[0]].label, await self._engine.version()
        try:
            return await self._steps.render(label, render_sections, self._context, version, places, ahead)
        except (WorkCrashed, StepTooSlow):
            if len(places) == 1 and not ahead:
                raise
        # Any of the sections may have caused it, so the first is rendered by itself to find out.
        self._looks_ahead = False
        return await self._render(places[:1])

    async def _look_up(self, section: RenderedSection) -> PrintFacts | None:
        entry = await asyncio.to_thread(self._cache.reusable, section.key)
        facts = self._reusable_facts(entry) if entry else None
        metrics.count_lookup("section", hit=facts is not None)
        if entry and entry.maker == self._cache.maker(section.purpose):
            self._made.add((section.key, section.purpose))
        return facts

    def _reusable_facts(self, entry: Entry) -> PrintFacts | None:
        facts = msgspec.msgpack.decode(entry.facts, type=PrintFacts)
        return facts if facts.reusable or self._cache.made_here(entry) else None

    async def _print(self, section: RenderedSection) -> PrintFacts:
        payload, facts = await self._print_and_examine(section)
        encoded = msgspec.msgpack.encode(facts)
        await write_in_thread(self._cache.write, section.key, payload, encoded, section.purpose)
        self._made.add((section.key, section.purpose))
        if self._recent:
            self._recent.offer(section.key, payload)
        return facts

    async def _print_and_examine(self, section: RenderedSection) -> tuple[bytes, PrintFacts]:
        try:
            if section.bound:
                name, pdf = section.bound
                examined = await self._work.run(examine_bound, pdf, name, section.standards)
                return examined.payload, facts_of(examined)
            if section.shared_pages and (shared := await self._shared.take(_sharer(section))):
                return shared.payload, facts_of(shared)
            if is_long(section.prepared.page, ROWS_PER_SLICE):
                return await self._print_long(section)
            return await self._print_whole(section)
        except (ReportError, TooLarge) as error:
            raise ReportError.of(section.locate(error.fault)) from None
        except Crashed as error:
            raise WorkCrashed.during(section.purpose, section.locate(error.fault)) from None

    async def _print_long(self, section: RenderedSection) -> tuple[bytes, PrintFacts]:
        cache, page = SliceCache(self._cache, section.key), section.prepared.page
        try:
            examined, warnings = await print_in_slices(
                self._work, cache, page, section.standards, ROWS_PER_SLICE
            )
            return examined.payload, facts_of(examined, warnings)
        except Unsliceable as refusal:
            why = f"Its table was not printed in slices, which takes far less, because {refusal}"
        try:
            return await self._print_whole(section)
        except TooLarge as error:
            raise TooLarge(f"{error}. {why}") from None

    async def _print_whole(self, section: RenderedSection) -> tuple[bytes, PrintFacts]:
        page = section.prepared.page
        printout = await self._work.print(page)
        html = page.html if page.tagged else ""
        examined = await self._work.run(examine, printout.pdf, section.standards, html)
        return examined.payload, facts_of(examined, printout.warnings, printout.reusable)


def _sharer(section: RenderedSection) -> Sharer:
    return Sharer(section.key, section.prepared.page, section.shared_pages, section.standards)


def _described(section: RenderedSection, facts: PrintFacts) -> PrintedSection:
    return section.as_printed(facts.sizes, facts.anchors, facts.warnings)
