"""What a file holds before its columns are given their types."""

from dataclasses import dataclass
from datetime import date, time, timedelta


@dataclass(frozen=True, slots=True)
class FormattedNumber:
    """A workbook's number whose format adds to its digits, as 000000 does."""

    value: float
    shown: str

    def __str__(self) -> str:
        return self.shown


@dataclass(frozen=True, slots=True)
class BrokenCell:
    """A workbook's cell that has no usable value. It matters only in a declared column."""

    problem: str


Cell = str | float | date | time | timedelta | FormattedNumber | BrokenCell


@dataclass(frozen=True)
class Table:
    """The rows below the header, without the empty ones."""

    source: str
    positions: dict[str, int]
    row_numbers: list[int]
    rows: list[list[Cell]]

    def column(self, name: str) -> list[Cell]:
        position = self.positions[name]
        return [row[position] for row in self.rows]


class BadValue(Exception):
    """A cell cannot be read. The message goes on from the value: "is not a date. Write ..."."""


def is_blank(row: list[Cell] | list[str]) -> bool:
    for cell in row:  # noqa: SIM110 - runs once a row, and all() with a generator takes thrice as long
        if not isinstance(cell, str) or cell.strip():
            return False
    return True


def quoted(cell: object) -> str:
    """A value as a message shows it: on one line, and short."""
    text = " ".join(str(cell).split())
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'
