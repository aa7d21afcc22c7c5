"""A store in a local folder: one file per key, written under another name and then moved into place."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pressrun.errors import NotFound
from pressrun.store.base import CHUNK_BYTES, PARTIAL, checked_key, checked_prefix, store_fault

_ABSENT = (FileNotFoundError, NotADirectoryError, IsADirectoryError)
_TRIES_AGAINST_PRUNING = 100


class FolderStore:
    """A store in a folder, which processes may share. The file system must have hard links."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()

    def put(self, key: str, content: bytes, *, durable: bool = True) -> None:
        path = self._path(key)
        with self._faults():
            with _partial_file(path.parent) as file:
                file.write(content)
                _finish(file, durable=durable).replace(path)
            if durable:
                self._sync_folders(path)

    def create(self, key: str, content: bytes) -> bool:
        path = self._path(key)
        with self._faults():
            with _partial_file(path.parent) as file:
                file.write(content)
                try:
                    # Unlike a rename, a link refuses a name that is taken.
                    path.hardlink_to(_finish(file, durable=True))
                except FileExistsError:
                    if path.is_dir():
                        raise
                    return False
            self._sync_folders(path)
            return True

    def put_file(self, key: str, source: Path) -> None:
        path = self._path(key)
        with self._faults():
            with source.open("rb") as original, _partial_file(path.parent) as file:
                shutil.copyfileobj(original, file, CHUNK_BYTES)
                _finish(file, durable=True).replace(path)
            self._sync_folders(path)

    def get(self, key: str) -> bytes | None:
        with self._faults(), self._unless_absent():
            return self._path(key).read_bytes()
        return None

    def size(self, key: str) -> int | None:
        with self._faults(), self._unless_absent():
            status = self._path(key).stat()
            return status.st_size if stat.S_ISREG(status.st_mode) else None
        return None

    def read(self, key: str, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        chunks = self._chunks(key, start, stop)
        next(chunks)
        return chunks

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        with self._faults():
            yield from self._walk(checked_prefix(prefix), after)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            path = self._path(key)
            with self._faults(), self._unless_absent():
                path.unlink()
            self._prune(path.parent)

    def discard_partial(self, prefix: str) -> None:
        with self._faults():
            for entry in self._entries(checked_prefix(prefix)):
                if entry.is_dir():
                    self.discard_partial(f"{prefix}{entry.name}/")
                elif entry.name.startswith(PARTIAL):
                    Path(entry).unlink(missing_ok=True)
        self._prune(self.root / prefix)

    def check(self) -> None:
        with self._faults(), _partial_file(self.root) as file:
            file.write(b"a full disk takes an empty file, but not this")

    def _path(self, key: str) -> Path:
        return self.root / checked_key(key)

    def _chunks(self, key: str, start: int, stop: int | None) -> Iterator[bytes]:
        """Yields once with the file open, so that even a reader who never reads gets it closed."""
        with self._faults(), self._unless_absent(), self._path(key).open("rb") as file:
            yield b""
            size = os.fstat(file.fileno()).st_size
            left = (size if stop is None else min(stop, size)) - start
            file.seek(min(start, size))
            while left > 0 and (chunk := file.read(min(left, CHUNK_BYTES))):
                left -= len(chunk)
                yield chunk
            return
        raise NotFound(f"{key} is not in the store")

    def _walk(self, prefix: str, after: str) -> Iterator[str]:
        # With its slash, a folder sorts where S3 would list the keys inside it: a-b, a/b, a0.
        # Code points sort as their UTF-8 bytes do.
        names = sorted(
            f"{prefix}{entry.name}/" if entry.is_dir() else f"{prefix}{entry.name}"
            for entry in self._entries(prefix)
            if not entry.name.startswith(PARTIAL)
        )
        for name in names:
            if not name.endswith("/"):
                if name > after:
                    yield name
            elif name > after or after.startswith(name):
                yield from self._walk(name, after)

    def _entries(self, prefix: str) -> list[os.DirEntry[str]]:
        with self._unless_absent(), os.scandir(self.root / prefix) as entries:
            return list(entries)
        return []

    def _prune(self, folder: Path) -> None:
        # Only an empty folder can be removed, and a writer's partial file keeps its folder from being one.
        with suppress(OSError):
            while folder != self.root:
                folder.rmdir()
                folder = folder.parent

    def _sync_folders(self, path: Path) -> None:
        """All the way up, since any of them may be new, perhaps made by a writer that does not sync."""
        for folder in path.relative_to(self.root).parents:
            try:
                descriptor = os.open(self.root / folder, os.O_RDONLY)
            except FileNotFoundError:
                continue  # The object has been deleted already.
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    @contextmanager
    def _unless_absent(self) -> Iterator[None]:
        try:
            yield
        except _ABSENT as error:
            if isinstance(error, NotADirectoryError) and not self.root.is_dir():
                raise

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise store_fault(self.root, error.strerror or error) from error


@contextmanager
def _partial_file(folder: Path) -> Iterator[BinaryIO]:
    path = folder / f"{PARTIAL}{secrets.token_hex(8)}"
    file = _open_new(path)
    try:
        with file:
            yield file
    finally:
        path.unlink(missing_ok=True)


def _open_new(path: Path) -> BinaryIO:
    """Not `tempfile`, whose files ignore the umask, so that a group could not share the store."""
    for _ in range(_TRIES_AGAINST_PRUNING):
        try:
            return path.open("xb")
        except FileNotFoundError:
            # A delete may prune these folders again at any moment until the file is in them.
            with suppress(FileNotFoundError, FileExistsError):
                path.parent.mkdir(parents=True)
    return path.open("xb")


def _finish(file: BinaryIO, *, durable: bool) -> Path:
    file.flush()
    if durable:
        os.fsync(file.fileno())
    return Path(file.name)
