"""Refuses a total or a note below the table, which would otherwise be printed as one more row."""

import re
from decimal import Decimal

from pressrun.errors import InvalidInput
from pressrun.reports.tables.cells import Table, is_blank, quoted
from pressrun.reports.tables.conventions import Value

_TOTAL_LABEL = re.compile(
    r"(?:grand )?(?:totals?|sum|summe|gesamt(?:summe)?|totaal|totale|totalt|summa|suma|итого|合計|合计) ?:?",
    re.IGNORECASE,
)


def refuse_footer(table: Table, columns: dict[str, list[Value]]) -> None:
    if len(table.rows) < 2:
        return
    last = table.rows[-1]
    place = f"{table.source}, row {table.row_numbers[-1]}"
    # The label alone is not enough: a customer may be called Total.
    if any(isinstance(cell, str) and _TOTAL_LABEL.fullmatch(cell.strip()) for cell in last):
        for name, values in columns.items():
            numbers = (value for value in values[:-1] if isinstance(value, int | Decimal))
            if values[-1] == sum(numbers):
                raise InvalidInput(
                    f"{place}, column {quoted(name)}: {quoted(values[-1])} is the total of the rows above, "
                    "and would be counted twice. Delete the row."
                )
    follows_gap = table.row_numbers[-1] > table.row_numbers[-2] + 1
    is_lone_phrase = isinstance(last[0], str) and " " in last[0].strip() and is_blank(last[1:])
    if len(columns) > 1 and follows_gap and is_lone_phrase:
        raise InvalidInput(
            f"{place}: {quoted(last[0])} looks like a note below the table. "
            "Delete it or, if it is data, delete the empty row above it."
        )
