"""Sources and destinations: the folders and S3 prefixes that callers may name, and cannot leave."""

import os
import re
import secrets
import shutil
import stat
from collections.abc import Container, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from pressrun.errors import InvalidInput, NotFound, Unavailable
from pressrun.store.base import CHUNK_BYTES, PARTIAL, checked_key
from pressrun.store.opening import open_store

Files = Iterable[tuple[str, bytes | Path]]

_bucket_at = cache(open_store)


@dataclass(frozen=True)
class SourceFile:
    """A file in a source."""

    # As the caller gave it: the source's name, and then the path.
    name: str
    target: str
    tenant: str | None = None

    def __post_init__(self) -> None:
        try:
            checked_key(self.name.partition("/")[2]).encode()
        except (InvalidInput, UnicodeError):
            raise InvalidInput(f"source: {self.name[:200]!r} must be NAME/path, with no `..`") from None

    @property
    def _path(self) -> str:
        """A tenant has only its own folder, which its paths may name or leave out."""
        path = self.name.partition("/")[2]
        return f"{self.tenant}/{path.removeprefix(f'{self.tenant}/')}" if self.tenant else path

    def read(self) -> Iterator[bytes]:
        with _faults(f"the source {self.name.partition('/')[0]} (PRESSRUN_SOURCES)"):
            try:
                if _is_bucket(self.target):
                    yield from _bucket_at(self.target).read(self._path)
                else:
                    yield from self._read_file()
            except NotFound:
                raise InvalidInput(f"source: there is no file {self.name[:200]}") from None

    def _read_file(self) -> Iterator[bytes]:
        root = Path(self.target).resolve(strict=True)
        real = Path(os.path.realpath(root / self._path))
        if not real.is_relative_to(root / (self.tenant or "")):
            raise NotFound
        try:
            descriptor = _open_without_links(root, real.relative_to(root).parts)
        except PermissionError:
            raise InvalidInput(f"source: cannot read {self.name[:200]}: permission denied") from None
        except OSError:
            raise NotFound from None
        try:
            if not stat.S_ISREG((before := os.fstat(descriptor)).st_mode):
                raise NotFound
            yield from iter(partial(os.read, descriptor, CHUNK_BYTES), b"")
            if os.fstat(descriptor).st_mtime_ns != before.st_mtime_ns:
                raise InvalidInput(f"source: {self.name[:200]} is still being written")
        finally:
            os.close(descriptor)


def _open_without_links(root: Path, parts: Iterable[str]) -> int:
    """A part at a time, so that a link made since the path was checked leads nowhere."""
    descriptor = os.open(root, os.O_RDONLY)
    for part in parts:
        above = descriptor
        try:
            # Without O_NONBLOCK, opening a named pipe would wait for ever.
            descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=above)
        finally:
            os.close(above)
    return descriptor


class _Bucket:
    """An export's prefix in a bucket, where an object appears only once it is whole."""

    def __init__(self, target: str, export_id: str, tenant: str | None) -> None:
        self._store = _bucket_at(target)
        self._prefix = f"{tenant}/{export_id}/" if tenant else f"{export_id}/"

    def put(self, files: Files) -> None:
        def put_one(name: str, content: bytes | Path) -> None:
            if isinstance(content, Path):
                self._store.put_file(self._prefix + name, content)
            else:
                self._store.put(self._prefix + name, content)

        with ThreadPoolExecutor(4) as threads:
            for putting in [threads.submit(put_one, *file) for file in files]:
                putting.result()

    def names(self) -> Iterator[str]:
        return (key.removeprefix(self._prefix) for key in self._store.keys(self._prefix))

    def remove(self, names: list[str]) -> None:
        self._store.delete(self._prefix + name for name in names)

    def discard_partial(self) -> None:
        # A policy may allow writing files and no more. Nobody sees an unfinished upload.
        with suppress(Unavailable):
            self._store.discard_partial(self._prefix)


class _Folder:
    """An export's folder on a file system."""

    def __init__(self, target: str, export_id: str, tenant: str | None) -> None:
        above = Path(target, tenant or "")
        if tenant:
            with _opened(above):
                pass  # That makes it, and refuses a link.
        self._folder = above / export_id
        # Beside the export's folder, so that whoever collects from there never meets a partial file.
        self._unfinished = above / (PARTIAL + export_id)

    def put(self, files: Files) -> None:
        with _opened(self._folder) as folder, _opened(self._unfinished) as unfinished:
            for name, content in files:
                temporary = secrets.token_hex(8)
                try:
                    _write_durably(temporary, unfinished, content)
                    # A rename replaces a link of that name, and does not follow it.
                    os.replace(temporary, checked_key(name), src_dir_fd=unfinished, dst_dir_fd=folder)
                except OSError:
                    with suppress(OSError):
                        os.unlink(temporary, dir_fd=unfinished)
                    raise
            os.fsync(folder)

    def names(self) -> Iterator[str]:
        with _opened(self._folder) as folder, os.scandir(folder) as entries:
            yield from (entry.name for entry in entries if entry.is_file())

    def remove(self, names: list[str]) -> None:
        with _opened(self._folder) as folder:
            for name in names:
                with suppress(FileNotFoundError):
                    os.unlink(name, dir_fd=folder)

    def discard_partial(self) -> None:
        shutil.rmtree(self._unfinished, ignore_errors=True)


@dataclass(frozen=True)
class Destination:
    """Where one export is delivered. Blocking, and every fault is raised as `Unavailable`."""

    name: str
    target: str
    export_id: str
    tenant: str | None = None

    def put(self, files: Files) -> None:
        """Each by its name, whole or not at all. They are durable when it returns."""
        with self._place() as place:
            place.put(files)

    def remove(self, name: str) -> None:
        with self._place() as place:
            place.remove([name])

    def remove_pdfs_except(self, kept: Container[str]) -> None:
        with self._place() as place:
            pdfs = (name for name in place.names() if name.endswith(".pdf") and "/" not in name)
            place.remove([name for name in pdfs if name not in kept])

    def discard_partial(self) -> None:
        with self._place() as place:
            place.discard_partial()

    @contextmanager
    def _place(self) -> Iterator[_Bucket | _Folder]:
        with _faults(f"the destination {self.name} (PRESSRUN_DESTINATIONS)"):
            yield (_Bucket if _is_bucket(self.target) else _Folder)(self.target, self.export_id, self.tenant)


def _write_durably(name: str, folder: int, content: bytes | Path) -> None:
    with open(name, "xb", opener=partial(os.open, mode=0o666, dir_fd=folder)) as file:
        if isinstance(content, Path):
            with content.open("rb") as original:
                shutil.copyfileobj(original, file, CHUNK_BYTES)
        else:
            file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    """Makes it if need be, but not its parent: a share that is not mounted must not be written under."""
    with suppress(FileExistsError):
        folder.mkdir()
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _is_bucket(target: str) -> bool:
    return "://" in target


@contextmanager
def _faults(place: str) -> Iterator[None]:
    """Names the place and never the file, whose name may be a customer's."""
    try:
        yield
    except OSError as error:
        raise Unavailable(f"{place} cannot be used: {error.strerror}") from None
    except Unavailable as error:
        cause = re.sub(
            r'(://[^/"\s]+)/[^"\s]*|\S.*(?= was not deleted)', r"\1", str(error).split(" used: ")[-1]
        )
        raise Unavailable(f"{place} cannot be used: {cause}") from None
