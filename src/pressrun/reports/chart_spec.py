"""A chart's spec as its author wrote it, so that a warning or a failure can name the file and line."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pressrun.errors import InvalidInput, ReportError
from pressrun.reports.chart_fields import missing_fields, views
from pressrun.reports.charts import draw_chart
from pressrun.reports.data import parse_json

_MARKS = (
    "arc area bar boxplot circle errorband errorbar geoshape image line point rect rule square text "
    "tick trail"
)
_STRING = re.compile(r'("(?:[^"\\]|\\.)*")(\s*:)?')
_NAMED_IN_A_CAUSE = re.compile(r"""["'`]([^"'`]+)["'`]|: ([^:]+)$""")
_MOST_LISTED_FIELDS = 12


@dataclass(frozen=True)
class ChartSpec:
    """The path and content of a Vega-Lite file."""

    path: str
    content: bytes

    def draw(self, rows: list[Any], locale: str) -> str:
        """The chart as SVG."""
        self._check_marks()
        try:
            return draw_chart(self._parsed, rows, locale)
        except ReportError as error:
            named = (quoted or last for quoted, last in _NAMED_IN_A_CAUSE.findall(str(error)))
            lines = (self._line(name, is_key=name == "url") for name in named)
            raise ReportError(f"{self._place(next(filter(None, lines), None))}: {error}") from None

    def warnings(self, rows: list[Any]) -> list[str]:
        """What a chart that could be drawn ignores."""
        warnings = [
            f"{self._place(self._field_line(name))}: no row has the field `{name}`; {_advice(name, rows)}"
            for name in missing_fields(self._parsed, rows)
        ]
        if self._has_own_rows():
            warnings.append(
                f"{self._place(self._line('data', is_key=True, depth=1))}: the spec's own rows are replaced "
                "by the chart's `data` in report.toml; remove them, or move them into a layer"
            )
        return warnings

    @cached_property
    def _parsed(self) -> dict[str, Any]:
        spec = parse_json(self.content, self.path, exact=False)
        if not isinstance(spec, dict):
            raise InvalidInput(f'{self.path} must be a JSON object, such as {{"mark": "bar"}}')
        return spec

    def _check_marks(self) -> None:
        for view in views(self._parsed):
            mark = view.get("mark")
            kind, key = (mark.get("type"), "type") if isinstance(mark, dict) else (mark, "mark")
            if mark is not None and kind not in _MARKS.split():
                line = self._line(kind, after=key) or self._line("mark", is_key=True)
                cause = "the mark has no `type`" if kind is None else f"unknown mark {kind!r}"
                raise ReportError(f"{self._place(line)}: {cause}; use one of {', '.join(_MARKS.split())}")

    def _has_own_rows(self) -> bool:
        data, datasets = self._parsed.get("data"), self._parsed.get("datasets")
        if not isinstance(data, dict):
            return False
        named = datasets.get(str(data.get("name"))) if isinstance(datasets, dict) else None
        return bool(data.get("values") or data.get("sequence") or named)

    def _field_line(self, name: str) -> int | None:
        in_expression = re.search(rf"datum\W+{re.escape(name)}\b", self._text)
        fallback = self._text.count("\n", 0, in_expression.start()) + 1 if in_expression else None
        return self._line(name, after="field") or self._line(name) or fallback

    @cached_property
    def _text(self) -> str:
        return self.content.decode(json.detect_encoding(self.content))

    def _line(self, text: object, *, is_key: bool = False, after: str = "", depth: int = 0) -> int | None:
        """The first line with that JSON string: perhaps only `after` a key, or at a `depth` of objects."""
        key, level, position = "", 0, 0
        for found in _STRING.finditer(self._text):
            between, position = self._text[position : found.start()], found.end()
            level += between.count("{") - between.count("}")
            string = json.loads(found[1])
            if string == text and bool(found[2]) == is_key and after in ("", key) and depth in (0, level):
                return self._text.count("\n", 0, found.start()) + 1
            key = string if found[2] else key
        return None

    def _place(self, line: int | None) -> str:
        return f"{self.path}, line {line}" if line else self.path


def _advice(name: str, rows: list[Any]) -> str:
    fields = list(dict.fromkeys(key for row in rows if isinstance(row, dict) for key in row))
    if name in fields:
        return "write `\\\\` before a dot or bracket in its name, and see that no transform drops it"
    listed = ", ".join(fields[:_MOST_LISTED_FIELDS]) + (", …" if len(fields) > _MOST_LISTED_FIELDS else "")
    return "check its spelling" + (f" (the rows of `data` have {listed})" if fields else "")
