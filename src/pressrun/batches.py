"""The units of work that a workflow hands to the pipeline. Histories hold them: add fields with defaults."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AttemptKey:
    """Names one attempt of an export, and so its inputs in the store."""

    export_id: str
    number: int
    # The digest of its plan.
    plan: str
    reuse: bool


@dataclass(frozen=True)
class Batch:
    """Consecutive charts, sections or documents, from `start` up to `stop`."""

    attempt: AttemptKey
    start: int
    stop: int
    # How many pages the activity may print at once.
    concurrency: int = 1

    @property
    def numbers(self) -> range:
        return range(self.start, self.stop)
