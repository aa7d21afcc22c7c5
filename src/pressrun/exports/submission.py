"""Reads what a caller sends to start an export, and tells a repeat of it from another request."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from pressrun.errors import InvalidInput, TooLarge, blaming_tmpdir
from pressrun.exports.options import check_text, target_of
from pressrun.options import Options
from pressrun.pipeline.plan import ItemsFile, Submission
from pressrun.reports.data_file import DataFile
from pressrun.reports.json_text import encode_json
from pressrun.reports.params import params_as_text
from pressrun.reports.snapshot import normal_path
from pressrun.settings import Settings
from pressrun.store.base import CHUNK_BYTES
from pressrun.store.places import SourceFile
from pressrun.store.staging import Staging, bounded

Data = Mapping[str, Any] | Path | DataFile
Files = Mapping[str, bytes | Path] | Path
TableSource = str | os.PathLike[str] | bytes | DataFile | Iterable[Mapping[str, Any]]
Tables = Mapping[str, TableSource]
Stream = str | os.PathLike[str] | ItemsFile | Iterable[Any]

# The first release hashed exactly these, in this order.
_ALWAYS_HASHED = ("concurrency", "timeout", "retention", "reuse", "reference")


class _Source(msgspec.Struct, forbid_unknown_fields=True):
    """The `source` option."""

    data: str | None = None
    items: str | None = None
    tables: dict[str, str] | None = None


def read_submission(
    name: str,
    folder: Path,
    data: Data | None,
    files: Files | None,
    options: Options,
    settings: Settings,
    items: ItemsFile | None = None,
    tables: Tables | None = None,
) -> Submission:
    """Reads whatever is a path, but not yet a source."""
    limit = settings.max_body
    left = limit

    def read(source: bytes | Path) -> bytes:
        nonlocal left
        try:
            if isinstance(source, Path):
                with source.open("rb") as file:
                    source = file.read(left + 1)
        except OSError as error:
            raise InvalidInput(f"cannot read {error.filename}: {error.strerror}") from None
        left -= len(source)
        if left < 0:
            raise TooLarge(f"the data and files are larger than {limit} bytes (PRESSRUN_MAX_BODY)")
        return source

    def read_table(table: str, source: TableSource) -> DataFile:
        check_text("a table's name", table)
        if isinstance(source, str | os.PathLike):
            return DataFile(Path(source).name, read(Path(source)))
        if isinstance(source, DataFile):
            return DataFile(source.name, read(source.content))
        if isinstance(source, Iterable) and not isinstance(source, bytes | Mapping):
            source = _as_json(list(source), f"the table {table}")
        if not isinstance(source, bytes):
            raise InvalidInput(f"tables: {table} must be a file's path, its bytes, or an iterable of rows")
        return DataFile(table, read(source))

    if not isinstance(tables := tables or {}, Mapping):
        raise InvalidInput('tables must give each by its name, such as {"customers": Path("customers.csv")}')
    named = _named_source(options.source or {})
    both = [(f"the table {table}", tables.get(table), path) for table, path in (named.tables or {}).items()]
    for field, upload, path in (("data", data, named.data), ("items", items, named.items), *both):
        if upload is not None and path is not None:
            raise InvalidInput(f"{field} was given, and so was a source for it: give only one of them")
    stream = items if named.items is None else _in_source(named.items, settings)
    table_files = {table: read_table(table, source) for table, source in tables.items()} | {
        table: _in_source(path, settings) for table, path in (named.tables or {}).items()
    }
    data_file: DataFile | SourceFile
    if named.data is not None:
        data_file = _in_source(named.data, settings)
    elif data is None and stream is None and not table_files:
        raise InvalidInput("data: Field required")
    elif data is None:
        data_file = DataFile("data", b"{}")
    elif isinstance(data, Path):
        data_file = DataFile(data.name, read(data))
    elif isinstance(data, DataFile):
        data_file = DataFile(data.name, read(data.content))
    else:
        data_file = DataFile("data", read(_as_json(data, "the data")))
    sent = _files_in(files) if isinstance(files, Path) else files or {}
    contents = {_file_name(name): read(source) for name, source in sent.items()}
    if len(contents) < len(sent):
        raise InvalidInput("two of the files have the same name")
    options = replace(options, params=params_as_text(options.params))
    return Submission(name, folder, data_file, contents, options, stream, table_files)


def spool_items(items: Stream, staging: Staging, limit: int) -> ItemsFile:
    """A copy as JSON Lines, which nobody changes while it is planned and stored."""
    if isinstance(items, ItemsFile):
        return items
    if isinstance(items, str | os.PathLike):
        name, chunks = Path(items).name, _chunks_of(Path(items))
    elif isinstance(items, Mapping | bytes) or not isinstance(items, Iterable):
        raise InvalidInput("items must be a file's path, or an iterable of elements")
    else:
        name, chunks = "items", (_as_json(item, f"item {n}") + b"\n" for n, item in enumerate(items, 1))
    with blaming_tmpdir():
        return ItemsFile(name, staging.write(bounded(chunks, name, limit)))


def read_corrections(items: Mapping[Any, Any]) -> dict[int, bytes]:
    """Each corrected element as JSON, by its item."""
    corrections = {}
    for index, element in items.items():
        if not re.fullmatch(r"[1-9][0-9]{0,9}", str(index)):
            raise InvalidInput(f"items: {str(index)[:100]!r} is not an item's index, which counts from 1")
        is_file = isinstance(element, Path)
        corrections[int(index)] = (
            b"".join(_chunks_of(element)) if is_file else _as_json(element, f"item {index}")
        )
    return corrections


def fingerprint(submission: Submission) -> str:
    """A source counts by its path alone, so that a repeat does not need the file to be there still."""
    files = {name: hashlib.sha256(file).digest() for name, file in submission.files.items()}
    options, defaults = asdict(submission.options), asdict(Options())
    split, usual = options.pop("split"), [options.pop(name) for name in _ALWAYS_HASHED]
    facts = [submission.name, split, usual, _content_mark(submission.data), files]
    # Any other option counts only where it is used, so that adding one changes no stored fingerprint.
    facts += [(name, value) for name, value in sorted(options.items()) if value != defaults[name]]
    if isinstance(submission.items, ItemsFile):
        with submission.items.path.open("rb") as stream:
            facts.append(("items", hashlib.file_digest(stream, "sha256").digest()))
    if submission.tables:
        facts.append(("tables", {name: _content_mark(file) for name, file in submission.tables.items()}))
    return hashlib.sha256(msgspec.msgpack.encode(facts, order="deterministic")).hexdigest()


def _content_mark(file: DataFile | SourceFile) -> bytes:
    content = file.content if isinstance(file, DataFile) else b""
    with suppress(msgspec.DecodeError, RecursionError):
        content = msgspec.json.format(content, indent=-1)
    return hashlib.sha256(content).digest()


def _named_source(source: Mapping[str, Any]) -> _Source:
    """A form and the command line give one table at a time, as `tables.NAME`."""
    members = source
    if isinstance(source, Mapping) and "tables" not in source:
        dotted = {key: key.removeprefix("tables.") for key in map(str, source) if key.startswith("tables.")}
        members = {key: path for key, path in source.items() if key not in dotted}
        members["tables"] = {table: source[key] for key, table in dotted.items()}
    try:
        return msgspec.convert(members, _Source)
    except msgspec.ValidationError as error:
        raise InvalidInput(
            f"source takes `data` and `items`, and `tables` by name, each as NAME/path: {error}"
        ) from None


def _in_source(path: str, settings: Settings) -> SourceFile:
    return SourceFile(path, target_of(path.partition("/")[0], settings.sources, "source", "PRESSRUN_SOURCES"))


def _chunks_of(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None


def _as_json(value: object, name: str) -> bytes:
    try:
        return encode_json(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} cannot be written as JSON: {error}") from None


def _files_in(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InvalidInput(f"{folder} is not a folder of files")
    root = folder.resolve()
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {
        n: path for n, path in found.items() if "/." not in f"/{n}" and path.resolve().is_relative_to(root)
    }


def _file_name(name: str) -> str:
    check_text("a file's name", name)
    path = normal_path(name)
    if path.startswith("/") or path == "." or ".." in name.replace("\\", "/").split("/"):
        raise InvalidInput(f"{name!r} cannot be a file's name: it must be a relative path with no `..`")
    return path
