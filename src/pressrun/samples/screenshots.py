"""Draws small wireframe pictures of web pages, which stand in for screenshots in the assessment."""

import base64
import random
import struct
import zlib
from typing import Literal

Element = Literal["menu", "heading", "text", "picture", "field", "button"]
_Box = tuple[int, int, int, int]  # left, top, width, height

_WIDTH, _HEIGHT = 320, 128
_PALETTE = bytes.fromhex("ffffff dfe3ea 27305c e0442e")
_PAPER, _GREY, _INK, _MARK = range(4)


def screenshot(marked: Element, chance: random.Random) -> str:
    """A page with a red frame around one element, as a PNG `data:` URL."""
    picture_left, column = chance.choice([(16, 160), (184, 16)])
    boxes: dict[Element, _Box] = {
        "menu": (208, 8, 96, 4),
        "heading": (column, 32, chance.randrange(72, 136, 8), 8),
        "text": (column, 48, 144, 20),
        "picture": (picture_left, 32, 120, 84),
        "field": (column, 78, 144, 14),
        "button": (column, 102, chance.randrange(48, 80, 8), 14),
    }
    rows = [bytearray(_WIDTH) for _ in range(_HEIGHT)]
    _fill(rows, (0, 0, _WIDTH, 20), _GREY)
    _fill(rows, (16, 6, 32, 8), _INK)
    for index in range(3):
        _fill(rows, (208 + 36 * index, 8, 24, 4), _INK)
        _fill(rows, (column, 48 + 8 * index, chance.randrange(96, 148, 8), 4), _GREY)
    _fill(rows, boxes["heading"], _INK)
    _fill(rows, boxes["picture"], _GREY)
    _frame(rows, boxes["field"], _GREY)
    _fill(rows, boxes["button"], _INK)
    left, top, width, height = boxes[marked]
    _frame(rows, (left - 5, top - 5, width + 10, height + 10), _MARK)
    return "data:image/png;base64," + base64.b64encode(_png(rows)).decode()


def _fill(rows: list[bytearray], box: _Box, colour: int) -> None:
    left, top, width, height = box
    for row in rows[top : top + height]:
        row[left : left + width] = bytes([colour]) * width


def _frame(rows: list[bytearray], box: _Box, colour: int) -> None:
    left, top, width, height = box
    for y in (top, top + height - 1):
        _fill(rows, (left, y, width, 1), colour)
    for x in (left, left + width - 1):
        _fill(rows, (x, top, 1, height), colour)


def _png(rows: list[bytearray]) -> bytes:
    header = struct.pack(">IIBBBBB", _WIDTH, _HEIGHT, 8, 3, 0, 0, 0)  # a palette index of 8 bits per pixel
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows), 9)
    png = b"\x89PNG\r\n\x1a\n"
    for chunk in (b"IHDR" + header, b"PLTE" + _PALETTE, b"IDAT" + pixels, b"IEND"):
        png += struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png
