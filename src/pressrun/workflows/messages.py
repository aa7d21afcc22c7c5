"""What passes through Temporal: keys and counts, never data, HTML or PDF bytes.

Running workflows hold these in their histories, so add fields only with defaults.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from pressrun.batches import AttemptKey
from pressrun.progress import Progress, Result, Tally


class Queue(StrEnum):
    WORKFLOWS = "workflows"
    CHARTS = "charts"
    PRINTING = "printing"
    NOTIFICATIONS = "notifications"

    def named(self, prefix: str) -> str:
        return f"{prefix}-{self}"


@dataclass(frozen=True)
class ExportInput:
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


@dataclass(frozen=True)
class PrepareInput:
    attempt: AttemptKey
    charts: int
    concurrency: int


@dataclass(frozen=True)
class Stop:
    """Why an attempt ends without a file."""

    cancelled: bool
    reason: str

    @classmethod
    def at_deadline(cls, timeout: float, waiting_for: str | None = None) -> "Stop":
        cause = f": {waiting_for}" if waiting_for else ""
        return cls(cancelled=True, reason=f"timed out after {timeout:.1f} s{cause}")


@dataclass(frozen=True)
class Outcome:
    attempt: AttemptKey
    progress: Progress
    charts: Tally
    sections: Tally
    result: Result | None
    stop: Stop | None
    stage_seconds: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Recorded:
    # As the record has it.
    stop: Stop | None
    notify: bool


@dataclass(frozen=True)
class Notice:
    export_id: str
    attempt: int
    accepted_at: float

    @property
    def id(self) -> str:
        # With the time, because an idempotency key may bring an id back after it has expired.
        return f"notify-{self.export_id}-{self.attempt}-{int(self.accepted_at * 1000)}"
