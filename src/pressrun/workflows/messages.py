"""What passes through Temporal: keys and counts, never data, HTML or PDF bytes.

Running workflows hold these in their histories, so add fields only with defaults.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from pressrun.batches import AttemptKey, Failures, ItemTerms
from pressrun.progress import Progress, Result, Tally, Worked


class Queue(StrEnum):
    """The task queues, each of which can have workers of its own."""

    WORKFLOWS = "workflows"
    CHARTS = "charts"
    PRINTING = "printing"
    NOTIFICATIONS = "notifications"

    def named(self, prefix: str) -> str:
        return f"{prefix}-{self}"


@dataclass(frozen=True)
class Sizes:
    """How work is cut up. A workflow replays by its own values, or by the defaults if it was given none."""

    # An activity costs about six history events, and as much CPU as half a statement, so each takes a batch.
    batches_per_slot: int = 4
    longest_usual_batch: int = 20
    most_batches: int = 500
    # A mass run's own history has about nine events for each child and four for each report.
    most_children: int = 200
    most_reports: int = 450
    slots_per_child: int = 8
    # Whether batches are shortened so that every slot gets as many, and none is idle at the end.
    even: bool = False


# What new workflows are started with.
SIZES = Sizes(batches_per_slot=2, even=True)


@dataclass(frozen=True)
class ExportInput:
    """One attempt of an export, in counts."""

    attempt: AttemptKey
    charts: int
    # The sections that are not contents sections, and those that are.
    sections: int
    contents: int
    documents: int
    split: bool
    concurrency: int
    accepted_at: float
    timeout: float
    notify: bool
    version: int = 1
    # Set where items fail one by one.
    items: ItemTerms | None = None
    deliver: bool = False
    sizes: Sizes = Sizes()


@dataclass
class ShardReport:
    """How far one child of a mass run has come."""

    child: int
    # Counts up, as signals may overtake each other.
    batches: int = 0
    charts: Worked = field(default_factory=Worked)
    sections: Worked = field(default_factory=Worked)
    # How many of its sections are finished with none before them that is not.
    in_order: int = 0
    failed: Failures = field(default_factory=Failures)
    complete: bool = False


@dataclass(frozen=True)
class ShardInput:
    """The shards that one child of a mass run has left, and what it has done so far."""

    attempt: AttemptKey
    # Each shard's number, and how many items it has to make.
    shards: list[tuple[int, int]]
    report: ShardReport
    report_every: int
    charts: bool
    concurrency: int
    priority: int | None
    # How many of its items may fail, at most, before the export has.
    may_fail: int
    early_until: int
    sizes: Sizes


@dataclass(frozen=True)
class PrepareInput:
    """The charts to draw ahead of any export."""

    attempt: AttemptKey
    charts: int
    concurrency: int
    sizes: Sizes = Sizes()


@dataclass(frozen=True)
class Stop:
    """Why an attempt ends without a file."""

    cancelled: bool
    reason: str
    # An item that explains it. Its reason may hold a customer's data, so only the store has that.
    item: int = 0

    @classmethod
    def at_deadline(cls, timeout: float, waiting_for: str | None = None) -> "Stop":
        cause = f": {waiting_for}" if waiting_for else ""
        return cls(cancelled=True, reason=f"timed out after {timeout:.1f} s{cause}")


@dataclass(frozen=True)
class Outcome:
    """How an attempt ended, for its record."""

    attempt: AttemptKey
    progress: Progress
    charts: Tally
    sections: Tally
    result: Result | None
    stop: Stop | None
    stage_seconds: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Recorded:
    """How an attempt ended, as its record has it."""

    stop: Stop | None
    notify: bool


@dataclass(frozen=True)
class Notice:
    """Names the outcome that a webhook tells of."""

    export_id: str
    attempt: int
    accepted_at: float

    @property
    def id(self) -> str:
        # With the time, because an idempotency key may bring an id back after it has expired.
        return f"notify-{self.export_id}-{self.attempt}-{int(self.accepted_at * 1000)}"
