"""Small fonts of each kind, all with one name. Each letter is a triangle of its own shape."""

import base64
import io
from string import ascii_lowercase

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib.tables.TupleVariation import TupleVariation

_GLYPHS = [".notdef", "space", *ascii_lowercase]
_ADVANCE = 600


def truetype(height: int = 700, *, advance: int = _ADVANCE, letters: str = ascii_lowercase) -> str:
    return _css(_with_outlines(_builder(True, advance, letters), height))


def cff(height: int = 700) -> str:
    builder = _builder(False)
    pens = {name: _draw(T2CharStringPen(_ADVANCE, None), name, height) for name in _GLYPHS}
    builder.setupCFF("Twin", {}, {name: pen.getCharString() for name, pen in pens.items()}, {})
    return _css(builder)


def variable() -> str:
    builder = _with_outlines(_builder(True), 500)
    builder.setupFvar([("wght", 100, 400, 900, "Weight")], [])
    taller = [(0, 0), (0, 300), (0, 0)] + [(0, 0)] * 4
    builder.setupGvar({name: [TupleVariation({"wght": (0, 1, 1)}, taller)] for name in ascii_lowercase})
    return _css(builder, "font-weight: 100 900")


def colour(red: float = 1.0) -> str:
    builder = _with_outlines(_builder(True), 700)
    builder.setupCOLR({name: [("z", 0), (name, 1)] for name in ascii_lowercase[:-1]})
    builder.setupCPAL([[(red, 0.2, 0, 1), (0, 0, 1, 0.5)]])
    return _css(builder)


def _builder(is_truetype: bool, advance: int = _ADVANCE, letters: str = ascii_lowercase) -> FontBuilder:
    builder = FontBuilder(1000, isTTF=is_truetype)
    # With equal dates too, only the glyphs tell two of these fonts apart.
    builder.updateHead(created=0xE0000000, modified=0xE0000000)
    builder.setupGlyphOrder(_GLYPHS)
    builder.setupCharacterMap({32: "space", **dict(zip(map(ord, letters), ascii_lowercase, strict=True))})
    builder.setupHorizontalMetrics(dict.fromkeys(_GLYPHS, (advance, 0)))
    builder.setupHorizontalHeader(ascent=900, descent=-200)
    builder.setupNameTable({"familyName": "Twin", "styleName": "Regular", "psName": "Twin"})
    return builder


def _with_outlines(builder: FontBuilder, height: int) -> FontBuilder:
    builder.setupGlyf({name: _draw(TTGlyphPen(None), name, height).glyph() for name in _GLYPHS})
    return builder


def _draw(pen, name: str, height: int):
    if name != "space":
        pen.moveTo((0, 0))
        # Only the first letters vary, so the font's bounds and descriptor stay the same.
        pen.lineTo((18 * _GLYPHS.index(name), height if name in "abc" else 700))
        pen.lineTo((550, 0))
        pen.closePath()
    return pen


def _css(builder: FontBuilder, descriptors: str = "") -> str:
    builder.setupOS2(fsType=0, sTypoAscender=900, sTypoDescender=-200, usWinAscent=900, usWinDescent=200)
    builder.setupPost()
    file = io.BytesIO()
    builder.save(file)
    url = f"data:font/otf;base64,{base64.b64encode(file.getvalue()).decode()}"
    return f"@font-face {{ font-family: Twin; src: url({url}); {descriptors} }} body {{ font: 20pt Twin }}"
