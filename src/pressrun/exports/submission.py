"""Reads what a caller sends to start an export, and tells a repeat of it from another request."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from pressrun.errors import InvalidInput, TooLarge, blaming_tmpdir
from pressrun.exports.options import check_text, target_of
from pressrun.options import Options
from pressrun.pipeline.plan import ItemsFile, Submission
from pressrun.reports.data import DataFile, encode_json
from pressrun.reports.snapshot import normal_path
from pressrun.settings import Settings
from pressrun.store.base import CHUNK_BYTES
from pressrun.store.places import SourceFile
from pressrun.store.staging import Staging, bounded

Data = Mapping[str, Any] | Path | DataFile
Files = Mapping[str, bytes | Path] | Path
Stream = str | os.PathLike[str] | ItemsFile | Iterable[Any]

# The first release hashed exactly these, in this order.
_ALWAYS_HASHED = ("concurrency", "timeout", "retention", "reuse", "reference")


class _Source(msgspec.Struct, forbid_unknown_fields=True):
    """The `source` option."""

    data: str | None = None
    items: str | None = None


def read_submission(
    name: str,
    folder: Path,
    data: Data | None,
    files: Files | None,
    options: Options,
    settings: Settings,
    items: ItemsFile | None = None,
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

    try:
        named = msgspec.convert(options.source or {}, _Source)
    except msgspec.ValidationError as error:
        raise InvalidInput(f"source takes `data` and `items`, each as NAME/path: {error}") from None
    for field, upload, path in (("data", data, named.data), ("items", items, named.items)):
        if upload is not None and path is not None:
            raise InvalidInput(f"{field} was given, and so was a source for it: give only one of them")
    stream = items if named.items is None else _in_source(named.items, settings)
    data_file: DataFile | SourceFile
    if named.data is not None:
        data_file = _in_source(named.data, settings)
    elif data is None and stream is None:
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
    return Submission(name, folder, data_file, contents, options, stream)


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
    content = submission.data.content if isinstance(submission.data, DataFile) else b""
    with suppress(msgspec.DecodeError, RecursionError):
        content = msgspec.json.format(content, indent=-1)
    files = {name: hashlib.sha256(file).digest() for name, file in submission.files.items()}
    options, defaults = asdict(submission.options), asdict(Options())
    split, usual = options.pop("split"), [options.pop(name) for name in _ALWAYS_HASHED]
    facts = [submission.name, split, usual, hashlib.sha256(content).digest(), files]
    # Any other option counts only where it is used, so that adding one changes no stored fingerprint.
    facts += [(name, value) for name, value in sorted(options.items()) if value != defaults[name]]
    if isinstance(submission.items, ItemsFile):
        with submission.items.path.open("rb") as stream:
            facts.append(("items", hashlib.file_digest(stream, "sha256").digest()))
    return hashlib.sha256(msgspec.msgpack.encode(facts, order="deterministic")).hexdigest()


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
