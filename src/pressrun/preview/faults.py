"""Finds the place that an error's message names, and the source lines around it."""

import re
from contextlib import suppress

from pressrun.errors import InvalidInput
from pressrun.preview.sources import Sources
from pressrun.preview.view import Excerpt, Fault
from pressrun.reports.definition import FILE
from pressrun.reports.snapshot import Snapshot
from pressrun.reports.tables.decoding import decode

_LINES_AROUND = 3
_LONGEST_LINE = 400


def explain(message: str, sources: Sources) -> Fault:
    """Blocking."""
    files: dict[str, bytes] = {}
    with suppress(InvalidInput):
        files |= Snapshot.of_folder(sources.report).files
    with suppress(OSError):
        files[sources.data.name] = sources.data.read_bytes()
    # The longest name first, so that parts/head.html is not taken for head.html.
    for name in sorted((name for name in files if name in message), key=len, reverse=True):
        lines = _lines_of(files[name], name)
        number = _line_named(message, name, lines)
        if number and number <= len(lines):
            first = max(number - _LINES_AROUND, 1)
            shown = [line[:_LONGEST_LINE] for line in lines[first - 1 : number + _LINES_AROUND]]
            return Fault(message, Excerpt(name, number, first, shown))
    return Fault(message)


def _lines_of(content: bytes, name: str) -> list[str]:
    if name.lower().endswith((".xlsx", ".pdf")):
        return []
    try:
        # Not `splitlines`, which breaks at more characters than the parsers count.
        return re.split(r"\r\n|\r|\n", decode(content, name, None))
    except InvalidInput:
        return []


def _line_named(message: str, name: str, lines: list[str]) -> int | None:
    file = re.escape(name)
    if found := re.search(rf"{file}(?:, | is not (?:valid|UTF-8) .*?)line (\d+)", message):
        return int(found[1])
    if re.search(rf"{file} is not valid TOML: .*at end of document", message):
        return max((number for number, line in enumerate(lines, 1) if line.strip()), default=None)
    if found := re.search(rf"{file}, row (\d+)", message):
        row = int(found[1])
        # After a quoted cell of several lines, rows are no longer lines.
        return None if any(line.count('"') % 2 for line in lines[: row - 1]) else row
    return _line_of_key(message, lines) if name == FILE else None


def _line_of_key(message: str, lines: list[str]) -> int | None:
    """report.toml's own checks name a section and a key, since its parser keeps no positions."""
    found = re.match(rf"{re.escape(FILE)}: (?:section (\d+)[,:] )?(?:unknown key `)?(\w*)", message)
    if not found:
        return None
    headers = [number for number, line in enumerate(lines, 1) if re.match(r"\s*\[\[\s*section\s*]]", line)]
    section, bounds = int(found[1] or 0), [0, *headers, len(lines) + 1]
    if section > len(headers):
        return None
    start, stop = bounds[section : section + 2]
    keyed = (n for n in range(start + 1, stop) if re.match(rf"\s*{found[2]}\s*[=.]", lines[n - 1]))
    return next(keyed, start or None)
