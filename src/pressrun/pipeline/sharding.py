"""Lays planned items out as one plan or, in a mass run, as shards that no process needs all of."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby

import msgspec

from pressrun.batches import Failures, ItemTerms
from pressrun.pipeline.register import ShardedRegister
from pressrun.reports.data.elements import Element
from pressrun.reports.plan import Plan, Shard, ShardedPlan, Span
from pressrun.reports.planning import PlannedItem, Planner
from pressrun.store.formats import PlanSummary

EARLY_ITEMS = 300

Lists = Mapping[str, Iterable[Element]]


@dataclass
class _Count:
    """Adds up the items of one plan, or of one shard after another."""

    items: int = 0
    sections: int = 0
    charts: int = 0
    early_until: int = 0
    failed: Failures = field(default_factory=Failures)

    def add(self, items: list[PlannedItem]) -> None:
        if early := items[: max(EARLY_ITEMS - self.items, 0)]:
            self.early_until = early[-1].number
        self.failed += Failures.of([item.number for item in items if item.fault], self.early_until)
        self.items += len(items)
        self.sections += sum(len(item.sections) for item in items)
        self.charts += sum(len(section.charts) for item in items for section in item.sections)

    def terms(self, planner: Planner) -> ItemTerms:
        return ItemTerms(
            self.items, planner.shape.max_failed_items, EARLY_ITEMS, self.early_until, self.failed
        )


def plan_whole(planner: Planner, lists: Lists, warnings: list[str]) -> PlanSummary:
    plan, items = _plan(planner, lists, warnings, in_memory=not planner.shape.streamed)
    count = _Count()
    count.add(items)
    return PlanSummary(
        plan=planner.staging.add(msgspec.json.encode(plan)),
        data="",
        title=plan.title,
        filename=plan.filename,
        sections=len(plan.sections),
        contents=len(plan.contents),
        charts=len(plan.charts),
        documents=len(plan.documents),
        items=count.terms(planner) if plan.by_item else None,
    )


def plan_in_shards(
    planner: Planner, lists: Lists, warnings: list[str], shard_items: int, mends: ShardedRegister | None
) -> PlanSummary:
    """With `mends`, the elements are only those that failed in it, and its other items are kept."""
    [(path, elements)], staging, count = lists.items(), planner.staging, _Count()
    shard_items = mends.plan.shard_items if mends else shard_items
    shards, kept_items = _keep_finished(planner, mends) if mends else ([], 0)
    to_make = [0] * len(shards)
    for number, own in groupby(elements, lambda element: (element.number - 1) // shard_items):
        plan, items = _plan(planner, {path: own}, [], in_memory=False)
        if number == len(shards):
            shards.append(Shard(None, 0))
            to_make.append(0)
        if items:
            count.add(items)
            name = staging.add_file(staging.write([msgspec.json.encode(plan)]))
            shards[number] = Shard(name, sum(len(item.sections) for item in items), shards[number].kept)
            to_make[number] = len(items)

    common = planner.common if count.items else []
    fences = planner.claims.write_key_index(key_index := staging.new_path())
    sharded = ShardedPlan(
        shard_items=shard_items,
        shards=shards,
        snapshot=planner.snapshot,
        files=planner.files,
        warnings=warnings,
        common_body=[section.title for section in common if not section.contents],
        common_contents=[section.title for section in common if section.contents],
        key_index=staging.add_file(key_index) if planner.keyed else None,
        key_fences=fences if planner.keyed else [],
    )
    terms = replace(count.terms(planner), shards=to_make)
    if mends:
        # These items failed before, so it says nothing new of the report if they all fail again.
        terms = replace(
            terms, count=count.items + kept_items, early_until=0, failed=replace(terms.failed, early=0)
        )
    return PlanSummary(
        plan=staging.add(msgspec.json.encode(sharded)),
        data="",
        title=planner.title,
        filename=planner.filename,
        sections=count.sections + len(common),
        contents=len(sharded.common_contents),
        charts=count.charts + sum(len(section.charts) for section in common),
        documents=count.items,
        items=terms,
    )


def _plan(
    planner: Planner, lists: Lists, warnings: list[str], *, in_memory: bool
) -> tuple[Plan, list[PlannedItem]]:
    staging = planner.staging
    items: list[PlannedItem] = []
    spans: dict[str, Span] = {}
    spilled = None if in_memory else staging.new_path()
    with spilled.open("w+b") if spilled else io.BytesIO() as packed:
        for path, elements in lists.items():
            own, spans[path] = planner.pack(path, elements, packed)
            items += own
        packed.seek(0)
        name = staging.add_file(spilled) if spilled else staging.add(packed.read())
    return planner.plan(items, spans, name, warnings), items


def _keep_finished(planner: Planner, mends: ShardedRegister) -> tuple[list[Shard], int]:
    """Its shards with nothing to make, and how many items they keep. Those keep their keys and names."""
    kept = 0
    for number in range(len(mends.plan.shards)):
        done = [item for item in mends.shard(number) if item.state == "done"]
        kept += len(done)
        keys = {item.key: item.index for item in done if item.key is not None}
        planner.claims.keep(keys, (item.file.name for item in done if item.file))
    return [Shard(None, 0, mends.attempt if shard.plan else shard.kept) for shard in mends.plan.shards], kept
