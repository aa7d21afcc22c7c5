"""What a caller gives to start an export, checked and put in one form."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import msgspec

from pressrun.errors import InvalidInput, TooLarge
from pressrun.pipeline.plan import Submission
from pressrun.reports.data import DataFile, encode_json
from pressrun.reports.snapshot import normal_path
from pressrun.settings import Settings

Data = Mapping[str, Any] | Path | DataFile
Files = Mapping[str, bytes | Path] | Path

_LONGEST_TEXT = 255


@dataclass(frozen=True)
class Options:
    concurrency: int | None = None
    timeout: float | None = None
    retention: float | None = None
    reuse: bool = True
    reference: str | None = None

    def check(self, settings: Settings) -> None:
        if self.concurrency is not None:
            check_count("concurrency", self.concurrency, settings.max_concurrency)
        for name, seconds, most in (
            ("timeout", self.timeout, settings.max_timeout),
            ("retention", self.retention, settings.max_retention),
        ):
            if seconds is not None and not 0 < seconds <= most:
                raise InvalidInput(f"{name} must be more than 0 and at most {most:.10g} seconds")
        check_text("reference", self.reference)


def check_count(name: str, count: int, most: int) -> None:
    if not isinstance(count, int) or not 1 <= count <= most:
        raise InvalidInput(f"{name} must be between 1 and {most}")


def check_text(name: str, text: str | None) -> None:
    if text is not None and not (
        0 < len(text) <= _LONGEST_TEXT and text.encode(errors="ignore").decode() == text
    ):
        raise InvalidInput(f"{name} must be text of 1 to {_LONGEST_TEXT} characters")


def read_submission(
    name: str, folder: Path, data: Data, files: Files | None, split: bool, limit: int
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
    return Submission(name, folder, data_file, contents, split)


def fingerprint(submission: Submission, options: Options) -> str:
    content = submission.data.content
    with suppress(msgspec.DecodeError, RecursionError):
        content = msgspec.json.format(content, indent=-1)
    files = {name: hashlib.sha256(file).digest() for name, file in submission.files.items()}
    facts = submission.name, submission.split, astuple(options), hashlib.sha256(content).digest(), files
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
