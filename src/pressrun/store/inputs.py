"""An export's stored inputs: its data, files, report and plan, each named by its digest."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from pressrun.errors import Damaged, NotFound
from pressrun.store import keys
from pressrun.store.base import Store
from pressrun.store.checksums import damaged

_GONE = "the export's input is no longer in the store"
_BLOCK_BYTES = 64 * 1024


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Inputs:
    """Saves and loads the inputs of one export. What does not match its digest raises `Damaged`."""

    def __init__(self, store: Store, export_id: str) -> None:
        self._store = store
        self._export_id = export_id

    def save(self, contents: Iterable[bytes]) -> None:
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda content: self._store.put(self._key(digest(content)), content), contents))

    def save_file(self, name: str, source: Path) -> None:
        """`name` is its digest."""
        self._store.put_file(self._key(name), source)

    def read(self, name: str) -> Iterator[bytes]:
        """One of any size. Damage shows only at its end."""
        try:
            yield from _checked_chunks(self._store, self._key(name), name)
        except NotFound:
            raise Damaged(_GONE) from None

    def load(self, name: str) -> bytes:
        content = self._store.get(self._key(name))
        if content is None:
            raise Damaged(_GONE)
        if digest(content) != name:
            raise damaged(self._key(name))
        return content

    def load_part(self, name: str, start: int, stop: int) -> bytes:
        key, first = self._key(name), start // _BLOCK_BYTES
        offset, last = first * _BLOCK_BYTES, -(-stop // _BLOCK_BYTES)
        try:
            expected = _checked_blocks(self._store, key, name)[first:last]
            content = b"".join(self._store.read(key, offset, last * _BLOCK_BYTES))
        except NotFound:
            raise Damaged(_GONE) from None
        if _block_checksums([content]) != expected:
            raise damaged(key)
        return content[start - offset : stop - offset]

    def _key(self, name: str) -> str:
        return keys.input_blob(self._export_id, name)


@lru_cache(maxsize=64)
def _checked_blocks(store: Store, key: str, name: str) -> list[int]:
    """A digest says nothing of a part, so a process checks the whole once and notes each block's checksum."""
    return _block_checksums(_checked_chunks(store, key, name))


def _checked_chunks(store: Store, key: str, name: str) -> Iterator[bytes]:
    whole = hashlib.sha256()
    for chunk in store.read(key):
        whole.update(chunk)
        yield chunk
    if whole.hexdigest() != name:
        raise damaged(key)


def _block_checksums(chunks: Iterable[bytes]) -> list[int]:
    checksums, left = [], b""
    for chunk in chunks:
        left += chunk
        filled = len(left) - len(left) % _BLOCK_BYTES
        checksums += [zlib.crc32(left[at : at + _BLOCK_BYTES]) for at in range(0, filled, _BLOCK_BYTES)]
        left = left[filled:]
    return [*checksums, zlib.crc32(left)] if left else checksums
