"""Reads an export's data, from JSON or a table, and checks it against the report's schema."""

import json
from dataclasses import dataclass
from decimal import Decimal
from pathlib import PurePath
from typing import Any, NoReturn

import msgspec

from pressrun.errors import InvalidInput, TooLarge
from pressrun.reports.snapshot import Snapshot

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

encode_json = msgspec.json.Encoder(decimal_format="number").encode
decode_json = msgspec.json.Decoder(float_hook=Decimal).decode


@dataclass(frozen=True)
class DataFile:
    """Data as it was sent. The name tells a table from JSON, and is how errors refer to it."""

    name: str
    content: bytes


def read_data(file: DataFile, snapshot: Snapshot, max_depth: int) -> tuple[dict[str, Any], list[str]]:
    """The data, and the warnings that reading it gave."""
    definition = snapshot.definition
    data: dict[str, Any]
    if _is_json(file, takes_tables=definition.table is not None):
        data = parse_json(file.content, file.name, max_depth)
        if not isinstance(data, dict):
            raise InvalidInput(f'{file.name} must be a JSON object, such as {{"rows": [...]}}')
    elif definition.table is None:
        raise InvalidInput(f"{file.name} is a table, but report.toml has no [table]: add one, or give JSON")
    else:
        from pressrun.reports.tables.reader import read_table

        # A locale that is a template depends on the data, so it cannot say how to read it.
        stated = definition.locale if definition.locale and "{" not in definition.locale else None
        data = read_table(file.content, file.name, definition.table, stated)
    if definition.schema:
        from pressrun.reports.schema import check_schema

        check_schema(data, file.name, snapshot, definition.schema)
    return data, []


def _is_json(file: DataFile, takes_tables: bool) -> bool:
    suffix = PurePath(file.name).suffix.lower()
    if suffix in _TABLE_SUFFIXES:
        return False
    opening = file.content[:200].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    return suffix == ".json" or not takes_tables or opening.startswith((b"{", b"["))


def parse_json(content: bytes, name: str, max_depth: int = 200, *, exact: bool = True) -> Any:
    """JSON that a user wrote. With `exact`, fractions are decimals."""

    def refuse_constant(constant: str) -> NoReturn:
        raise InvalidInput(f"{name} is not valid JSON: {constant} is not a number")

    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members = dict(pairs)
        if len(members) < len(pairs):
            seen: set[str] = set()
            repeated = next(key for key, _ in pairs if key in seen or seen.add(key))  # type: ignore[func-returns-value]
            raise InvalidInput(f"{name} has the key {repeated[:100]!r} twice in one object")
        return members

    too_deep = TooLarge(f"{name} is nested more than {max_depth} levels deep (PRESSRUN_MAX_JSON_DEPTH)")
    try:
        value = json.loads(
            content,
            parse_float=Decimal if exact else float,
            parse_constant=refuse_constant,
            object_pairs_hook=refuse_repeats,
        )
    except RecursionError:
        raise too_deep from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{name} is not UTF-8 text (line {line}): save it as UTF-8") from None
    except (ValueError, ArithmeticError) as error:
        cause = error if isinstance(error, ValueError) else "a number is out of range"
        raise InvalidInput(f"{name} is not valid JSON: {cause}") from None
    if _is_deeper(value, max_depth):
        raise too_deep
    return value


def _is_deeper(value: object, limit: int) -> bool:
    containers = (dict, list)
    level = [value] if isinstance(value, containers) else []
    for _ in range(limit):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) in containers
        ]
        if not level:
            break
    return bool(level)
