"""The record of each item: what was made, from which report, and what became of each delivery.

A shard's records are a log of entries that are never changed, and a reader folds them together. So tries
and attempts that overlap cannot undo each other's work. A snapshot saves reading the entries that it covers.
"""

import hashlib
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import chain, groupby
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace

from pressrun.errors import Fault, NotFound
from pressrun.progress import Tally
from pressrun.store import keys
from pressrun.store.base import Store
from pressrun.store.checksums import damaged, from_msgpack, to_msgpack

# The one channel of a report that names none.
DEFAULT_CHANNEL = "files"

# Within one try, a later state here replaces an earlier one.
DeliveryState = Literal["pending", "sending", "deferred", "unknown", "refused", "sent"]
ShownState = Literal["pending", "sent", "refused", "unknown"]
_DELIVERY_STATES = get_args(DeliveryState)
_ENTRY_NAME = re.compile(r".*/(made|delivery|snapshot)-([0-9]{6})[\w-]*")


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
    # This is the same for PDFs that differ only in their dates.
    content_digest: str | None = None


class Value(msgspec.Struct, frozen=True, array_like=True):
    """What a template recorded under one name. A number is kept as text, so that it stays exact."""

    kind: Literal["number", "text", "date"]
    text: str

    @property
    def number(self) -> Decimal | None:
        return Decimal(self.text) if self.kind == "number" else None


class Delivery(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True):
    """How far one item has come by one channel."""

    state: DeliveryState = "pending"
    at: float | None = None
    # The mail server's words.
    detail: str | None = None
    # Each request to send it again begins a higher round, and a round of e-mail may take several tries.
    round: int = 0
    tries: int = 0
    due: float = 0
    deferred_since: float | None = None

    @property
    def shown_state(self) -> ShownState:
        return "pending" if self.state == "sending" or self.state == "deferred" else self.state

    @property
    def is_over(self) -> bool:
        return self.shown_state != "pending"

    @property
    def order(self) -> tuple[int, int, int]:
        return self.round, self.tries, _DELIVERY_STATES.index(self.state)


class DeliveryEvent(msgspec.Struct, frozen=True, array_like=True):
    """A step in the delivery of one version of an item."""

    index: int
    version: int
    channel: str
    delivery: Delivery


class ItemRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that is known of one item."""

    index: int
    key: str | None
    title: str
    # Here an item is done once it is made, whether or not it is delivered.
    state: Literal["pending", "done", "failed", "skipped"]
    # The attempt that it is from, and the digests of its shard's plan and of its report.
    attempt: int
    plan: str
    report: str
    fault: Fault | None = None
    version: int = 1
    warnings: list[Fault] = []
    values: dict[str, Value] = {}
    locale: str = ""
    pages: int = 0
    file: ItemFile | None = None
    # The files of the versions before this one.
    earlier: tuple[ItemFile, ...] = ()
    # The channels that take it, or else why none can, and where in its file's pack its envelope lies.
    channels: tuple[str, ...] = (DEFAULT_CHANNEL,)
    unroutable: Fault | None = None
    envelope: tuple[int, int] | None = None
    # By channel: the refusal of each that has no address for it, which is known as soon as it is made.
    unaddressed: dict[str, Delivery] = {}
    # By channel. A delivery that has not begun is left out.
    deliveries: dict[str, Delivery] = {}

    @property
    def all_deliveries(self) -> dict[str, Delivery]:
        if not self.file:
            return {}
        return dict.fromkeys(self.channels, _NOT_BEGUN) | self.unaddressed | self.deliveries

    @property
    def undelivered(self) -> bool:
        return not all(delivery.is_over for delivery in self.all_deliveries.values())

    def with_event(self, event: DeliveryEvent) -> "ItemRecord":
        known = self.deliveries.get(event.channel)
        if event.version != self.version or (known and known.order >= event.delivery.order):
            return self
        return replace(self, deliveries=self.deliveries | {event.channel: event.delivery})


_NOT_BEGUN = Delivery()


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one write adds to a shard's log."""

    items: list[ItemRecord] = []
    events: list[DeliveryEvent] = []
    # For a batch: its sections' tally, and what the join needs of the sections if they are not yet a PDF.
    tally: Tally = Tally()
    printed: bytes = b""
    # For a snapshot: the names of the entries that are in it.
    covers: list[str] = []


_DECODER = msgspec.msgpack.Decoder(Entry)


