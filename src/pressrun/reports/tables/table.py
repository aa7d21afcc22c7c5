"""A table that has been read."""

from dataclasses import dataclass
from typing import Any

from pressrun.errors import InvalidInput
from pressrun.reports.tables.cells import BadCell
from pressrun.reports.tables.conventions import Value

_MOST_FAULTS = 20


@dataclass(frozen=True)
class Table:
    """A file's typed rows, and its bad cells in the file's order.

    A bad cell's value is None. A row whose cells do not line up with the header is only among the bad cells.
    """

    source: str
    rows: list[dict[str, Value]]
    row_numbers: list[int]
    bad_cells: list[BadCell]
    warnings: list[str]
    group_by: str | None

    def as_data(self) -> dict[str, Any]:
        """`{"rows": [...]}` or `{"groups": [{"key": ..., "rows": [...]}]}`, unless a cell is bad."""
        if self.bad_cells:
            raise InvalidInput(self._describe_bad_cells())
        if self.group_by is None:
            return {"rows": self.rows}
        groups: dict[Value, list[dict[str, Value]]] = {}
        for row in self.rows:
            groups.setdefault(row[self.group_by], []).append(row)
        return {"groups": [{"key": key, "rows": members} for key, members in groups.items()]}

    def _describe_bad_cells(self) -> str:
        # The first ambiguous cell of a column speaks for the others, so that they crowd nothing out.
        faults: dict[object, BadCell] = {}
        for cell in self.bad_cells:
            faults.setdefault(cell.column if cell.is_ambiguous else cell, cell)
        lines = [cell.describe(self.source) for cell in list(faults.values())[:_MOST_FAULTS]]
        if len(faults) > _MOST_FAULTS:
            lines.append(f"{self.source} has {len(faults) - _MOST_FAULTS:,} more after these.")
        return "\n".join(lines)
