"""Where each printed section falls in its document: page numbers, blank pages and contents entries."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from pressrun.document.parts import Heading, place_id
from pressrun.reports.definition import SectionRule
from pressrun.reports.plan import Document, Plan, Section


class PrintedSection(msgspec.Struct, frozen=True, array_like=True):
    """What is known of one printed section without reading its PDF."""

    key: str
    sizes: list[tuple[float, float]]
    # Each with its page in the section, from 0.
    headings: list[tuple[Heading, int]] = []
    warnings: list[str] = []


@dataclass(frozen=True)
class OverlayPage:
    """A page that gets the overlay, with the numbers that the overlay sees."""

    place: int
    size: tuple[float, float]
    # From 1, as the overlay sees them.
    page: int
    section_page: int
    section_pages: int


@dataclass(frozen=True)
class Placement:
    """Where one printed section starts in its document."""

    place: int
    section: Section
    rule: SectionRule
    printed: PrintedSection
    first_page: int
    blank_before: bool


class Layout:
    """The sections of one document, laid end to end."""

    def __init__(
        self, plan: Plan, rules: list[SectionRule], document: Document, printed: Mapping[int, PrintedSection]
    ) -> None:
        self.placements: list[Placement] = []
        self.pages = 0
        for place in document.sections:
            section = plan.sections[place]
            rule = rules[section.rule]
            blank = rule.start == "odd" and self.pages % 2 == 1
            self.placements.append(
                Placement(place, section, rule, printed[place], self.pages + blank + 1, blank)
            )
            self.pages += blank + len(printed[place].sizes)

    def contents(self) -> list[dict[str, Any]]:
        entries = []
        for part, placed in enumerate(self.placements):
            if placed.rule.outline:
                entries.append(_entry(placed.section.title, 1, placed.first_page, place_id(part)))
            # A contents section's own headings could change it without end.
            if not placed.section.contents:
                entries += [
                    _entry(heading.title, heading.level, placed.first_page + page, place_id(part, number))
                    for number, (heading, page) in enumerate(placed.printed.headings)
                ]
        return entries

    def overlay_pages(self) -> Iterator[OverlayPage]:
        for placed in self.placements:
            sizes = placed.printed.sizes if placed.rule.overlay else []
            for offset, size in enumerate(sizes):
                yield OverlayPage(placed.place, size, placed.first_page + offset, offset + 1, len(sizes))


def _entry(title: str, level: int, page: int, target: str) -> dict[str, Any]:
    return {"title": title, "level": level, "page": page, "href": f"#{target}"}
