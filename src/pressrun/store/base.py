"""What Pressrun needs of a store."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Protocol

from pressrun.errors import InvalidInput, Unavailable, UnfitStore

_KEYS_IN_A_PAGE = 500
CHUNK_BYTES = 256 * 1024
PARTIAL = ".partial-"
"""Starts the name of a file that is still being written, and so no part of a key."""


class Store(Hashable, Protocol):
    """Keeps objects under keys, which are paths with `/` between their parts. Blocking and thread-safe.

    A reader sees all of an object or none of it. Every fault is raised as `Unavailable`.

    Some S3 servers keep real folders. So beside `a/b`, never use `a` as a key or as `after`, and do not
    count on the order of a name such as `a-1` or `a.json`, which goes on with a character before `/`.
    """

    def put(self, key: str, content: bytes, *, durable: bool = True) -> None:
        """Without `durable` a power cut may lose the object or leave it short, so check it when reading."""

    def create(self, key: str, content: bytes) -> bool:
        """Write only if the key is absent. Of racing writers, exactly one gets True."""

    def put_file(self, key: str, source: Path) -> None:
        """Write a file of any size in bounded memory."""

    def get(self, key: str) -> bytes | None: ...

    def size(self, key: str) -> int | None: ...

    def read(self, key: str, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        """Bytes `start` up to `stop`, in chunks. The call itself raises `NotFound` for an absent key."""

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        """The keys under `prefix` (which ends in `/`) that sort after `after`, in order, fetched lazily."""

    def delete(self, keys: Iterable[str]) -> None:
        """Absent keys are no error."""

    def discard_partial(self, prefix: str) -> None:
        """Remove what interrupted writes left under `prefix`."""

    def check(self) -> None:
        """Raise `Unavailable` soon if the store cannot be used."""


def checked_key(key: str) -> str:
    """Refuse what could leave the store, or would mean different things in a folder and in a bucket."""
    for part in key.split("/"):
        if part in ("", ".", "..") or part.startswith(PARTIAL) or "\\" in part or "\0" in part:
            raise InvalidInput(f"{key!r} cannot be a key in the store")
    return key


def checked_prefix(prefix: str) -> str:
    """The empty prefix stands for the whole store."""
    if prefix and not prefix.endswith("/"):
        raise InvalidInput(f"the prefix {prefix!r} does not end in /")
    return prefix and checked_key(prefix[:-1]) + "/"


def pages(keys: Iterator[str]) -> Iterator[list[str]]:
    while page := list(islice(keys, _KEYS_IN_A_PAGE)):
        yield page


def store_fault(location: object, cause: object) -> Unavailable:
    return Unavailable(f"the store at {location} (PRESSRUN_STORE) cannot be used: {cause}")


def unfit_store(lack: str) -> UnfitStore:
    return UnfitStore(f"the store (PRESSRUN_STORE) does not offer {lack}, which Pressrun needs: use another")
