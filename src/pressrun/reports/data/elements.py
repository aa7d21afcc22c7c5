"""The elements of the repeated list, one at a time: from the data, or from a stream of JSON Lines."""

import codecs
import gzip
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import IO, Any, NamedTuple

from pressrun.errors import InvalidInput, TooLarge
from pressrun.limits import Limits
from pressrun.reports.data.json_text import encode_json, parse_json

HALF_A_CHARACTER = "holds half of a surrogate pair, which is not a character"
_GZIP = b"\x1f\x8b"
_NOT_JSON_LINES = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "is UTF-16 text: save it as UTF-8",
    (b"PK\x03\x04",): "is a ZIP or a workbook: give JSON Lines, plain or gzip",
    (b"[\n", b"[\r", b"[{", b"[ {"): "is a JSON array: give JSON Lines, with one element to a line",
}


class Element(NamedTuple):
    """One element of the repeated list."""

    # From 1.
    number: int
    value: Any
    # The value as JSON, or None where it could not be read.
    encoded: bytes | None
    # Why its item has failed already. Whatever reads or checks the data may set it.
    fault: str | None = None


def in_list(values: Iterable[Any], only: Container[int] | None) -> Iterator[Element]:
    for number, value in enumerate(values, 1):
        if only is None or number in only:
            yield element_of(number, value, "the data")


def in_stream(
    path: Path, name: str, limits: Limits, corrected: Mapping[int, Any], only: Container[int] | None
) -> Iterator[Element]:
    """A line that cannot be read gives an element with a fault. Blank lines are not elements."""
    for number, (line_number, line) in enumerate(_lines(path, name, limits), 1):
        if number > limits.streams.items:
            raise TooLarge(f"{name} has more than {limits.streams.items} items (PRESSRUN_MAX_ITEMS)")
        if only is not None and number not in only:
            continue
        place = f"{name}, line {line_number}"
        if number in corrected:
            yield element_of(number, corrected[number], "its correction")
        elif len(line) > limits.streams.item_bytes:
            limit = f"{limits.streams.item_bytes} bytes (PRESSRUN_MAX_ITEM_SIZE)"
            yield Element(number, None, None, f"{place} is longer than {limit}")
        else:
            try:
                yield element_of(number, parse_json(line, place, limits.json_depth), place)
            except InvalidInput as error:
                # The parser was given one line, so its own count of lines would mislead.
                fault = str(error).replace(": line 1 column", ": column").replace(" (line 1)", "")
                yield Element(number, None, None, fault)


def element_of(number: int, value: Any, place: str) -> Element:
    try:
        return Element(number, value, encode_json(value))
    except UnicodeEncodeError:
        return Element(number, None, None, f"{place} {HALF_A_CHARACTER}")


def _lines(path: Path, name: str, limits: Limits) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number. One that is too long is cut just past the limit."""
    most, longest = limits.streams.stream_bytes, limits.streams.item_bytes
    with path.open("rb") as file:
        stream: IO[bytes] | gzip.GzipFile = gzip.open(file) if file.peek(2).startswith(_GZIP) else file  # noqa: SIM115
        size = 0
        try:
            for number in count(1):
                line = rest = stream.readline(longest + 2)
                if not line:
                    return
                size += len(line)
                while rest and not rest.endswith(b"\n") and size <= most:
                    size += len(rest := stream.readline(longest))
                if size > most:
                    raise TooLarge(f"{name} holds more than {most} bytes (PRESSRUN_MAX_STREAM_SIZE)")
                # Files that were joined end to end have a byte order mark each.
                line = line.removeprefix(codecs.BOM_UTF8)
                if number == 1:
                    _refuse_other_files(line, name, is_all=not stream.peek(1).strip())  # type: ignore[union-attr]
                if not line.isspace() and line:
                    yield number, line.rstrip(b"\r\n")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InvalidInput(f"{name} is a gzip file that is cut short or damaged: {error}") from None


def _refuse_other_files(first_line: bytes, name: str, *, is_all: bool) -> None:
    # An element may itself be a list of objects, which is whole on its line and has others after it.
    if first_line.startswith(b"[") and first_line.rstrip().endswith(b"]") and not is_all:
        return
    for openings, advice in _NOT_JSON_LINES.items():
        if first_line.startswith(openings):
            raise InvalidInput(f"{name} {advice}")
