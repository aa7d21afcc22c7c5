"""A file that is never copied together: it is stored as the list of the ranges that it consists of."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import msgspec

from pressrun.errors import NotFound
from pressrun.store.base import Store
from pressrun.store.checksums import damaged, from_msgpack, to_msgpack

_READ_AHEAD = 8
_LONGEST_READ = 2 * 2**20


class Piece(NamedTuple):
    """A range of an object in the store."""

    key: str
    start: int
    stop: int


_DECODER = msgspec.msgpack.Decoder(list[Piece])


def save_pieces(store: Store, key: str, pieces: list[Piece]) -> None:
    store.put(key, to_msgpack(pieces))


def load_pieces(store: Store, key: str) -> list[Piece]:
    if (stored := store.get(key)) is None:
        raise NotFound(f"{key} is not in the store")
    return from_msgpack(key, stored, _DECODER)


def read_pieces(store: Store, pieces: Iterable[Piece], start: int, stop: int) -> Iterator[bytes]:
    """Bytes `start` up to `stop` of them all. A few are read ahead, as each is a request of its own to S3."""
    with ThreadPoolExecutor(_READ_AHEAD) as threads:
        reading: deque[Future[bytes]] = deque()
        for piece in _within(pieces, start, stop):
            reading.append(threads.submit(_read, store, piece))
            if len(reading) > _READ_AHEAD:
                yield reading.popleft().result()
        while reading:
            yield reading.popleft().result()


def _within(pieces: Iterable[Piece], start: int, stop: int) -> Iterator[Piece]:
    position = 0
    for piece in pieces:
        first, last = piece.start + max(start - position, 0), min(piece.start + stop - position, piece.stop)
        for at in range(first, last, _LONGEST_READ):
            yield Piece(piece.key, at, min(at + _LONGEST_READ, last))
        position += piece.stop - piece.start


def _read(store: Store, piece: Piece) -> bytes:
    try:
        content = b"".join(store.read(*piece))
    except NotFound:
        raise damaged(piece.key) from None
    if len(content) != piece.stop - piece.start:
        raise damaged(piece.key)
    return content
