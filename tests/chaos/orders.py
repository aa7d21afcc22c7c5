"""The exports to ask for, and what each must hold. Every page is marked with text like `@@a mark@@`."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

from tests.support.reports import write_report

_CHAPTERS = """
[[section]]
template = "chapter.html"
each = "chapters"
title = "{{ item.name }}"
filename = "{{ item.name }}.pdf"
"""
_FRONT = """
overlay = "overlay.html"

[[section]]
template = "cover.html"
title = "Cover"
outline = 0

[[section]]
template = "contents.html"
title = "Contents"
contents = true
outline = 0
"""
_CHART = {
    "mark": "bar",
    "encoding": {
        "y": {"field": "label", "type": "nominal", "axis": {"labelLimit": 0}},
        "x": {"field": "value", "type": "quantitative"},
    },
}
_FILES = {
    "cover.html": "<!DOCTYPE html><p>@@cover {{ data.name }}@@",
    "contents.html": "<!DOCTYPE html>{% for e in contents %}<p>@@{{ e.title }} at {{ e.page }}@@{% endfor %}",
    "overlay.html": '<p style="position: absolute; bottom: 0">@@page {{ page }} of {{ pages }}@@</p>',
    "chart.vl.json": json.dumps(_CHART),
    "chapter.html": """<!DOCTYPE html>
{% if item.rows %}{{ charts.bars }}{% endif %}
{% for part in range(item.pages) %}
<p {% if part %}style="break-before: page"{% endif %}>@@{{ item.name }} part {{ part }}@@</p>
{% endfor %}
{% if item.millis %}
<script>window.pressrunReady = new Promise((go) => setTimeout(go, {{ item.millis }}))</script>
{% endif %}""",
}
_REPORTS = {
    "plain": _CHAPTERS,
    "slow": _CHAPTERS + "scripts = true",
    "book": _FRONT + _CHAPTERS,
    "charted": _FRONT + _CHAPTERS + 'charts.bars = { spec = "chart.vl.json", data = "item.rows" }',
}
# Report, split, the most chapters, and how often. A book's contents must fit one page.
_MIX = [
    (("plain", False, 6), 4),
    (("plain", False, 100), 1),
    (("plain", True, 10), 1),
    (("book", False, 20), 2),
    (("charted", False, 8), 2),
    (("charted", True, 4), 1),
]


def write_reports(folder: Path) -> Path:
    for name, toml in _REPORTS.items():
        write_report(folder / name, toml, _FILES)
    return folder


@dataclass(frozen=True)
class Order:
    # Its idempotency key too.
    name: str
    report: str
    # Of each chapter.
    pages: tuple[int, ...]
    split: bool = False
    reuse: bool = True
    concurrency: int = 2
    # How long each chapter of a `slow` report takes to print.
    millis: int = 0

    @property
    def chapters(self) -> dict[str, int]:
        return {f"{self.name}-c{number}": pages for number, pages in enumerate(self.pages, 1)}

    @property
    def charts(self) -> int:
        return len(self.pages) if self.report == "charted" else 0

    @property
    def titles(self) -> list[str]:
        return [*(["Cover", "Contents"] if self._has_front else []), *self.chapters]

    @property
    def body(self) -> dict:
        chapters = [
            {
                "name": name,
                "pages": pages,
                "millis": self.millis,
                "rows": [{"label": f"@@chart {name}@@", "value": pages}] if self.charts else [],
            }
            for name, pages in self.chapters.items()
        ]
        options = {"split": self.split, "reuse": self.reuse, "concurrency": self.concurrency}
        return {"report": self.report, "data": {"name": self.name, "chapters": chapters}, **options}

    def documents(self) -> list[list[list[str]]]:
        """The marks on each page of each PDF, sorted within the page."""
        groups = [{name: pages} for name, pages in self.chapters.items()] if self.split else [self.chapters]
        return [self._document(chapters) for chapters in groups]

    @property
    def _has_front(self) -> bool:
        return self.report in ("book", "charted")

    def _document(self, chapters: dict[str, int]) -> list[list[str]]:
        contents: list[str] = []
        pages = [[f"cover {self.name}"], contents] if self._has_front else []
        for name, count in chapters.items():
            contents.append(f"{name} at {len(pages) + 1}")
            pages += [[f"{name} part {part}"] for part in range(count)]
            if self.charts:
                pages[-count].append(f"chart {name}")
        if self._has_front:
            for number, page in enumerate(pages, 1):
                page.append(f"page {number} of {len(pages)}")
        return [sorted(page) for page in pages]


def seeded_order(seed: int, number: int) -> Order:
    chance = random.Random(f"{seed} order {number}")
    [(report, split, most)] = chance.choices(*zip(*_MIX, strict=True))
    pages = tuple(chance.randint(1, 3) for _ in range(chance.randint(1, most)))
    return Order(f"e{number}", report, pages, split, chance.random() < 0.7, chance.randint(1, 4))
