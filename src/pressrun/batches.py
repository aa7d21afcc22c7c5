"""The units of work that a workflow hands to the pipeline. Histories hold them: add fields with defaults."""

from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass(frozen=True)
class AttemptKey:
    """Names one attempt of an export, and so its inputs in the store."""

    export_id: str
    number: int
    # The digest of its plan.
    plan: str
    reuse: bool
    # As its manifest has it.
    checksummed: bool = False
    tenant: str | None = None


@dataclass(frozen=True)
class Batch:
    """Consecutive charts, sections or documents, from `start` up to `stop`."""

    attempt: AttemptKey
    start: int
    stop: int
    # How many pages the activity may print at once.
    concurrency: int = 1
    # In a mass run, the shard whose documents these are.
    shard: int = 0

    @property
    def numbers(self) -> range:
        return range(self.start, self.stop)


@dataclass(frozen=True)
class Failures:
    """The items that have failed, in brief."""

    count: int = 0
    # How many of them are among the export's first items.
    early: int = 0
    # The lowest of their numbers, or 0.
    first: int = 0

    def __add__(self, other: "Failures") -> "Failures":
        first = min(filter(None, (self.first, other.first)), default=0)
        return Failures(self.count + other.count, self.early + other.early, first)

    @classmethod
    def of(cls, items: Collection[int], early_until: int) -> "Failures":
        return cls(len(items), sum(item <= early_until for item in items), min(items, default=0))


@dataclass(frozen=True)
class ItemTerms:
    """What a workflow must know of an export whose items can fail one by one."""

    count: int
    max_failed: int
    # If this many fail from the start, the cause is not in the items. The last of them is `early_until`.
    early: int
    early_until: int
    # In planning.
    failed: Failures
    # Only in a mass run: how many items each shard has to make.
    shards: list[int] = field(default_factory=list)

    def too_many(self, failed: Failures) -> str | None:
        """Why these failures end the export, if they do."""
        if failed.count and not self.max_failed:
            return f"item {failed.first} failed"
        if failed.count > self.max_failed:
            why = f"more than {self.max_failed} of the items failed (maxFailedItems)"
        elif failed.count and failed.count == self.count:
            why = f"all {self.count} items failed" if self.count > 1 else "its only item failed"
        elif failed.early >= self.early:
            why = f"all of the first {self.early} items failed, so it stopped early"
        else:
            return None
        return f"{why}; the first was item {failed.first}"