class ItemStore:
    """The item records of one export, as one of its attempts sees them. Blocking."""

    def __init__(self, store: Store, export_id: str, attempt: int) -> None:
        self._store = store
        self._export_id = export_id
        self._attempt = attempt

    def new_pack(self) -> str:
        return keys.packs(self._export_id) + secrets.token_hex(8)

    def add_batch(self, shard: int, entry: Entry) -> bool:
        """False if another try has made these items: then its PDFs are the ones that count."""
        return self._store.create(self._name(shard, "made", entry.items[0].index), to_msgpack(entry))

    def batch(self, shard: int, first_index: int) -> Entry | None:
        return self._read(self._name(shard, "made", first_index))

    def batches(self, shard: int) -> list[Entry]:
        """Those that this attempt has made."""
        return self._read_all([name for name in self._names(shard) if self._name(shard, "made") in name])

    def add_events(self, shard: int, events: list[DeliveryEvent]) -> None:
        name = self._name(shard, "delivery", secrets.token_hex(8))
        self._store.put(name, to_msgpack(Entry(events=events)))

    def claim_events(self, shard: int, events: list[DeliveryEvent]) -> bool:
        """Records the first step of one try to send a message. Of all who ask, one gets True."""
        first = events[0]
        own = first.index, first.version, first.channel, first.delivery.round, first.delivery.tries
        # The name has no attempt in it, so that two attempts cannot both send.
        name = f"{keys.item_log(self._export_id, shard)}delivery-000000-{'-'.join(map(str, own))}"
        return self._store.create(name, to_msgpack(Entry(events=events)))

    def read(self, shard: int, planned: Sequence[ItemRecord] = (), *, save: bool = False) -> list[ItemRecord]:
        """In the order of the list. With `save`, it leaves a snapshot unless the last one has it all."""
        snapshots, loose = [], []
        for name, (kind, attempt) in self._names(shard).items():
            if kind == "snapshot" and attempt <= self._attempt:
                snapshots.append(name)
            elif kind == "delivery" or (kind == "made" and attempt <= self._attempt):
                loose.append(name)
        snapshot = (self._read(snapshots[-1]) if snapshots else None) or Entry()
        covered = set(snapshot.covers)
        entries = self._read_all([name for name in loose if name.rpartition("/")[2] not in covered])
        items = _folded([snapshot, Entry(list(planned)), *entries])
        if save and (entries or items != snapshot.items):
            self.save_snapshot(shard, items, [name.rpartition("/")[2] for name in loose])
        return items

    def save_snapshot(self, shard: int, items: list[ItemRecord], covers: Sequence[str] = ()) -> None:
        self._store.put(self._name(shard, "snapshot"), to_msgpack(Entry(items, covers=list(covers))))

    def _name(self, shard: int, kind: str, *rest: object) -> str:
        return keys.item_log(self._export_id, shard) + "-".join(
            map(str, (kind, f"{self._attempt:06}", *rest))
        )

    def _names(self, shard: int) -> dict[str, tuple[str, int]]:
        found = map(_ENTRY_NAME.fullmatch, self._store.keys(keys.item_log(self._export_id, shard)))
        return {name[0]: (name[1], int(name[2])) for name in found if name}

    def _read_all(self, names: list[str]) -> list[Entry]:
        with ThreadPoolExecutor(8) as threads:
            return list(filter(None, (threads.map if len(names) > 1 else map)(self._read, names)))

    def _read(self, key: str) -> Entry | None:
        stored = self._store.get(key)
        return None if stored is None else from_msgpack(key, stored, _DECODER)


def _folded(entries: list[Entry]) -> list[ItemRecord]:
    items: dict[int, ItemRecord] = {}
    every = chain.from_iterable(entry.items for entry in entries)
    for item in sorted(every, key=lambda item: (item.attempt, item.state != "pending")):
        known = items.get(item.index)
        if known and known.file and item.version > known.version:
            # A version stands until the next one has been made.
            if item.file:
                items[item.index] = replace(item, earlier=(*known.earlier, known.file))
        elif not known or item.attempt > known.attempt or known.state == "pending":
            items[item.index] = item
    for event in chain.from_iterable(entry.events for entry in entries):
        if event.index in items:
            items[event.index] = items[event.index].with_event(event)
    return [items[index] for index in sorted(items)]


def read_item_files(store: Store, files: Iterable[ItemFile]) -> Iterator[bytes]:
    """The PDFs, whole. Neighbours in one pack take one request."""
    for pack, neighbours in groupby(files, lambda file: file.pack):
        own = list(neighbours)
        start, stop = min(file.start for file in own), max(file.start + file.size for file in own)
        try:
            content = b"".join(store.read(pack, start, stop))
        except NotFound:
            raise damaged(pack) from None
        for file in own:
            yield b"".join(_checked([content[file.start - start :][: file.size]], file, 0, file.size))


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
