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

    def sections_done(self, body: int, contents: int) -> int:
        """Of `body` ordinary sections and `contents` contents sections."""
        return (
            sum(min(self.run_length, body - start) for start in self.runs) + contents * self.contents_printed
        )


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


@dataclass(frozen=True)
class Result:
    """A finished file in the store. `store.results` writes and reads it."""

    key: str
    size: int
    pages: int
    # The first release stored neither. `blocks` has a checksum for each part, so that a range can be checked.
    sha256: str | None = None
    blocks: tuple[str, ...] = ()
