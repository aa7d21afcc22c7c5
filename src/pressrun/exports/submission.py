"""Reads what a caller sends to start an export, and tells a repeat of it from another request."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from pressrun.errors import InvalidInput, TooLarge
from pressrun.exports.options import check_text
from pressrun.options import Options
from pressrun.pipeline.plan import Submission
from pressrun.reports.data import DataFile, encode_json
from pressrun.reports.snapshot import normal_path

Data = Mapping[str, Any] | Path | DataFile
Files = Mapping[str, bytes | Path] | Path

# The first release hashed exactly these, in this order.
_ALWAYS_HASHED = ("concurrency", "timeout", "retention", "reuse", "reference")


def read_submission(
    name: str, folder: Path, data: Data, files: Files | None, options: Options, limit: int
) -> Submission:
    """Reads whatever is a path. `limit` is on all the bytes together."""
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

    if isinstance(data, Path):
        data_file = DataFile(data.name, read(data))
    elif isinstance(data, DataFile):
        data_file = DataFile(data.name, read(data.content))
    else:
        data_file = DataFile("data", read(_as_json(data)))
    sent = _files_in(files) if isinstance(files, Path) else files or {}
    contents = {_file_name(name): read(source) for name, source in sent.items()}
    if len(contents) < len(sent):
        raise InvalidInput("two of the files have the same name")
    return Submission(name, folder, data_file, contents, options)


def fingerprint(submission: Submission) -> str:
    content = submission.data.content
    with suppress(msgspec.DecodeError, RecursionError):
        content = msgspec.json.format(content, indent=-1)
    files = {name: hashlib.sha256(file).digest() for name, file in submission.files.items()}
    options, defaults = asdict(submission.options), asdict(Options())
    split, usual = options.pop("split"), [options.pop(name) for name in _ALWAYS_HASHED]
    facts = [submission.name, split, usual, hashlib.sha256(content).digest(), files]
    # Any other option counts only where it is used, so that adding one changes no stored fingerprint.
    facts += [(name, value) for name, value in sorted(options.items()) if value != defaults[name]]
    return hashlib.sha256(msgspec.msgpack.encode(facts, order="deterministic")).hexdigest()


def _as_json(data: Mapping[str, Any]) -> bytes:
    try:
        return encode_json(data)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"the data cannot be written as JSON: {error}") from None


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
