"""Gets drafts printed for one attempt: from the cache where it can, from the engine where it must."""

import asyncio
from collections.abc import Sequence

import msgspec

from pressrun import metrics
from pressrun.concurrency import map_bounded, write_in_thread
from pressrun.document.examine import examine, examine_bound
from pressrun.engines.base import Engine
from pressrun.errors import Crashed, ReportError
from pressrun.reports.layout import Printed
from pressrun.steps.drafts import Draft, draft_sections
from pressrun.steps.site import Site
from pressrun.steps.workshop import Workshop
from pressrun.store.cache import Entry

_LOOKUPS_AT_ONCE = 4


class _Facts(msgspec.Struct, frozen=True):
    sizes: list[tuple[float, float]]
    anchors: dict[str, int]
    missing_characters: str


class Printer:
    def __init__(self, workshop: Workshop, engine: Engine, site: Site) -> None:
        self._workshop = workshop
        self._engine = engine
        self._site = site
        self._cache = site.cache()
        # The keys of what this attempt printed, in this try or an earlier one, with what each was for.
        self.made: set[tuple[str, str]] = set()

    async def print_sections(self, places: Sequence[int]) -> dict[int, Printed]:
        printed: list[Printed] = []
        while remaining := places[len(printed) :]:
            version = await self._engine.version()
            label = f"section {remaining[0] + 1}"
            drafts = await self._workshop.render(label, draft_sections, self._site, version, remaining)
            printed += await self.print(drafts)
        return dict(zip(places, printed, strict=True))

    async def print(self, drafts: Sequence[Draft]) -> list[Printed]:
        """One at a time, so that the workflow's window bounds the conversions in flight."""
        found = await map_bounded(self._look_up, drafts, _LOOKUPS_AT_ONCE)
        known = {draft.key: facts for draft, facts in zip(drafts, found, strict=True) if facts}
        if missing := [draft.key for draft in drafts if draft.key not in known]:
            await write_in_thread(self._cache.will_write, missing)
        for draft in drafts:
            if draft.key not in known:
                known[draft.key] = await self._print(draft)
        return [_described(draft, known[draft.key]) for draft in drafts]

    async def _look_up(self, draft: Draft) -> _Facts | None:
        entry = await asyncio.to_thread(self._cache.reusable, draft.key)
        facts = self._reusable_facts(entry) if entry else None
        metrics.count_lookup("section", hit=facts is not None)
        if entry and entry.maker == self._cache.maker(draft.purpose):
            self.made.add((draft.key, draft.purpose))
        return facts

    def _reusable_facts(self, entry: Entry) -> _Facts | None:
        facts = msgspec.msgpack.decode(entry.facts, type=_Facts)
        # The missing font may have been installed since.
        return facts if not facts.missing_characters or self._cache.made_here(entry) else None

    async def _print(self, draft: Draft) -> _Facts:
        pool = self._workshop.pool
        try:
            if draft.bound:
                name, pdf = draft.bound
                examined = await pool.call(
                    examine_bound, pdf, name, memory=self._workshop.settings.max_memory
                )
            else:
                with metrics.ENGINE_SECONDS.labels(self._engine.name).time():
                    pdf = await self._engine.print(draft.marked.page, self._site.export_id)
                examined = await pool.call(examine, pdf)
        except (ReportError, Crashed) as error:
            raise type(error)(f"{draft.label}: {error}") from None
        facts = _Facts(examined.sizes, examined.anchors, examined.missing_characters)
        encoded = msgspec.msgpack.encode(facts)
        await write_in_thread(self._cache.write, draft.key, examined.payload, encoded, draft.purpose)
        self.made.add((draft.key, draft.purpose))
        return facts


def _described(draft: Draft, facts: _Facts) -> Printed:
    warnings = list(draft.marked.warnings)
    if facts.missing_characters:
        named = " ".join(f"{c} (U+{ord(c):04X})" for c in facts.missing_characters[:8] if c != "\ufffd")
        warnings.append(f"no font has {named or 'some of its characters'}, so empty boxes were printed")
    # A heading that is not displayed has no destination.
    headings = [(h, facts.anchors[h.anchor]) for h in draft.marked.headings if h.anchor in facts.anchors]
    return Printed(draft.key, facts.sizes, headings, [f"{draft.label}: {warning}" for warning in warnings])
