"""What Pressrun needs of a store."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol


class Store(Protocol):
    """Blocking and safe to share between threads. Keys are paths with `/` between their parts.

    A reader sees all of an object or none of it. Every fault is raised as `Unavailable`.
    """

    def put(self, key: str, content: bytes) -> None: ...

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
