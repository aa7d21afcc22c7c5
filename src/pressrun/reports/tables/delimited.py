"""Reads the rows of a CSV or TSV file."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import cast

from pressrun.errors import InvalidInput
from pressrun.reports.tables.cells import Cell, Table, is_blank, quoted
from pressrun.reports.tables.decoding import decode
from pressrun.reports.tables.header import Header, find_header
from pressrun.reports.tables.spec import TableSpec

# The first wins a tie, which a file of one column gives: its commas are then part of the values.
_DELIMITERS = ";,\t|"
_SEP_LINE = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)


def read_delimited(content: bytes, filename: str, spec: TableSpec) -> Table:
    # Old DOS programs end a file with Ctrl-Z.
    text = decode(content, filename, spec.encoding).removesuffix("\x1a")
    delimiters = _DELIMITERS
    if sep_line := _SEP_LINE.match(text):
        # Spreadsheets hide this line, so it has no row number.
        text, delimiters = text[sep_line.end() :], sep_line[1]
    lines = io.StringIO(text, newline=None).readlines()

    # Counting delimiters would be misled by titles and decimal commas. The declared names are not.
    headers = {delimiter: find_header(_lenient_rows(lines, delimiter), spec) for delimiter in delimiters}
    delimiter = max(headers, key=lambda delimiter: headers[delimiter].likeness)
    header = headers[delimiter]
    positions = header.positions(spec, filename)

    row_numbers, rows = [], []
    for row_number, row in _rows_below(header, lines, delimiter, filename):
        if not is_blank(row) and not header.is_repeated_by(row):
            row_numbers.append(row_number)
            rows.append(row)
    _refuse_ragged_rows(header, row_numbers, rows, delimiter, filename)
    return Table(filename, positions, row_numbers, cast("list[list[Cell]]", rows))


def _lenient_rows(lines: Iterator[str] | list[str], delimiter: str) -> Iterator[list[str]]:
    """For titles, which may hold stray quotes, and for trying a delimiter that may be the wrong one."""
    with suppress(csv.Error):
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _rows_below(
    header: Header, lines: list[str], delimiter: str, filename: str
) -> Iterator[tuple[int, list[str]]]:
    remaining = iter(lines)
    list(islice(_lenient_rows(remaining, delimiter), header.row_number))
    body = list(remaining)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    row_number, lines_read = header.row_number + 1, 0
    try:
        for row in reader:
            yield row_number, row
            row_number, lines_read = row_number + 1, reader.line_num
    except csv.Error as error:
        line = body[lines_read]
        place = f"{filename}, row {row_number}{_column_of_open_quote(header, line, delimiter)}"
        if len(line) > csv.field_size_limit():
            problem = f"has a cell of over {csv.field_size_limit():,} characters. Shorten it."
        else:
            problem = (
                "has a quote that is not closed at the end of its cell. "
                'Close it, and write a quote inside a quoted cell twice ("").'
            )
        raise InvalidInput(f"{place}: {quoted(line)} {problem}") from error


def _column_of_open_quote(header: Header, line: str, delimiter: str) -> str:
    cells = next(_lenient_rows([line.rstrip("\n") + "\n"], delimiter), [])
    # Only a cell whose quote is still open takes in the end of the line.
    if cells and cells[-1].endswith("\n") and len(cells) <= len(header.names):
        return f", column {quoted(header.names[len(cells) - 1])}"
    return ""


def _refuse_ragged_rows(
    header: Header, row_numbers: list[int], rows: list[list[str]], delimiter: str, filename: str
) -> None:
    """Allows a delimiter at the end of every row. On some rows only, it may mean that cells have shifted."""
    width = len(header.names)
    widths = set(map(len, rows))
    if widths <= {width}:
        return
    named = max(position for position, name in enumerate(header.names, 1) if name)
    if len(widths) == 1 and min(widths) >= named and all(is_blank(row[width:]) for row in rows):
        return
    if width not in widths and len(rows[0]) >= named and is_blank(rows[0][width:]):
        width = len(rows[0])
    row_number, row = next(pair for pair in zip(row_numbers, rows, strict=True) if len(pair[1]) != width)
    if len(row) < named:
        problem = f"ends before the column {quoted(header.names[len(row)])}"
    else:
        problem = f"has {len(row)} cells where {width} are expected"
    if len(row) < width:
        fix = "Add the missing cells, even if empty, or delete the row."
    else:
        fix = f"Put quotes around a value that contains {delimiter!r}, or remove the extra cells."
    raise InvalidInput(f"{filename}, row {row_number}: {quoted(delimiter.join(row))} {problem}. {fix}")
