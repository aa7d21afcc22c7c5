"""The ZIP format, as far as is needed to serve one from PDFs that lie in many objects, and to read one."""

import csv
import hashlib
import io
import struct
import time
import zipfile
import zlib
from functools import lru_cache
from typing import TYPE_CHECKING

from pressrun.progress import Result
from pressrun.store.base import Store
from pressrun.store.checksums import damaged
from pressrun.store.items import ItemFile

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_LOCAL = struct.Struct("<4sHHHHHIIIHH")
_CENTRAL = struct.Struct("<4sHHHHHHIIIHHHHHII")
_ZIP64_END = struct.Struct("<4sQHHIIQQQQ4sIQI")
_END = struct.Struct("<4sHHHHIIH")
_UTF8_NAME, _MADE_ON_UNIX, _PLAIN_FILE = 0x800, 3 << 8, 0o100644 << 16
_PLAIN_VERSION, _ZIP64_VERSION = 20, 45
# From these on, a value moves to a ZIP64 field and leaves all ones in its own.
_MOST_BYTES, _MOST_MEMBERS = 0xFFFFFFFF, 0xFFFF


def member_header(name: str, size: int, crc: int, made_at: int) -> bytes:
    """What goes before a member that is stored as it is."""
    encoded, extra = name.encode(), _zip64_extra(size, size)
    common = _common_fields(size, crc, made_at, extra)
    return _LOCAL.pack(b"PK\3\4", *common, len(encoded), len(extra)) + encoded + extra


def directory_entry(name: str, size: int, crc: int, made_at: int, offset: int) -> bytes:
    encoded, extra = name.encode(), _zip64_extra(size, size, offset)
    common = _common_fields(size, crc, made_at, extra)
    rest = len(encoded), len(extra), 0, 0, 0, _PLAIN_FILE, min(offset, _MOST_BYTES)
    return _CENTRAL.pack(b"PK\1\2", _MADE_ON_UNIX | common[0], *common, *rest) + encoded + extra


def directory_end(members: int, start: int, size: int) -> bytes:
    counts = [min(members, _MOST_MEMBERS)] * 2
    end = _END.pack(b"PK\5\6", 0, 0, *counts, min(size, _MOST_BYTES), min(start, _MOST_BYTES), 0)
    if members < _MOST_MEMBERS and max(start, size) < _MOST_BYTES:
        return end
    record = b"PK\6\6", 44, _ZIP64_VERSION, _ZIP64_VERSION, 0, 0, members, members, size, start
    return _ZIP64_END.pack(*record, b"PK\6\7", 0, start + size, 1) + end


def _common_fields(size: int, crc: int, made_at: int, extra: bytes) -> tuple[int, ...]:
    version, size = _ZIP64_VERSION if extra else _PLAIN_VERSION, min(size, _MOST_BYTES)
    return version, _UTF8_NAME, zipfile.ZIP_STORED, *_time_and_date(made_at), crc, size, size


@lru_cache(maxsize=16)
def _time_and_date(moment: int) -> tuple[int, int]:
    year, month, day, hour, minute, second = time.gmtime(moment)[:6]
    return hour << 11 | minute << 5 | second // 2, (year - 1980) << 9 | month << 5 | day


def _zip64_extra(*values: int) -> bytes:
    """Holds those that are too large for their own fields."""
    if max(values) < _MOST_BYTES:
        return b""
    large = [value for value in values if value >= _MOST_BYTES]
    return struct.pack(f"<HH{len(large)}Q", 1, 8 * len(large), *large)


def file_in_zip(store: Store, archive: Result, name: str) -> ItemFile:
    """A PDF in a ZIP that was stored whole. It is read, as the ZIP does not hold its SHA-256."""
    header, size, crc, pages = _members(store, archive)[name]
    *_, name_bytes, extra_bytes = _LOCAL.unpack(
        b"".join(store.read(archive.key, header, header + _LOCAL.size))
    )
    start, checksum, found_crc = header + _LOCAL.size + name_bytes + extra_bytes, hashlib.sha256(), 0
    for chunk in store.read(archive.key, start, start + size):
        checksum.update(chunk)
        found_crc = zlib.crc32(chunk, found_crc)
    if found_crc != crc:
        raise damaged(archive.key)
    return ItemFile(name, pages, size, checksum.hexdigest(), archive.key, header, start, crc, 0)


@lru_cache(maxsize=4)
def _members(store: Store, archive: Result) -> dict[str, tuple[int, int, int, int]]:
    try:
        with io.BufferedReader(_StoredFile(store, archive)) as file, zipfile.ZipFile(file) as opened:
            rows = csv.DictReader(io.StringIO(opened.read("index.csv").decode("utf-8-sig")))
            found = ((opened.getinfo(row["file"]), int(row["pages"])) for row in rows)
            return {each.filename: (each.header_offset, each.file_size, each.CRC, n) for each, n in found}
    except (zipfile.BadZipFile, KeyError):
        raise damaged(archive.key) from None


class _StoredFile(io.RawIOBase):
    """Lets `zipfile` read only the parts that it needs."""

    def __init__(self, store: Store, result: Result) -> None:
        self._store = store
        self._result = result
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max((0, self._position, self._result.size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        content = b"".join(self._store.read(self._result.key, self._position, self._position + len(view)))
        view[: len(content)] = content
        self._position += len(content)
        return len(content)
