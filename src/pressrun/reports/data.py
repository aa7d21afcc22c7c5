"""Reads an export's data, from JSON or a table, and checks it against the report's schema."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

from pressrun.errors import InvalidInput
from pressrun.reports.json_text import decode_json, encode_json, parse_json
from pressrun.reports.snapshot import Snapshot

__all__ = ["DataFile", "decode_json", "encode_json", "parse_json", "read_data"]

_MOST_FAULTS = 20
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
# How the files begin that people send for data by mistake. Many a bank's "Excel" export is a web page.
_OTHER_FILES = {
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|BM....\0\0\0\0"
    rb"|\0...ftyp(?:hei[cx]|mif1|avif)|(?:<\?xml[^>]*>\s*)?<svg\b",
    "a PDF": rb"%PDF-\d",
    "a gzip archive": rb"\x1f\x8b\x08",
    "a web page": rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table)\b",
    "an XML file": rb"(?:\xef\xbb\xbf)?<\?xml\b",
}


@dataclass(frozen=True)
class DataFile:
    """Data as it was sent. The name tells a table from JSON, and is how errors refer to it."""

    name: str
    content: bytes


class SchemaFault(NamedTuple):
    """One way in which data fails the report's schema."""

    path: tuple[str | int, ...]
    message: str


def read_data(
    file: DataFile, snapshot: Snapshot, max_depth: int, *, check: bool = True
) -> tuple[dict[str, Any], list[str]]:
    """The data, and the warnings that reading it gave. `check` applies the schema."""
    definition = snapshot.definition
    takes_tables = definition.table is not None
    _refuse_other_files(file, takes_tables)
    data: dict[str, Any]
    warnings: list[str] = []
    # The table reader and the schema checker are slow to load, so only reports that use them do.
    if _is_json(file, takes_tables):
        data = parse_json(file.content, file.name, max_depth)
        if not isinstance(data, dict):
            raise InvalidInput(f'{file.name} must be a JSON object, such as {{"rows": [...]}}')
    elif definition.table is None:
        raise InvalidInput(f"{file.name} is a table, but report.toml has no [table]: add one, or give JSON")
    else:
        from pressrun.reports.tables.reader import read_table

        # A locale that is a template depends on the data, so it cannot say how to read it.
        stated = definition.locale if definition.locale and "{" not in definition.locale else None
        table = read_table(file.content, file.name, definition.table, stated, definition.password_keys)
        data, warnings = table.as_data(), table.warnings
    if check:
        check_data(data, file.name, snapshot)
    return data, warnings


def check_data(data: dict[str, Any], name: str, snapshot: Snapshot) -> None:
    if faults := schema_faults(data, name, snapshot, _MOST_FAULTS + 1):
        raise InvalidInput(describe_faults(faults, name, snapshot))


def schema_faults(
    data: dict[str, Any], name: str, snapshot: Snapshot, most: int | None = None
) -> list[SchemaFault]:
    if (schema := snapshot.definition.schema) is None:
        return []
    from pressrun.reports.schema import find_faults

    return [SchemaFault(*fault) for fault in find_faults(data, name, snapshot, schema, most)]


def describe_faults(faults: list[SchemaFault], name: str, snapshot: Snapshot, root: str = "data") -> str:
    from pressrun.reports.schema import json_path

    named = "; ".join(f"{json_path(fault.path, root)}: {fault.message}" for fault in faults[:_MOST_FAULTS])
    more = "; and more" if len(faults) > _MOST_FAULTS else ""
    return f"{name} does not meet {snapshot.definition.schema}: {named}{more}"


def _refuse_other_files(file: DataFile, takes_tables: bool) -> None:
    if not file.content:
        raise InvalidInput(f"{file.name} is empty")
    for kind, opening in _OTHER_FILES.items():
        if re.match(opening, file.content[:200], re.DOTALL):
            wanted = "CSV, XLSX or JSON" if takes_tables else "JSON"
            raise InvalidInput(f"{file.name} is {kind}, not data: send the data as {wanted}")


def _is_json(file: DataFile, takes_tables: bool) -> bool:
    suffix = PurePath(file.name).suffix.lower()
    if suffix in _TABLE_SUFFIXES:
        return False
    opening = file.content[:200].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    return suffix == ".json" or not takes_tables or opening.startswith((b"{", b"["))
