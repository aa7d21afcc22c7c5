"""Works out an export's sections from its report and data, and packs the data so that each loads its own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from pressrun.errors import InvalidInput, ReportError, TooLarge
from pressrun.limits import Limits
from pressrun.reports.data import encode_json, parse_json
from pressrun.reports.definition import FILE, SectionRule, field_name
from pressrun.reports.filenames import UniqueNames, safe_filename
from pressrun.reports.filters import parse_locale
from pressrun.reports.lists import Data, list_at, without_lists
from pressrun.reports.plan import Document, Plan, Section, Span
from pressrun.reports.snapshot import Snapshot, normal_path
from pressrun.reports.templates import Names, Templates
from pressrun.store.inputs import digest

DEFAULT_LOCALE = "en-US"
# Titles come back in every status and event.
_LONGEST_TITLE = 1000


def make_plan(
    name: str, snapshot: Snapshot, data: Data, files: Mapping[str, str], split: bool, limits: Limits
) -> tuple[Plan, list[bytes]]:
    """The plan, and the inputs that it names by digest. `files` gives the digest of each sent file."""
    try:
        return _Planner(snapshot, data, split, limits).plan(name, files)
    except ReportError as error:
        raise InvalidInput(f"{FILE}: {error}") from None
    except UnicodeEncodeError:
        raise InvalidInput("the data holds half of a surrogate pair, which is not a character") from None


class _Planner:
    def __init__(self, snapshot: Snapshot, data: Data, split: bool, limits: Limits) -> None:
        self._snapshot = snapshot
        self._definition = snapshot.definition
        self._templates = Templates(snapshot, limits)
        self._data = data
        self._split = split
        self._limits = limits
        self._lists = self._find_lists()
        self._shared = without_lists(data, self._lists, split=split)
        self._locale = self._locale_from(self._definition.locale, "locale", DEFAULT_LOCALE, {"data": data})

    def plan(self, name: str, files: Mapping[str, str]) -> tuple[Plan, list[bytes]]:
        self._check_chart_specs()
        items, list_spans, item_spans = _pack(self._lists)
        shared, snapshot = encode_json(self._shared), self._snapshot.encode()
        sections = self._sections(item_spans)
        names = {"data": self._data}
        title = self._title(self._definition.title or name, "title", self._locale, names)
        wanted = self._templates.text(self._definition.filename or name, "filename", self._locale, names)
        filename = safe_filename(wanted, ".zip" if self._split else ".pdf", "report")
        whole = Document(title, filename, self._locale, 0, list(range(len(sections))))
        documents = self._documents_per_item(sections) if self._split else [whole]
        if not sections or not documents:
            raise InvalidInput("there is nothing to print: this data gives no sections")
        plan = Plan(
            title=title,
            filename=filename,
            split=self._split,
            sections=sections,
            documents=documents,
            lists=list_spans,
            snapshot=digest(snapshot),
            shared=digest(shared),
            items=digest(items),
            files=dict(files),
            strict=self._definition.strict,
        )
        return plan, [snapshot, shared, items]

    def _find_lists(self) -> dict[str, list[Any]]:
        repeated = self._definition.repeated_lists
        if self._split and len(repeated) != 1:
            found = f"several: {', '.join(repeated)}" if repeated else "none: no section has `each`"
            raise InvalidInput(f"split needs a report that repeats over exactly one list; it has {found}")
        lists = {}
        for number, rule in enumerate(self._definition.sections):
            if rule.each is not None:
                try:
                    lists[rule.each] = list_at(self._data, rule.each)
                except ValueError as error:
                    raise ReportError(f"{field_name(number, 'each')}: {error}") from None
        return lists

    def _check_chart_specs(self) -> None:
        for path in {chart.spec for rule in self._definition.sections for chart in rule.charts.values()}:
            if not isinstance(parse_json(self._snapshot.files[normal_path(path)], path), dict):
                raise InvalidInput(f"{path} must be a JSON object: a Vega-Lite specification")

    def _candidates(self) -> Iterator[tuple[int, SectionRule, int]]:
        """Each rule with each index that it repeats for. Neighbours over one list go item by item."""
        for each, group in groupby(enumerate(self._definition.sections), lambda pair: pair[1].each):
            rules = [(number, rule) for number, rule in group if rule.split or not self._split]
            for index in [0] if each is None else range(1, len(self._lists[each]) + 1):
                yield from ((number, rule, index) for number, rule in rules)

    def _names(self, rule: SectionRule, index: int) -> Names:
        if rule.each is None:
            return {"data": self._shared if self._split else self._data}
        return {"data": self._shared, "item": self._lists[rule.each][index - 1], "index": index}

    def _sections(self, item_spans: dict[str, list[Span]]) -> list[Section]:
        sections: list[Section] = []
        for number, rule, index in self._candidates():
            names, locale = self._names(rule, index), self._locale
            if rule.when and not self._templates.value(
                rule.when, _field(number, "when", index), locale, names, bool
            ):
                continue
            if len(sections) == self._limits.sections:
                raise TooLarge(f"more than {self._limits.sections} sections (PRESSRUN_MAX_SECTIONS)")
            locale = self._locale_from(rule.locale, _field(number, "locale", index), locale, names)
            title = self._title(rule.title, _field(number, "title", index), locale, names)
            item = None if rule.each is None else item_spans[rule.each][index - 1]
            sections.append(Section(number, title, locale, rule.contents, list(rule.charts), index, item))
        return sections

    def _title(self, source: str, field: str, locale: str, names: Names) -> str:
        title = self._templates.text(source, field, locale, names)
        if len(title) > _LONGEST_TITLE:
            raise TooLarge(
                f"{FILE}: {field}: it gives {len(title)} characters, and the limit is {_LONGEST_TITLE}"
            )
        return title

    def _locale_from(self, source: str | None, field: str, default: str, names: Names) -> str:
        locale = self._templates.text(source or "", field, default, names) or default
        try:
            parse_locale(locale)
        except ValueError as error:
            raise ReportError(f"{field}: {error}") from None
        return locale.replace("_", "-")

    def _documents_per_item(self, sections: list[Section]) -> list[Document]:
        places_by_item = defaultdict(list)
        for place, section in enumerate(sections):
            places_by_item[section.index].append(place)
        common = places_by_item.pop(0, [])
        documents, unique = [], UniqueNames()
        for index, places in sorted(places_by_item.items()):
            own = [sections[place] for place in places]
            filename = unique.claim(safe_filename(self._wanted_filename(own), ".pdf", str(index)))
            # Not the report's title, which may have read the whole list.
            documents.append(Document(own[0].title, filename, own[0].locale, index, sorted(common + places)))
        return documents

    def _wanted_filename(self, sections: list[Section]) -> str:
        for section in sections:
            rule = self._definition.sections[section.rule]
            if rule.filename:
                field = _field(section.rule, "filename", section.index)
                return self._templates.text(
                    rule.filename, field, section.locale, self._names(rule, section.index)
                )
        return sections[0].title


def _field(rule: int, key: str, index: int) -> str:
    return field_name(rule, key) + (f" (item {index})" if index else "")


def _pack(lists: dict[str, list[Any]]) -> tuple[bytes, dict[str, Span], dict[str, list[Span]]]:
    """The lists as JSON arrays, end to end, with where each list and each item lies."""
    packed = bytearray()
    list_spans: dict[str, Span] = {}
    item_spans: dict[str, list[Span]] = {}
    for path, items in lists.items():
        opening = len(packed)
        spans: list[Span] = []
        packed += b"["
        for item in items:
            packed += b"," if spans else b""
            start = len(packed)
            packed += encode_json(item)
            spans.append((start, len(packed)))
        packed += b"]"
        list_spans[path], item_spans[path] = (opening, len(packed)), spans
    return bytes(packed), list_spans, item_spans
