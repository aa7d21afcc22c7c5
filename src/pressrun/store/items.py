"""What has become of each item of an attempt, and the packs that hold the PDFs of a mass run."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Literal

import msgspec

from pressrun.errors import NotFound
from pressrun.progress import Tally
from pressrun.store import keys
from pressrun.store.base import Store
from pressrun.store.checksums import damaged, from_msgpack, to_msgpack


class ItemFile(msgspec.Struct, frozen=True, array_like=True):
    """One item's PDF, which lies in a larger object as a member of a ZIP would."""

    name: str
    pages: int
    size: int
    sha256: str
    # The object, and where in it the member's header and then the PDF itself begin.
    pack: str
    header: int
    start: int
    crc: int
    made_at: int


class ItemFacts(msgspec.Struct, frozen=True, array_like=True):
    """All that is known of one item."""

    index: int
    key: str | None
    title: str
    state: Literal["pending", "done", "failed"]
    reason: str | None = None
    warnings: list[str] = []
    file: ItemFile | None = None


class Group(msgspec.Struct, frozen=True):
    """Items whose facts were written together, and the sections that were printed for them."""

    items: list[ItemFacts]
    sections: Tally = msgspec.field(default_factory=Tally)


_DECODER = msgspec.msgpack.Decoder(Group)


class ItemStore:
    """One attempt's items. Unlike its other work they outlive it, since a retry builds on them. Blocking."""

    def __init__(self, store: Store, export_id: str, attempt: int) -> None:
        self._store = store
        self._prefix = keys.items(export_id, attempt)

    def new_pack(self) -> str:
        return f"{self._prefix}packs/{secrets.token_hex(8)}"

    def claim(self, shard: int, start: int, group: Group, *, finished: bool) -> bool:
        """False if another try has made these items: then its PDFs are the ones that count."""
        return self._store.create(self._group(shard, start, finished), to_msgpack(group))

    def finish(self, shard: int, start: int, group: Group) -> None:
        self._store.put(self._group(shard, start, finished=True), to_msgpack(group))

    def group(self, shard: int, start: int, *, finished: bool) -> Group | None:
        """The one that begins at `start`. An unfinished one has been made, but perhaps not delivered."""
        return self._read(self._group(shard, start, finished))

    def finished(self, shard: int) -> list[ItemFacts]:
        with ThreadPoolExecutor(8) as threads:
            groups = threads.map(self._read, (self._group(shard, at, True) for at in self.starts(shard)))
            return [item for group in groups if group for item in group.items]

    def starts(self, shard: int) -> set[int]:
        """Where each of its finished groups begins."""
        names = (key.rpartition("/")[2] for key in self._store.keys(self._groups(shard, finished=True)))
        return {int(name) for name in names if name.isdecimal()}

    def save_list(self, name: str, items: list[ItemFacts]) -> None:
        """Facts gathered from many groups, to be read at once."""
        self._store.put(f"{self._prefix}lists/{name}", to_msgpack(Group(items)))

    def load_list(self, name: str) -> list[ItemFacts] | None:
        group = self._read(f"{self._prefix}lists/{name}")
        return group.items if group else None

    def _group(self, shard: int, start: int, finished: bool) -> str:
        return f"{self._groups(shard, finished)}{start:07}"

    def _groups(self, shard: int, finished: bool) -> str:
        return f"{self._prefix}{'finished' if finished else 'made'}/{shard:05}/"

    def _read(self, key: str) -> Group | None:
        stored = self._store.get(key)
        return None if stored is None else from_msgpack(key, stored, _DECODER)


def read_item_file(store: Store, file: ItemFile, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
    """Raises `Damaged` before an altered PDF, or a range of one, is complete."""
    try:
        chunks = store.read(file.pack, file.start, file.start + file.size)
    except NotFound:
        raise damaged(file.pack) from None
    checked = _checked(chunks, file, start, file.size if stop is None else stop)
    # The call itself reads the first bytes, so that most damage is found before anything is sent.
    return chain([next(checked)], checked)


def _checked(chunks: Iterable[bytes], file: ItemFile, start: int, stop: int) -> Iterator[bytes]:
    checksum, position, held = hashlib.sha256(), 0, b""
    for chunk in chunks:
        checksum.update(chunk)
        if wanted := chunk[max(start - position, 0) : max(stop - position, 0)]:
            if held:
                yield held
            held = wanted
        position += len(chunk)
    if checksum.hexdigest() != file.sha256:
        raise damaged(file.pack)
    yield held
