"""Finishes one document from its printed sections: its contents, its overlay, and the merge."""

from math import ceil

from pressrun.activities.printer import Printer
from pressrun.concurrency import map_bounded
from pressrun.engines.base import Engine
from pressrun.errors import ReportError
from pressrun.reports.layout import OverlayPage, Printed
from pressrun.reports.plan import Plan
from pressrun.steps.drafts import draft_contents, draft_overlay, plan_overlay
from pressrun.steps.merging import Bound, Gone, merge_document
from pressrun.steps.site import Site
from pressrun.steps.workshop import Workshop

_MOST_CONTENTS_ROUNDS = 6
_ENTRIES_PER_PAGE_GUESS = 40
_LONGEST_OVERLAY_CHUNK = 200
_SHORTEST_OVERLAY_CHUNK = 30


class Binder:
    def __init__(
        self,
        workshop: Workshop,
        engine: Engine,
        site: Site,
        plan: Plan,
        document: int,
        printed: dict[int, Printed],
    ) -> None:
        self._workshop = workshop
        self._engine = engine
        self._site = site
        self._plan = plan
        self._document = document
        self._places = plan.documents[document].sections
        self.contents = [place for place in self._places if plan.sections[place].contents]
        self.printer = Printer(workshop, engine, site)
        self.printed = printed

    async def print_contents(self) -> None:
        """Its length moves the pages that it lists, so it is printed again until that settles."""
        if not self.contents:
            return
        entries = sum(1 + len(printed.headings) for printed in self.printed.values())
        guess = Printed("", [(0, 0)] * max(ceil(entries / _ENTRIES_PER_PAGE_GUESS), 1))
        self.printed = dict.fromkeys(self.contents, guess) | self.printed
        version = await self._engine.version()
        for _ in range(_MOST_CONTENTS_ROUNDS):
            settled = True
            for place in self.contents:
                label = self._plan.sections[place].label
                arguments = self._site, version, self._document, place, self.printed
                [printed] = await self.printer.print(
                    [await self._workshop.render(label, draft_contents, *arguments)]
                )
                settled &= len(printed.sizes) == len(self.printed[place].sizes)
                self.printed[place] = printed
            if settled:
                return
        raise ReportError(
            f"{label}: its length keeps changing with its page numbers; give them a fixed width"
        )

    async def merge(self, key: str, concurrency: int) -> Bound:
        try:
            return await self._merge(key, concurrency)
        except Gone:
            # Only what is really gone is printed again.
            body = [place for place in self._places if place not in self.contents]
            self.printed |= await self.printer.print_sections(body)
            await self.print_contents()
            return await self._merge(key, concurrency)

    async def _merge(self, key: str, concurrency: int) -> Bound:
        sheets = await self._print_overlay(concurrency)
        overlays = [(printed.key, pages) for printed, pages in sheets]
        bound = await self._workshop.pool.call(
            merge_document, self._site, self._document, self.printed, overlays, key
        )
        everything = [*(self.printed[place] for place in self._places), *(printed for printed, _ in sheets)]
        return Bound(
            bound.result, [warning for printed in everything for warning in printed.warnings] + bound.warnings
        )

    async def _print_overlay(self, concurrency: int) -> list[tuple[Printed, list[int]]]:
        async def print_chunk(chunk: list[OverlayPage]) -> list[tuple[Printed, list[int]]]:
            version = await self._engine.version()
            drafts = await self._workshop.render(
                "the overlay", draft_overlay, self._site, version, chunk, total
            )
            sheets = await self.printer.print([draft for draft, _ in drafts])
            if any(
                len(sheet.sizes) != len(covered) for sheet, (_, covered) in zip(sheets, drafts, strict=True)
            ):
                raise ReportError(
                    "the overlay does not stay on its page: remove its @page rules and page breaks"
                )
            return [(sheet, covered) for sheet, (_, covered) in zip(sheets, drafts, strict=True)]

        pages, total = await self._workshop.pool.call(plan_overlay, self._site, self._document, self.printed)
        chunks = await map_bounded(print_chunk, _chunks(pages), concurrency)
        return [sheet for chunk in chunks for sheet in chunk]


def _chunks(pages: list[OverlayPage]) -> list[list[OverlayPage]]:
    """An even number, to keep two tabs busy. It depends on the pages alone, so that chunks can be reused."""
    count = 2 * ceil(len(pages) / (2 * _LONGEST_OVERLAY_CHUNK)) or 1
    length = max(ceil(len(pages) / count), _SHORTEST_OVERLAY_CHUNK)
    return [pages[start : start + length] for start in range(0, len(pages), length)]
