"""The sections that one report and its data give. Stored with each attempt."""

from collections.abc import Iterable
from functools import cached_property

import msgspec

from pressrun.errors import ReportError

_MOST_WARNINGS_NAMED = 20

# Where a list or an item lies in the stored items: its first byte, and the one after its last.
Span = tuple[int, int]


class Section(msgspec.Struct, frozen=True, array_like=True):
    """One section to print: a `[[section]]`, for one item if it is repeated."""

    # Its place among report.toml's `[[section]]` tables.
    rule: int
    title: str
    locale: str
    contents: bool
    charts: list[str]
    # From 1 for a repeated section, otherwise 0.
    index: int
    item: Span | None

    @property
    def label(self) -> str:
        """How errors and warnings name it."""
        return f'section "{self.title}"' + (f" (item {self.index})" if self.index else "")


class Document(msgspec.Struct, frozen=True, array_like=True):
    """One PDF. An export has one, unless it is split."""

    title: str
    filename: str
    locale: str
    # The item that it is for, from 1; 0 where the export is not split.
    index: int
    # Places in `Plan.sections`.
    sections: list[int]


class Plan(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """What an attempt prints, in order, and where its inputs lie in the store."""

    version: int = 1
    title: str
    filename: str
    split: bool
    sections: list[Section]
    documents: list[Document]
    lists: dict[str, Span]
    # Digests of the stored inputs: the report, the data without its repeated lists, those lists,
    # and each file that came with the export.
    snapshot: str
    shared: str
    items: str
    files: dict[str, str]
    # About the data, rather than any one section.
    warnings: list[str] = []
    strict: bool = False
    # Whether the list came as a stream, so that no section can read it whole.
    streamed: bool = False

    @classmethod
    def decode(cls, stored: bytes) -> "Plan":
        return msgspec.json.decode(stored, type=cls)

    def refuse_if_strict(self, warnings: Iterable[str]) -> None:
        if self.strict and (found := list(dict.fromkeys(warnings))):
            raise ReportError(f"{'; '.join(found[:_MOST_WARNINGS_NAMED])} (report.toml has strict = true)")

    @cached_property
    def body(self) -> list[int]:
        """The sections that can be printed before any page number is known."""
        return [place for place, section in enumerate(self.sections) if not section.contents]

    @cached_property
    def contents(self) -> list[int]:
        return [place for place, section in enumerate(self.sections) if section.contents]

    @cached_property
    def charts(self) -> list[tuple[int, str]]:
        return [(place, name) for place, section in enumerate(self.sections) for name in section.charts]
