"""Stores a batch of built items: their PDFs in one pack, and their records in one entry."""

import hashlib
import zlib
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from pressrun.batches import AttemptKey
from pressrun.clock import archive_time
from pressrun.document.identity import content_digest
from pressrun.errors import Fault
from pressrun.pipeline.make.routing import Routing
from pressrun.pipeline.records import planned_record
from pressrun.progress import Tally
from pressrun.reports.pages.layout import PrintedSection
from pressrun.reports.plan import Plan, PlannedItem
from pressrun.store.archives import member_header
from pressrun.store.base import Store
from pressrun.store.checksums import to_msgpack
from pressrun.store.exports import not_found
from pressrun.store.items import Entry, ItemFile, ItemRecord, ItemStore, Value
from pressrun.store.reasons import storable


@dataclass(frozen=True)
class Pdf:
    """A finished PDF that is not yet stored."""

    content: bytes
    pages: int
    warnings: list[Fault]
    routing: Routing
    # What went into its merge, where print files need that.
    kept_pages: bytes = b""


@dataclass(frozen=True)
class BuiltItem:
    """An item with its own PDF, or with its sections for the one PDF, or with its fault."""

    planned: PlannedItem
    tally: Tally = field(default_factory=Tally)
    warnings: list[Fault] = field(default_factory=list)
    pdf: Pdf | None = None
    sections: list[PrintedSection] = field(default_factory=list)
    values: dict[str, Value] = field(default_factory=dict)
    fault: Fault | None = None


def store_batch(
    store: Store, attempt: AttemptKey, plan: Plan, shard: int, built: list[BuiltItem]
) -> tuple[Entry, bool]:
    """Returns the entry that stands for the first of them, and whether it is this one."""
    log = ItemStore(store, attempt.export_id, attempt.number)
    pack, packed = log.new_pack(), bytearray()
    records = [_record(item, attempt, plan, pack, packed) for item in built]
    # All else comes after the PDFs, so that those stay one piece of the ZIP.
    kept = {
        position: _append("", item.pdf.kept_pages, item.pdf.pages, pack, packed)
        for position, item in enumerate(built)
        if item.pdf and item.pdf.kept_pages
    }
    for position, item in enumerate(built):
        if item.pdf and item.pdf.routing.envelope:
            start = len(packed)
            packed += to_msgpack(replace(item.pdf.routing.envelope, kept_pages=kept.get(position)))
            records[position] = replace(records[position], envelope=(start, len(packed)))
    if packed:
        store.put(pack, bytes(packed))
    printed = {item.planned.index: item.sections for item in built if item.sections}
    tally = sum((item.tally for item in built), Tally())
    entry = Entry(records, tally=tally, printed=msgspec.msgpack.encode(printed))
    if log.add_batch(shard, entry):
        return entry, True
    store.delete([pack])
    if standing := log.batch(shard, records[0].index):
        return standing, False
    raise not_found(attempt.export_id)


def printed_sections(entry: Entry) -> dict[int, list[PrintedSection]]:
    """By their item's index."""
    return msgspec.msgpack.decode(entry.printed, type=dict[int, list[PrintedSection]])


def _record(item: BuiltItem, attempt: AttemptKey, plan: Plan, pack: str, packed: bytearray) -> ItemRecord:
    record = planned_record(item.planned, attempt.number, attempt.plan, plan)
    if item.fault:
        return replace(record, state="failed", fault=storable(item.fault.within(item=record.index)))
    first = min(plan.body_of(record.index) + plan.contents_of(record.index))
    record = replace(
        record,
        state="done",
        warnings=list(dict.fromkeys(item.warnings)),
        values=item.values,
        locale=plan.sections[first].locale,
        pages=item.pdf.pages if item.pdf else sum(len(section.sizes) for section in item.sections),
    )
    if item.pdf is None:
        return record
    file = _append(item.planned.filename, item.pdf.content, item.pdf.pages, pack, packed)
    routing = item.pdf.routing
    return replace(
        record,
        file=file,
        channels=routing.channels,
        unroutable=routing.unroutable,
        unaddressed=routing.unaddressed,
    )


def _append(name: str, pdf: bytes, pages: int, pack: str, packed: bytearray) -> ItemFile:
    size, crc, now, header = len(pdf), zlib.crc32(pdf), archive_time(), len(packed)
    packed += member_header(name, size, crc, now)
    start = len(packed)
    packed += pdf
    sha256 = hashlib.sha256(pdf).hexdigest()
    return ItemFile(name, pages, size, sha256, pack, header, start, crc, now, content_digest(pdf))
