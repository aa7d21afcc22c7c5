"""From a CSV, TSV or XLSX file to a report's data."""

from pathlib import PurePath
from typing import Any

from babel import Locale, UnknownLocaleError

from pressrun.errors import InvalidInput
from pressrun.reports.tables.cells import Table
from pressrun.reports.tables.columns import read_columns
from pressrun.reports.tables.conventions import Value
from pressrun.reports.tables.delimited import read_delimited
from pressrun.reports.tables.footer import refuse_footer
from pressrun.reports.tables.spec import TableSpec
from pressrun.reports.tables.workbook import read_workbook

_ZIP_SIGNATURE = b"PK\x03\x04"
# Old XLS files and encrypted XLSX files share this container.
_COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_table(content: bytes, filename: str, spec: TableSpec, locale: str | None) -> dict[str, Any]:
    """Gives `{"rows": [...]}` or, with `group_by`, `{"groups": [{"key": ..., "rows": [...]}]}`.

    `locale` is the one that the report states, if any. Raises InvalidInput for a file with a value
    that is wrong or ambiguous.
    """
    table = _read_cells(content, filename, spec)
    columns = read_columns(table, spec, _parse_locale(spec.locale or locale))
    refuse_footer(table, columns)
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    if spec.group_by is None:
        return {"rows": rows}
    groups: dict[Value, list[dict[str, Value]]] = {}
    for row in rows:
        groups.setdefault(row[spec.group_by], []).append(row)
    return {"groups": [{"key": key, "rows": members} for key, members in groups.items()]}


def _read_cells(content: bytes, filename: str, spec: TableSpec) -> Table:
    if content.startswith(_COMPOUND_FILE_SIGNATURE):
        raise InvalidInput(
            f"{filename} is an old XLS workbook or has a password. Save it as XLSX or CSV, with no password."
        )
    if content.startswith(_ZIP_SIGNATURE) or PurePath(filename).suffix.lower() == ".xlsx":
        return read_workbook(content, filename, spec)
    return read_delimited(content, filename, spec)


def _parse_locale(tag: str | None) -> Locale | None:
    try:
        return Locale.parse(tag.replace("-", "_")) if tag else None
    except (UnknownLocaleError, ValueError):
        raise InvalidInput(f"The report's locale {tag!r} is unknown. Use a tag such as 'de-DE'.") from None
