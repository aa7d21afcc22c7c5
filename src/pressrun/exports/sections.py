"""An attempt's sections in the order of its `rendering` events, without holding its plan."""

import asyncio
from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import accumulate

from pressrun.pipeline.context import load_plan
from pressrun.pipeline.register import ShardedRegister
from pressrun.progress import Progress
from pressrun.reports.plan import Plan
from pressrun.store.base import Store
from pressrun.store.formats import Manifest
from pressrun.store.inputs import Inputs

# A section's title, and whether its item has failed.
Finished = tuple[str, bool]


class WholeSections:
    """Those of an export with one plan, as they finish."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        plan = Plan.decode(Inputs(store, manifest.id).load(manifest.summary.plan))
        # Where items fail one by one, a section waits for the rest of its item, which may yet fail it.
        self._body = [(s.title, s.index if plan.by_item else 0) for s in plan.sections if not s.contents]
        self._contents = [(section.title, False) for section in plan.sections if section.contents]
        self._lacking = Counter(item for _, item in self._body if item)
        self._waiting: defaultdict[int, list[str]] = defaultdict(list)
        self._failed = set(plan.failed)
        self._runs = 0
        self._finished: list[Finished] = []

    def advance(self, progress: Progress) -> int:
        """Returns how many there are by now."""
        self._failed.update(progress.failed)
        for start in progress.runs[self._runs :]:
            self._runs += 1
            for title, item in self._body[start : start + progress.run_length]:
                self._waiting[item].append(title)
                self._lacking[item] -= 1
                if self._lacking[item] <= 0:
                    self._finished += [(each, item in self._failed) for each in self._waiting.pop(item)]
        if progress.contents_printed:
            self._finished += self._contents
            self._contents = []
        return len(self._finished)

    async def read(self, start: int, stop: int) -> list[Finished]:
        return self._finished[start:stop]


class ShardedSections:
    """Those of a mass run, in the order of its items. Each read loads only the shard that it needs."""

    def __init__(self, store: Store, manifest: Manifest) -> None:
        self._store = store
        self._manifest = manifest
        self._register = ShardedRegister(store, manifest)
        self._plan = plan = self._register.plan
        # Where each shard's sections begin, and then the contents.
        self._starts = list(
            accumulate((shard.sections for shard in plan.shards), initial=len(plan.common_body))
        )
        self._any_failed = False

    def advance(self, progress: Progress) -> int:
        self._any_failed |= progress.failed_items > 0
        return self._manifest.summary.sections if progress.contents_printed else progress.in_order

    async def read(self, start: int, stop: int) -> list[Finished]:
        """At least one of them."""
        shard = bisect_right(self._starts, start) - 1
        if 0 <= shard < len(self._plan.shards):
            sections = await asyncio.to_thread(self._of_shard, shard)
        else:
            sections = [
                (each, False)
                for each in (self._plan.common_body if shard < 0 else self._plan.common_contents)
            ]
        first = self._starts[shard] if shard >= 0 else 0
        return sections[start - first : stop - first]

    def _of_shard(self, number: int) -> list[Finished]:
        plan = load_plan(self._store, self._manifest.id, self._plan.shards[number].plan or "")
        items = self._register.shard(number) if self._any_failed else []
        failed = {item.index for item in items if item.state == "failed"}
        return [
            (plan.sections[place].title, index in failed)
            for index, places in plan.item_sections.items()
            for place in places
        ]


Sections = WholeSections | ShardedSections


def open_sections(store: Store, manifest: Manifest) -> Sections:
    """Blocking."""
    return (ShardedSections if manifest.summary.sharded else WholeSections)(store, manifest)
