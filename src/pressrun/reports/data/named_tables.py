"""Finds the file of each of a report's `[tables.NAME]`, and reads it."""

from collections.abc import Container, Mapping
from dataclasses import replace

import msgspec

from pressrun.errors import InvalidInput
from pressrun.reports.data.data_file import DataFile
from pressrun.reports.data.json_text import parse_json
from pressrun.reports.definition import FILE, Definition
from pressrun.reports.tables.reader import is_workbook, read_listed_table, read_table
from pressrun.reports.tables.spec import TableSpec, lineage
from pressrun.reports.tables.table import Table


def read_named_tables(
    sent: Mapping[str, DataFile],
    data_table: DataFile | None,
    in_data: Container[str],
    streamed: str | None,
    definition: Definition,
    max_depth: int,
) -> dict[str, Table]:
    """`data_table` is the data where that is not JSON. It stands in for the tables that were not sent."""
    specs = definition.tables
    for name in sent:
        if name not in specs:
            known = f"it has {', '.join(specs)}" if specs else f"its {FILE} has no [tables.NAME]"
            raise InvalidInput(f"tables: the report has no table {name[:100]!r}; {known}")
        if lineage(name, specs)[0] == streamed:
            raise InvalidInput(f"tables: with `items`, {name} must come in those, and cannot be sent as well")

    def comes_with_data(name: str) -> bool:
        names = lineage(name, specs)
        return (names[0] in in_data or names[0] == streamed) and sent.keys().isdisjoint(names)

    files = dict(sent)
    missing = [name for name in specs if name not in sent and not comes_with_data(name)]
    is_only_use = definition.table is None and len(missing) == 1
    if data_table and (is_only_use or is_workbook(data_table.content, data_table.name)):
        files |= dict.fromkeys(missing, data_table)
    elif missing:
        raise InvalidInput(
            f"the report also needs the table{'s' * (len(missing) > 1)} {', '.join(missing)}: send each as "
            f"--table {missing[0]}=FILE, a form's file data.{missing[0]}, or a sheet of one workbook"
        )
    if data_table and definition.table is None and not missing:
        raise InvalidInput(f"{data_table.name} would not be read, since every table is given otherwise")

    tables = {}
    for name in filter(files.__contains__, specs):
        own = specs[name]
        if name in missing and not is_only_use:
            own = msgspec.structs.replace(own, sheet=own.sheet or name)
        tables[name] = _read(name, files[name], own, definition, max_depth)
    return tables


def _read(name: str, file: DataFile, spec: TableSpec, definition: Definition, max_depth: int) -> Table:
    def renamed(message: str) -> str:
        """The readers' advice is written for a report with one table."""
        return message.replace(f"under [table] in {FILE}", f"under [tables.{name}] in {FILE}")

    locale, secrets = definition.fixed_locale, definition.password_keys
    try:
        if file.is_json(may_be_table=True):
            listed = parse_json(file.content, file.name, max_depth)
            table = read_listed_table(listed, file.name, spec, locale, secrets)
        else:
            table = read_table(file.content, file.name, spec, locale, secrets, usual_sheet=name)
    except InvalidInput as error:
        raise type(error)(renamed(str(error))) from None
    return replace(
        table, bad_cells=[replace(cell, problem=renamed(cell.problem)) for cell in table.bad_cells]
    )
