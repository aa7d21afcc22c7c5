"""The keys and file names that an export's items have taken. They spill to disk, as there may be millions."""

import hashlib
import sqlite3
import struct
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Self

from pressrun.errors import InvalidInput, Unavailable
from pressrun.reports.plan import Span

# The index of keys is a sorted run of these: a key's hash, and its item.
_ENTRY = struct.Struct("!16sI")


class Claims:
    """Refuses a key that is taken, and keeps file names apart, also where letter case is ignored."""

    def __init__(self) -> None:
        # SQLite keeps a database with no name in memory until it grows, and removes it by itself.
        self._database = sqlite3.connect("")
        self._run = self._database.execute
        self._run("PRAGMA journal_mode = OFF")
        self._run("CREATE TABLE keys (hash BLOB PRIMARY KEY, item INTEGER) WITHOUT ROWID")
        self._run("CREATE TABLE names (name TEXT PRIMARY KEY, uses INTEGER) WITHOUT ROWID")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._database.close()
        if isinstance(error, sqlite3.OperationalError):
            raise Unavailable(f"the temporary folder (TMPDIR) cannot be used: {error}") from None

    def key(self, key: str, item: int) -> None:
        if not self._run("INSERT OR IGNORE INTO keys VALUES (?, ?)", (_hash(key), item)).rowcount:
            [other] = self._run("SELECT item FROM keys WHERE hash = ?", (_hash(key),)).fetchone()
            first, second = sorted((item, other))
            raise InvalidInput(f"items {first} and {second} have the same key, {key[:100]!r}")

    def filename(self, name: str) -> str:
        """The name itself if it is free, or else with a number."""
        stem, _, suffix = name.rpartition(".")
        unique, folded = name, (name.casefold(),)
        while not self._run("INSERT OR IGNORE INTO names VALUES (?, 1)", (unique.casefold(),)).rowcount:
            self._run("UPDATE names SET uses = uses + 1 WHERE name = ?", folded)
            [uses] = self._run("SELECT uses FROM names WHERE name = ?", folded).fetchone()
            unique = f"{stem} ({uses}).{suffix}"
        return unique

    def keep(self, keys: Mapping[str, int], filenames: Iterable[str]) -> None:
        """Takes at once what an earlier attempt gave out. Call it before any other claim."""
        run = self._database.executemany
        run("INSERT INTO keys VALUES (?, ?)", zip(map(_hash, keys), keys.values(), strict=True))
        run("INSERT INTO names VALUES (?, 1)", zip(map(str.casefold, filenames)))

    def write_key_index(self, target: Path) -> list[int]:
        """Returns its fences: where the hashes with each first byte begin, and where the last end."""
        sizes = [0] * 256
        with target.open("wb") as file:
            for hashed, item in self._run("SELECT hash, item FROM keys ORDER BY hash"):
                sizes[hashed[0]] += file.write(_ENTRY.pack(hashed, item))
        return [0, *accumulate(sizes)]


def part_with_key(key: str, fences: list[int]) -> Span:
    """The only part of an index of keys that can hold this one."""
    first_byte = _hash(key)[0]
    return fences[first_byte], fences[first_byte + 1]


def item_with_key(key: str, part: bytes) -> int | None:
    return dict(_ENTRY.iter_unpack(part)).get(_hash(key))


def _hash(key: str) -> bytes:
    return hashlib.blake2b(key.encode(errors="replace"), digest_size=16).digest()
