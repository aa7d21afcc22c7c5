"""Chromium's Type 3 fonts, which hold variable, CFF and colour fonts as one drawing per glyph.

A glyph has the same code in every subset, so these unite as TrueType subsets do.
"""

from collections.abc import Callable

from msgspec.structs import replace
from pikepdf import Object

from pressrun.document import syntax
from pressrun.document.fonts.agreement import agree
from pressrun.document.fonts.descriptor import read_descriptor
from pressrun.document.fonts.to_unicode import read_to_unicode, write_to_unicode
from pressrun.document.payload import Type3Subset
from pressrun.document.writing.writer import PdfWriter

# Glyphs are named `g` and their id in hexadecimal. This one also fills the codes that are not used.
_NOTDEF = "/g0"


def read_type3(font: Object, slot: int, slot_of: Callable[[Object], int]) -> Type3Subset:
    name, descriptor = read_descriptor(font)
    first, *names = font.Encoding.Differences.unparse(resolved=True).decode()[1:-1].split()
    if first != "0" or font.FirstChar != 0:
        raise ValueError("the codes do not start at 0")
    widths = font.Widths.unparse(resolved=True)[1:-1].split()
    drawings = font.CharProcs
    used = {
        code: (glyph, drawings[glyph], float(widths[code]))
        for code, glyph in enumerate(names)
        if code == 0 or glyph != _NOTDEF
    }
    last = max(used)
    block = int(used[last][0][2:], 16) - last
    left, bottom, right, top = map(float, font.FontBBox)
    text = read_to_unicode(font)
    matrix = font.FontMatrix.unparse(resolved=True)
    named = {kind: dict(entries.items()) for kind, entries in font.get("/Resources", {}).items()}

    # Nothing may fail from here on: whatever has a slot must be used.
    glyphs = {code: (glyph, slot_of(drawing), width) for code, (glyph, drawing, width) in used.items()}
    resources = {kind: {key: slot_of(value) for key, value in each.items()} for kind, each in named.items()}
    return Type3Subset(
        slot, name, descriptor, matrix, block, (left, bottom, right, top), glyphs, text, resources
    )


def with_numbers(subset: Type3Subset, numbers: list[int]) -> Type3Subset:
    """Replaces slots by object numbers. Equal drawings have one number, so comparing numbers is enough."""
    return replace(
        subset,
        glyphs={code: (name, numbers[slot], width) for code, (name, slot, width) in subset.glyphs.items()},
        resources={
            kind: {key: numbers[slot] for key, slot in each.items()}
            for kind, each in subset.resources.items()
        },
    )


def type3_identity(subset: Type3Subset) -> tuple[object, ...]:
    return subset.name, subset.descriptor, subset.matrix, subset.block


def unite_type3(united: Type3Subset, subset: Type3Subset) -> bool:
    """Adds the subset's glyphs, unless the two disagree on any."""
    if not (
        agree(united.glyphs, subset.glyphs)
        and agree(united.text, subset.text)
        and all(agree(united.resources.get(kind, {}), each) for kind, each in subset.resources.items())
    ):
        return False
    united.glyphs |= subset.glyphs
    united.text |= subset.text
    for kind, each in subset.resources.items():
        united.resources.setdefault(kind, {}).update(each)
    # Chromium's glyphs are upside down, so it gives the greater y first.
    ours, theirs = united.bounds, subset.bounds
    united.bounds = (
        min(ours[0], theirs[0]),
        max(ours[1], theirs[1]),
        max(ours[2], theirs[2]),
        min(ours[3], theirs[3]),
    )
    return True


def write_type3(writer: PdfWriter, font: Type3Subset, name: bytes) -> bytes:
    """Writes what the font's dictionary refers to, and returns that dictionary."""
    by_code = [font.glyphs.get(code, (_NOTDEF, 0, 0.0)) for code in range(max(font.glyphs) + 1)]
    resources = b"".join(
        b"%b<<%b>>" % (syntax.name(kind), _named(each)) for kind, each in font.resources.items()
    )
    entries = [
        b"/Type/Font/Subtype/Type3/FirstChar 0/LastChar %d" % (len(by_code) - 1),
        b"/FontMatrix%b/FontBBox%b" % (font.matrix, syntax.number_array(font.bounds)),
        b"/FontDescriptor %d 0 R" % writer.add(b"<<%b/FontName%b>>" % (font.descriptor, name)),
        b"/Encoding<</Type/Encoding/Differences[0%b]>>" % "".join(glyph for glyph, _, _ in by_code).encode(),
        b"/Widths%b" % syntax.number_array(width for _, _, width in by_code),
        b"/CharProcs<<%b>>" % _named({glyph: number for glyph, number, _ in font.glyphs.values()}),
        b"/ToUnicode %d 0 R" % writer.share_compressed(write_to_unicode(font.text, code_bytes=1)),
        b"/Resources<<%b>>" % resources if resources else b"",
    ]
    return b"<<%b>>" % b"".join(entries)


def _named(numbers: dict[str, int]) -> bytes:
    return b"".join(b"%b %d 0 R" % (syntax.name(key), number) for key, number in numbers.items())
