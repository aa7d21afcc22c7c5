"""A report's files, read once, so that an export never mixes two versions of them."""

import os
import posixpath
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from pressrun.errors import InvalidInput, TooLarge
from pressrun.reports.definition import FILE, Definition, parse_definition

MAX_BYTES = 256 * 2**20
MAX_FILES = 10_000


def normal_path(path: str) -> str:
    """One spelling for each path. macOS and Windows give the same accented name in different forms."""
    return unicodedata.normalize("NFC", posixpath.normpath(path.replace("\\", "/")))


def decode_text(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{name} is not UTF-8 text (line {line}): save it as UTF-8") from None


class Snapshot:
    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files

    @classmethod
    def of_folder(cls, folder: Path) -> "Snapshot":
        files: dict[str, bytes] = {}
        size = 0
        try:
            for path in _walk(folder, folder.resolve(), ()):
                size += path.stat().st_size
                if size > MAX_BYTES or len(files) >= MAX_FILES:
                    raise TooLarge(
                        f"the report's folder holds more than {MAX_BYTES >> 20} MB or {MAX_FILES} files: "
                        "keep data and results outside it"
                    )
                files[normal_path(path.relative_to(folder).as_posix())] = path.read_bytes()
        except OSError as error:
            raise InvalidInput(f"cannot read {error.filename}: {error.strerror}") from None
        return cls(files)

    @classmethod
    def decode(cls, stored: bytes) -> "Snapshot":
        return cls(msgspec.msgpack.decode(stored, type=dict[str, bytes]))

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self.files, order="deterministic")

    def text(self, path: str) -> str | None:
        content = self.files.get(normal_path(path))
        return None if content is None else decode_text(content, path)

    @cached_property
    def definition(self) -> Definition:
        text = self.text(FILE)
        if text is None:
            raise InvalidInput(f"the report has no {FILE}")
        definition = parse_definition(text)
        for field, path in definition.named_files():
            if normal_path(path) not in self.files:
                raise InvalidInput(f"{FILE}: {field}: there is no file {path} in the report's folder")
        return definition


def _walk(folder: Path, root: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Every file that is not hidden. A symbolic link counts only if it stays inside the report."""
    for name in sorted(os.listdir(folder)):  # noqa: PTH208
        path = folder / name
        real = Path(os.path.realpath(path))
        if name.startswith(".") or not real.is_relative_to(root):
            continue
        if real.is_file():
            yield path
        elif real.is_dir() and real != root and real not in above:
            yield from _walk(path, root, (*above, real))
