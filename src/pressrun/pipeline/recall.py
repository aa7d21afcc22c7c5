"""Spares a re-export the rendering of sections whose every input is as it was.

A section's key in the cache is a hash of its HTML, which only rendering gives. So each run of sections leaves
a note in the cache, with what rendering told of each section under a hash of all that the section can read.
"""

import hashlib
import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from pressrun.pipeline.context import AttemptContext, load_inputs
from pressrun.pipeline.render import RenderedSection, first_of, render_sections
from pressrun.reports.page import Page

# A note costs a read and three writes, which fewer sections would not win back.
_FEWEST_SECTIONS = 8


def _digest_of_program() -> bytes:
    """Our own source, Python, and the version of every installed library."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    libraries = sorted({found.name for folder in sys.path for found in Path(folder).glob("*-info")})
    return _digest(sys.version, libraries, [source.read_bytes() for source in sources])


def _digest(*parts: object) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode(parts)).digest()


# Now, since an upgrade may replace the files under a process that goes on running.
_PROGRAM = _digest_of_program()


def recall_or_render(context: AttemptContext, engine: str, places: Sequence[int]) -> list[RenderedSection]:
    """As `render_sections`, but a section that `is_recalled` comes without its page."""
    # A deployment's extension may read anything, and a split export's time goes on its many PDFs.
    is_pointless = len(places) < _FEWEST_SECTIONS or not context.reuse or load_inputs(context).plan.split
    if is_pointless or context.limits.extensions:
        return render_sections(context, engine, places)
    note = _Note(context, engine, places[0])
    sections = first_of(map(note.section_at, places))
    note.save()
    return sections


class _Note:
    """What rendering told of the run of sections that starts at one place."""

    def __init__(self, context: AttemptContext, engine: str, start: int) -> None:
        self._context = context
        self._engine = engine
        self._inputs = load_inputs(context)
        self._cache = context.cache()
        plan = self._inputs.plan
        common = plan.snapshot, plan.shared, plan.params, plan.files, [*plan.lists], plan.streamed
        self._key = self._cache.key("note", _PROGRAM, engine, repr(context.limits), _digest(start, *common))
        entry = self._cache.reusable(self._key)
        self._earlier = (
            msgspec.msgpack.decode(entry.payload, type=dict[bytes, RenderedSection]) if entry else {}
        )
        self._now: dict[bytes, RenderedSection] = {}

    def section_at(self, place: int) -> RenderedSection:
        inputs = self._own_inputs(place)
        if inputs and inputs in self._earlier:
            self._now[inputs] = self._earlier[inputs]
            return self._now[inputs]
        # `random` and `lipsum` draw from this generator, however a template reaches them.
        before = random.getstate()
        [section] = render_sections(self._context, self._engine, [place])
        if inputs and random.getstate() == before:
            prepared = replace(section.prepared, page=Page(""))
            self._now[inputs] = replace(section, prepared=prepared, is_recalled=True)
        return section

    def save(self) -> None:
        if self._now:
            self._cache.will_use([self._key])
        if self._now.keys() - self._earlier.keys():
            self._cache.will_write([self._key])
            self._cache.write(self._key, msgspec.msgpack.encode(self._now), b"", "note")

    def _own_inputs(self, place: int) -> bytes | None:
        """Their digest. None for a section that can read whole lists, or that needs more than a template."""
        section = self._inputs.plan.sections[place]
        rule = self._inputs.definition.sections[section.rule]
        if not section.item or section.charts or rule.pdf or rule.stationery:
            return None
        # Where its item lies in the store does not matter.
        described = msgspec.structs.replace(section, item=None)
        return _digest(place, described, self._inputs.read_items(section.item))
