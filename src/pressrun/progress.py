"""How far an attempt has come. The workflow's query returns it, and the record keeps it."""

from dataclasses import dataclass, field


@dataclass
class Progress:
    """The stage of an attempt, and the work that it has finished."""

    stage: str = "queued"
    charts: int = 0
    # Sections are printed in runs of this many. `runs` has where each finished run starts, in the order
    # that they finished.
    run_length: int = 1
    runs: list[int] = field(default_factory=list)
    contents_printed: bool = False
    # Set once the record is written.
    ended: bool = False
    # Why the attempt failed, while the store is refusing its record.
    unrecorded_reason: str | None = None
    failed_items: int = 0
    # In a combined export, the items that failed in those runs.
    failed: list[int] = field(default_factory=list)
    # A mass run has no `runs`, but the number of its finished sections, and of those with no gap before them.
    sections: int = 0
    in_order: int = 0

    def note_run(self, start: int, failed: list[int]) -> None:
        self.runs.append(start)
        if failed:
            self.failed = sorted({*self.failed, *failed})

    def sections_done(self, body: int, contents: int) -> int:
        """Of `body` ordinary sections and `contents` contents sections."""
        in_runs = sum(min(self.run_length, body - start) for start in self.runs)
        return in_runs + self.sections + contents * self.contents_printed


@dataclass
class Tally:
    """How many charts or sections were made, and how many came from the cache."""

    made: int = 0
    reused: int = 0

    def count(self, *, made: bool) -> None:
        self.add(Tally(made=int(made), reused=int(not made)))

    def add(self, other: "Tally") -> None:
        self.made += other.made
        self.reused += other.reused


@dataclass
class Worked(Tally):
    """What became of a batch's charts or sections."""

    # How many were dealt with, those of failed items too.
    handled: int = 0
    # The items that failed in it.
    failed: list[int] = field(default_factory=list)

    def add(self, other: Tally) -> None:
        super().add(other)
        self.handled += other.handled if isinstance(other, Worked) else 0


@dataclass(frozen=True)
class Result:
    """A finished file in the store. `store.results` writes and reads it."""

    key: str
    size: int
    pages: int
    # The first release stored neither. `blocks` has a checksum for each part, so that a range can be checked.
    sha256: str | None = None
    blocks: tuple[str, ...] = ()
    # Whether `key` holds only the list of its pieces.
    pieced: bool = False
