"""How a child process finds an attempt's inputs, and keeps them between calls."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from pressrun.limits import Limits
from pressrun.reports.assets import Assets
from pressrun.reports.data.json_text import decode_json
from pressrun.reports.plan import Plan, ShardedPlan, Span
from pressrun.reports.renderer import Renderer
from pressrun.reports.snapshot import Snapshot
from pressrun.reports.templates.rendering import Templates
from pressrun.store.base import Store
from pressrun.store.cache import Cache
from pressrun.store.inputs import Inputs
from pressrun.store.opening import open_store

store_at = cache(open_store)

_READ_AHEAD_BYTES = 512 * 1024
_MOST_REPORTS_KEPT = 4
_reports: dict[tuple[str, Limits], tuple[Snapshot, Templates]] = {}


@dataclass(frozen=True)
class AttemptContext:
    """All that a step needs to know of the attempt that it works for."""

    store: str
    export_id: str
    attempt: int
    plan: str
    reuse: bool
    cache_retention: float
    limits: Limits
    tenant: str | None = None

    def cache(self) -> Cache:
        store = store_at(self.store)
        return Cache(
            store,
            self.export_id,
            self.attempt,
            shared=self.reuse,
            retention=self.cache_retention,
            tenant=self.tenant,
        )


class LoadedInputs:
    """An attempt's inputs, loaded."""

    def __init__(self, context: AttemptContext) -> None:
        self._inputs = Inputs(store_at(context.store), context.export_id)
        self.plan = Plan.decode(self._inputs.load(context.plan))
        self._snapshot, templates = self._report(context.limits)
        self._templates = templates.with_params(decode_json(self.plan.params))
        self.definition = self._snapshot.definition
        self._items_start, self._items = 0, b""

    @cached_property
    def renderer(self) -> Renderer:
        assets = Assets(self._snapshot, self.plan.files, self._inputs.load)
        shared = self._inputs.load(self.plan.shared)
        return Renderer(self.plan, self.definition, self._templates, assets, shared, self.read_items)

    def _report(self, limits: Limits) -> tuple[Snapshot, Templates]:
        """Exports of one report share its compiled templates."""
        key = self.plan.snapshot, limits
        if key not in _reports:
            if len(_reports) == _MOST_REPORTS_KEPT:
                del _reports[next(iter(_reports))]
            snapshot = Snapshot.decode(self._inputs.load(self.plan.snapshot))
            _reports[key] = snapshot, Templates(snapshot, limits)
        return _reports[key]

    def read_items(self, span: Span) -> bytes:
        start, stop = span
        if stop - start > _READ_AHEAD_BYTES:
            return self._inputs.load_part(self.plan.items, start, stop)
        if not self._items_start <= start <= stop <= self._items_start + len(self._items):
            self._items = self._inputs.load_part(self.plan.items, start, start + _READ_AHEAD_BYTES)
            self._items_start = start
        return self._items[start - self._items_start : stop - self._items_start]


load_inputs = lru_cache(maxsize=4)(LoadedInputs)


@lru_cache(maxsize=12)
def load_plan(store: Store, export_id: str, name: str) -> Plan:
    return Plan.decode(Inputs(store, export_id).load(name))


@lru_cache(maxsize=12)
def load_sharded_plan(store: Store, export_id: str, name: str) -> ShardedPlan:
    return ShardedPlan.decode(Inputs(store, export_id).load(name))
