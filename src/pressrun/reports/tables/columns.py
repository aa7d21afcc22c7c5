"""Gives each declared column its type."""

from collections.abc import Callable
from decimal import Decimal

from babel import Locale

from pressrun.errors import InvalidInput
from pressrun.reports.tables.cells import BadValue, BrokenCell, Cell, Table, quoted
from pressrun.reports.tables.conventions import Convention, Readings, Value, describe
from pressrun.reports.tables.dates import DateReader, is_foreign_to
from pressrun.reports.tables.numbers import NumberReader, whole_number
from pressrun.reports.tables.spec import TableSpec
from pressrun.reports.tables.text import read_text, tidy

_ReadCell = Callable[[Cell], Value | Readings]
_NO_CONVENTION = Convention("", frozenset(), None, [])


def read_columns(table: Table, spec: TableSpec, locale: Locale | None) -> dict[str, list[Value]]:
    numbers, dates = NumberReader(locale, spec.decimal_mark), DateReader(locale, spec.date_order)
    readers: dict[str, tuple[_ReadCell, Convention]] = {
        "text": (read_text, _NO_CONVENTION),
        "date": (dates.read, dates.convention),
        "decimal": (numbers.read_decimal, numbers.convention),
        "integer": (numbers.read_integer, numbers.convention),
    }
    columns = [_Column(table, name, *readers[kind]) for name, kind in spec.columns.items()]
    return {
        column.name: column.values(
            [other.possible for other in columns if other.convention is column.convention],
            whole=spec.columns[column.name] == "integer",
        )
        for column in columns
    }


class _Column:
    """Reads each distinct cell once, narrowing the conventions that the column may follow."""

    def __init__(self, table: Table, name: str, read: _ReadCell, convention: Convention) -> None:
        self.name = name
        self.convention = convention
        self.possible = frozenset([convention.stated]) if convention.stated else convention.choices
        self._table = table
        self._cells = table.column(name)
        self._narrowed_by: Cell = ""
        self._meanings: dict[Cell, Value | Readings] = dict.fromkeys(self._cells)
        for cell in self._meanings:
            if isinstance(cell, BrokenCell):
                raise InvalidInput(f"{self._place(cell)}: {cell.problem}")
            try:
                tidied = tidy(cell) if isinstance(cell, str) else cell
                meaning = self._meanings[cell] = None if tidied == "" else read(tidied)
                if isinstance(meaning, dict) and not self.possible <= meaning.keys():
                    self._narrow(cell, meaning)
            except BadValue as problem:
                raise self._refusal(cell, problem) from None

    def values(self, in_other_columns: list[frozenset[str]], *, whole: bool) -> list[Value]:
        choice = self.convention.choose(self.possible, in_other_columns)
        only = next(iter(self.possible)) if len(self.possible) == 1 else None
        values: dict[Cell, Value] = {}
        for cell, meaning in self._meanings.items():
            try:
                if isinstance(meaning, dict):
                    meaning = meaning[only] if only else self._settle(cell, meaning, choice)
                values[cell] = whole_number(meaning) if whole and isinstance(meaning, Decimal) else meaning
            except BadValue as problem:
                raise self._refusal(cell, problem) from None
        return [values[cell] for cell in self._cells]

    def _narrow(self, cell: Cell, readings: Readings) -> None:
        if remaining := self.possible.intersection(readings):
            self.possible, self._narrowed_by = remaining, cell
        elif self.convention.stated:
            raise BadValue(
                f'does not fit {self.convention.setting} = "{self.convention.stated}" in report.toml. '
                "Correct the value or the setting."
            )
        else:
            raise BadValue(
                f"has {describe(readings)}, but {quoted(self._narrowed_by)} in row "
                f"{self._row_number(self._narrowed_by)} has {describe(self.possible)}. "
                "Write the whole column one way."
            )

    def _settle(self, cell: Cell, readings: Readings, choice: str | None) -> Value:
        remaining = {option: value for option, value in readings.items() if option in self.possible}
        if len(set(remaining.values())) == 1:
            return next(iter(remaining.values()))
        if choice is None or is_foreign_to(choice, cell):
            raise BadValue(self.convention.explain_ambiguity(remaining))
        return remaining[choice]

    def _row_number(self, cell: Cell) -> int:
        return self._table.row_numbers[self._cells.index(cell)]

    def _place(self, cell: Cell) -> str:
        return f"{self._table.source}, row {self._row_number(cell)}, column {quoted(self.name)}"

    def _refusal(self, cell: Cell, problem: BadValue) -> InvalidInput:
        shown = str(cell).removesuffix(".0") if isinstance(cell, float) else cell
        return InvalidInput(f"{self._place(cell)}: {quoted(shown)} {problem}")
