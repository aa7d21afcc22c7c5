"""The facts that the store keeps about an export. Add fields only with defaults: old files must open."""

from typing import Any, Literal, TypeVar

import msgspec

from pressrun.batches import ItemTerms
from pressrun.errors import Unavailable
from pressrun.progress import Progress, Result, Tally
from pressrun.store.checksums import from_json

VERSION = 1
# Of a manifest that an earlier Pressrun would misread: its items fail one by one, it is delivered,
# or it is a tenant's.
ITEMS_VERSION = 2


class Stored(msgspec.Struct, frozen=True, kw_only=True):
    """The base of every JSON object in the store, which says what format it has."""

    version: int = VERSION


class Request(msgspec.Struct, frozen=True, kw_only=True):
    """What was asked for. Every attempt of an export has the same."""

    report: str
    # Set where the report was given as a folder, not by name.
    folder: str | None
    data_name: str
    concurrency: int
    timeout: float
    retention: float
    reuse: bool
    split: bool
    reference: str | None
    # Tells a repeat of the request from another one with the same idempotency key.
    fingerprint: str
    created_at: float
    max_failed_items: int = 0
    source: dict[str, Any] | None = None
    deliver: str | None = None
    params: dict[str, str] | None = None
    # How errors refer to its stream of items.
    items_name: str | None = None
    metadata: dict[str, str] | None = None
    # Whose key started it, or else which schedule did.
    tenant: str | None = None
    schedule: str | None = None


class PlanSummary(msgspec.Struct, frozen=True, kw_only=True):
    """An attempt's plan in brief."""

    # Digests of stored inputs: the whole plan, and the data as it was sent.
    plan: str
    data: str
    title: str
    filename: str
    sections: int
    contents: int
    charts: int
    documents: int
    # Set where items fail one by one.
    items: ItemTerms | None = None
    # Digests of the items as they were sent, and of the elements that retries have put in their place.
    stream: str | None = None
    corrections: str | None = None
    # For each table that was sent: how errors refer to its file, and the file's digest.
    tables: dict[str, tuple[str, str]] = {}
    # The earlier attempt of a mass run whose finished items this one keeps, or 0.
    mends: int = 0
    # The digest of the report's snapshot.
    report: str | None = None

    @property
    def sharded(self) -> bool:
        """Whether this is a mass run, whose plan is a `ShardedPlan`."""
        return bool(self.items and self.items.shards)


class Manifest(Stored, frozen=True, kw_only=True):
    """Begins an attempt."""

    id: str
    attempt: int
    request: Request
    summary: PlanSummary = msgspec.field(name="outline")
    accepted_at: float
    # Which Temporal runs it. Several may share a store, and one knows nothing of another's workflows.
    cluster: str
    # Set only on what stands in for a manifest that cannot be read, and says so.
    damage: str | None = None
    # Whether its stage outputs have checksums. Not if the first release accepted it: during an upgrade,
    # that release's workers may still have to read them.
    checksummed: bool = False

    @property
    def deadline(self) -> float:
        return self.accepted_at + self.request.timeout

    def failed_stage(self, progress: Progress) -> str:
        if progress.stage != "queued":
            return progress.stage
        return "preparing" if self.summary.charts else "rendering"


class Record(Stored, frozen=True, kw_only=True):
    """Ends an attempt."""

    state: Literal["done", "failed", "cancelled"]
    ended_at: float
    expires_at: float
    progress: Progress
    charts: Tally = msgspec.field(default_factory=Tally)
    sections: Tally = msgspec.field(default_factory=Tally)
    warnings: list[str] = []
    result: Result | None = None
    reason: str | None = None
    stage: str | None = None


class Tombstone(Stored, frozen=True, kw_only=True):
    """Marks a deleted export, until nothing that worked for it can still write."""

    expires_at: float
    # Whether the cache entries that it made or used go with it.
    purge: bool = False


class Expiry(Stored, frozen=True, kw_only=True):
    """A reminder for the sweep: of some cache entries that an attempt wrote, or else of a whole export."""

    export_id: str
    attempt: int = 0
    cache_keys: list[str] = []


Kind = TypeVar("Kind", bound=Stored)


def decode(key: str, content: bytes, kind: type[Kind]) -> Kind:
    """Raises `Damaged`, naming the key."""
    version = from_json(key, content, Stored).version
    if version > ITEMS_VERSION:
        raise Unavailable(
            f"the store (PRESSRUN_STORE) holds format {version}, from a newer Pressrun: upgrade"
        )
    return from_json(key, content, kind)
