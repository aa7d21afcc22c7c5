"""Reads the rows of a CSV or TSV file."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from babel import Locale

from pressrun.errors import InvalidInput
from pressrun.reports.tables.cells import Quote, Row, is_blank, quoted
from pressrun.reports.tables.decoding import decode, overruled_encoding
from pressrun.reports.tables.grid import Grid
from pressrun.reports.tables.header import SEARCHED_ROWS, Header, find_header, stated_header
from pressrun.reports.tables.spec import TableSpec

# The first wins a tie, which a file of one column gives: its commas are then part of the values.
_DELIMITERS = ";,\t|"
_SEP_LINE = re.compile(r'"?sep=([^\w\r\n"])"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)


def read_delimited(
    content: bytes, filename: str, spec: TableSpec, locales: Sequence[Locale], quote: Quote
) -> Grid:
    text = decode(content, filename, spec.encoding, locales)
    warnings = overruled_encoding(content, text, filename, spec.encoding)
    # Old DOS programs end a file with Ctrl-Z.
    text = text.removesuffix("\x1a")
    delimiters = _DELIMITERS
    if sep_line := _SEP_LINE.match(text):
        # Spreadsheets hide this line, so it has no row number.
        text, delimiters = text[sep_line.end() :], sep_line[1]
    lines = io.StringIO(text, newline=None).readlines()

    header, delimiter = _header_and_delimiter(lines, delimiters, spec)
    positions = header.positions(spec, filename, quote)
    rows = [
        Row(number, cells)
        for number, cells in _rows_below(header, lines, delimiter, filename, quote)
        if not is_blank(cells) and not header.is_repeated_by(cells)
    ]
    ends_mid_line = not text.endswith(("\n", "\r", '"'))
    return Grid(filename, header, positions, rows, quote, delimiter, ends_mid_line, warnings)


def _header_and_delimiter(lines: list[str], delimiters: str, spec: TableSpec) -> tuple[Header, str]:
    # Counting delimiters would be misled by titles and decimal commas. The declared names are not.
    headers = {delimiter: find_header(_lenient_rows(lines, delimiter), spec) for delimiter in delimiters}
    delimiter = max(headers, key=lambda delimiter: headers[delimiter].likeness)
    stated = stated_header(spec)
    if stated is None or headers[delimiter].is_complete(spec):
        return headers[delimiter], delimiter
    needed = max(max(positions) for positions in stated.matches.values()) + 1

    def fit(delimiter: str) -> tuple[int, int]:
        widths = list(map(len, islice(_lenient_rows(lines, delimiter), SEARCHED_ROWS)))
        return sum(width >= needed for width in widths), widths.count(len(stated.names))

    return stated, max(delimiters, key=fit)


def _lenient_rows(lines: Iterator[str] | list[str], delimiter: str) -> Iterator[list[str]]:
    """For titles, which may hold stray quotes, and for trying a delimiter that may be the wrong one."""
    with suppress(csv.Error):
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _rows_below(
    header: Header, lines: list[str], delimiter: str, filename: str, quote: Quote
) -> Iterator[tuple[int, list[str]]]:
    remaining = iter(lines)
    list(islice(_lenient_rows(remaining, delimiter), header.row_number))
    body = _without_padding(list(remaining), delimiter)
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
        raise InvalidInput(f"{place}: {quote(line)} {problem}") from error


def _column_of_open_quote(header: Header, line: str, delimiter: str) -> str:
    cells = next(_lenient_rows([line.rstrip("\n") + "\n"], delimiter), [])
    # Only a cell whose quote is still open takes in the end of the line.
    if cells and cells[-1].endswith("\n") and len(cells) <= len(header.names):
        return f", column {quoted(header.names[len(cells) - 1])}"
    return ""


def _without_padding(lines: list[str], delimiter: str) -> list[str]:
    """Drops spaces and tabs around quoted cells. Banks add a tab to keep spreadsheets from converting one."""
    text = "".join(lines)
    pad, edge = "[ ]" if delimiter == "\t" else "[ \t]", re.escape(delimiter) + "\n"
    if not re.search(rf'"(?:{pad}++(?![^{edge}])|(?<=\t"))', text):
        return lines
    quoted_cell = rf'(?<![^{edge}]){pad}*+("(?:[^"]++|"")*+"){pad}*+(?![^{edge}])'
    return io.StringIO(re.sub(quoted_cell, r"\1", text)).readlines()
