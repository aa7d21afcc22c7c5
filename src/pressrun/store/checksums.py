"""Encodings that carry their own checksum. What was stored before they did is read without one."""

import hashlib
import re
from typing import TypeVar

import msgspec

from pressrun.errors import Damaged

Value = TypeVar("Value")

# MessagePack never uses this byte.
_MSGPACK_MARK = b"\xc1"
_LAST_MEMBER = re.compile(rb',"checksum":"([^"]*)"\}\Z')
_DECODING_FAULTS = (msgspec.DecodeError, UnicodeError, RecursionError)


def damaged(key: str) -> Damaged:
    return Damaged(f"{key} is damaged in the store (PRESSRUN_STORE)")


def to_json(facts: msgspec.Struct) -> bytes:
    """An object whose last member is the checksum of all before it."""
    members = msgspec.json.encode(facts)[:-1]
    return b'%b,"checksum":"%b"}' % (members, _checksum(members))


def from_json(key: str, stored: bytes, kind: type[Value]) -> Value:
    if (last := _LAST_MEMBER.search(stored)) and last[1] != _checksum(stored[: last.start()]):
        raise damaged(key)
    try:
        return msgspec.json.decode(stored, type=kind)
    except _DECODING_FAULTS:
        raise damaged(key) from None


def to_msgpack(value: object) -> bytes:
    body = msgspec.msgpack.encode(value)
    return _MSGPACK_MARK + _checksum(body) + _MSGPACK_MARK + body


def from_msgpack(key: str, stored: bytes, decoder: msgspec.msgpack.Decoder[Value]) -> Value:
    if stored.startswith(_MSGPACK_MARK):
        checksum, _, stored = stored[1:].partition(_MSGPACK_MARK)
        if checksum != _checksum(stored):
            raise damaged(key)
    try:
        return decoder.decode(stored)
    except _DECODING_FAULTS:
        raise damaged(key) from None


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:16].encode()
