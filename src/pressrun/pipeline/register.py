"""Reads back what has become of an attempt's items, from its plan and the facts that were stored since."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from pressrun.errors import InvalidInput
from pressrun.pipeline.context import load_plan, load_sharded_plan
from pressrun.reports.claims import item_with_key, part_with_key
from pressrun.reports.plan import Plan
from pressrun.store import keys
from pressrun.store.archives import file_in_zip
from pressrun.store.base import Store
from pressrun.store.checksums import damaged
from pressrun.store.formats import Manifest, Record
from pressrun.store.inputs import Inputs
from pressrun.store.items import ItemFacts, ItemStore

FAILED_LIST = "failed"
_WARNINGS_LIST = "warnings"


def planned_facts(plan: Plan, index: int) -> ItemFacts:
    title, reason = plan.sections[plan.item_sections[index][0]].title, plan.failed.get(index)
    return ItemFacts(index, plan.keys.get(index), title, "failed" if reason else "pending", reason)


def own_warnings(plan: Plan, index: int, warnings: Iterable[str]) -> list[str]:
    """Of a whole document's warnings, those that name one of the item's sections."""
    labels = [plan.sections[place].label for place in plan.item_sections[index]]
    return [warning for warning in warnings if any(label in warning for label in labels)]


class ShardedRegister:
    """The items of a mass run, a shard at a time. Blocking."""

    def __init__(self, store: Store, manifest: Manifest, record: Record | None = None) -> None:
        self._store = store
        self._manifest = manifest
        self.attempt = manifest.attempt
        self._done = record is not None and record.state == "done"
        self._items = ItemStore(store, manifest.id, manifest.attempt)
        self.plan = load_sharded_plan(store, manifest.id, manifest.summary.plan)

    def after(self, index: int = 0, state: str | None = None) -> Iterator[ItemFacts]:
        if self._done and state in ("failed", "pending"):
            items: Iterable[ItemFacts] = self._gathered(self.attempt, FAILED_LIST)
        else:
            shards = range(self.plan.shard_of(index + 1), len(self.plan.shards))
            items = (item for shard in shards for item in self.shard(shard))
        return (item for item in items if item.index > index and state in (None, item.state))

    def get(self, index: int) -> ItemFacts | None:
        shard = self.plan.shard_of(index)
        items = self.shard(shard) if 0 <= shard < len(self.plan.shards) else []
        return next((item for item in items if item.index == index), None)

    def find(self, key: str) -> ItemFacts | None:
        if self.plan.key_index is None:
            return None
        inputs, part = Inputs(self._store, self._manifest.id), part_with_key(key, self.plan.key_fences)
        index = item_with_key(key, inputs.load_part(self.plan.key_index, *part))
        return self.get(index) if index else None

    def with_file(self, item: ItemFacts) -> ItemFacts:
        return item

    def shard(self, number: int) -> list[ItemFacts]:
        shard = self.plan.shards[number]
        if shard.plan and (closed := self._items.load_list(str(number))) is not None:
            return closed
        earlier = self._gathered(shard.kept, str(number)) if shard.kept else []
        kept = [item for item in earlier if item.state == "done"]
        if shard.plan is None:
            return kept
        plan = load_plan(self._store, self._manifest.id, shard.plan)
        planned = [planned_facts(plan, index) for index in plan.item_sections]
        latest = {item.index: item for item in (*kept, *planned, *self._items.finished(number))}
        return [latest[index] for index in sorted(latest)]

    def close(self, number: int) -> None:
        """Gathers the facts of a shard that is finished, so that one read gives them all."""
        items = self.shard(number)
        if any(item.state == "pending" for item in items):
            raise damaged(keys.items(self._manifest.id, self._manifest.attempt))
        self._items.save_list(str(number), items)

    def _gathered(self, attempt: int, name: str) -> list[ItemFacts]:
        items = ItemStore(self._store, self._manifest.id, attempt).load_list(name)
        if items is None:
            raise damaged(keys.items(self._manifest.id, attempt))
        return items


class WholeRegister:
    """The items of an export with one plan. Those that do not fail are done when the export is. Blocking."""

    def __init__(self, store: Store, manifest: Manifest, record: Record | None = None) -> None:
        self._store = store
        self._record = record
        self._result = record.result if record else None
        self.plan = load_plan(store, manifest.id, manifest.summary.plan)
        if len(self.plan.lists) != 1:
            raise InvalidInput("items need a report that repeats over exactly one list")
        items = ItemStore(store, manifest.id, manifest.attempt)
        self._failed = {item.index: item for item in items.finished(0)}
        self._items = items
        warned = items.load_list(_WARNINGS_LIST)
        self._warnings = None if warned is None else {item.index: item.warnings for item in warned}

    def after(self, index: int = 0, state: str | None = None) -> Iterator[ItemFacts]:
        items = (self._facts(each) for each in self.plan.item_sections if each > index)
        return (item for item in items if state in (None, item.state))

    def get(self, index: int) -> ItemFacts | None:
        return self._facts(index) if index in self.plan.item_sections else None

    def find(self, key: str) -> ItemFacts | None:
        return next((self._facts(index) for index, own in self.plan.keys.items() if own == key), None)

    def with_file(self, item: ItemFacts) -> ItemFacts:
        """Apart, because it reads the PDF."""
        if not (self._result and self.plan.split):
            return item
        name = next(each.filename for each in self.plan.documents if each.index == item.index)
        return replace(item, file=file_in_zip(self._store, self._result, name))

    def keep_warnings(self, warnings: Iterable[str]) -> None:
        """For an export with more than its record holds, so that each item still has its own."""
        by_item: defaultdict[int, list[str]] = defaultdict(list)
        for warning in warnings:
            for index in {int(number) for number in re.findall(r" \(item ([0-9]{1,9})\)", warning)}:
                by_item[index] += own_warnings(self.plan, index, [warning]) if self.get(index) else []
        warned = [
            replace(planned_facts(self.plan, index), warnings=own) for index, own in by_item.items() if own
        ]
        self._items.save_list(_WARNINGS_LIST, warned)

    def _facts(self, index: int) -> ItemFacts:
        item, record = self._failed.get(index) or planned_facts(self.plan, index), self._record
        if item.state == "failed" or record is None:
            return item
        if self._result and self._warnings is not None:
            return replace(item, state="done", warnings=self._warnings.get(index, []))
        if self._result:
            return replace(item, state="done", warnings=own_warnings(self.plan, index, record.warnings))
        # Where items do not fail one by one, the export's reason names the section that ended it.
        if record.state == "failed" and own_warnings(self.plan, index, [record.reason or ""]):
            return replace(item, state="failed", reason=record.reason)
        return item


Register = ShardedRegister | WholeRegister


def open_register(store: Store, manifest: Manifest, record: Record | None = None) -> Register:
    return (ShardedRegister if manifest.summary.sharded else WholeRegister)(store, manifest, record)
