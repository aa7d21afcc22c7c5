import re
import subprocess
import sys
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from pressrun.errors import ReportError
from pressrun.reports.charts.drawing import draw_chart

BARS = {
    "mark": {"type": "bar", "clip": True},
    "encoding": {"x": {"field": "name", "type": "nominal"}, "y": {"field": "amount", "type": "quantitative"}},
}
ROWS = [{"name": "North", "amount": Decimal("1234567.5"), "day": "2026-10-04", "url": "only a column"}]


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_rows_replace_the_specs_own_data():
    svg = draw_chart({**BARS, "data": {"values": [{"name": "Draft", "amount": 1, "url": ""}]}}, ROWS, "en-US")
    assert "viewBox" in ElementTree.fromstring(svg).attrib
    assert {"North", "1,200,000"} <= set(texts(svg))
    assert "Draft" not in svg


def test_no_rows_give_empty_axes():
    assert "amount" in texts(draw_chart(BARS, [], "en-US"))


@pytest.mark.parametrize(
    ("locale", "expected"),
    [
        ("en-US", "$1,234,567.50 Sunday October 10/04/2026"),
        ("de-DE", "1.234.567,50\xa0€ Sonntag Oktober 04.10.2026"),
        ("en-IN", "₹12,34,567.50 Sunday October 04/10/2026"),
        ("ja", "$1,234,567.50 日曜日 10月 2026/10/04"),
    ],
)
def test_formats_follow_the_locale(locale, expected):
    label = "format(datum.amount, '$,.2f') + utcFormat(toDate(datum.day), ' %A %B %x')"
    spec = {
        "transform": [{"calculate": label, "as": "t"}],
        "mark": "text",
        "encoding": {"text": {"field": "t"}},
    }
    assert texts(draw_chart(spec, ROWS, locale)) == [expected]


def test_ids_are_stable_and_differ_between_charts():
    spec = {**BARS, "encoding": {**BARS["encoding"], "color": {"field": "amount", "type": "quantitative"}}}
    first, other, again = (draw_chart(spec, rows, "en-US") for rows in (ROWS, ROWS * 2, ROWS))
    ids = set(re.findall(r' id="([^"]+)"', first))
    assert first == again
    assert len(ids) >= 2
    assert ids == set(re.findall(r"url\(#([^)]+)\)", first))
    assert not any(name in other for name in ids)


def test_text_in_rows_stays_text():
    name = '</svg><script>x</script> id="a" fill="url(b)" & {{ c }}'
    spec = {"mark": "text", "encoding": {"text": {"field": "name"}}}
    assert texts(draw_chart(spec, [{"name": name}], "en-US")) == [name]


@pytest.mark.parametrize(
    "spec",
    [
        {**BARS, "data": {"url": "rows.json"}},
        {"layer": [{**BARS, "data": {"url": "rows.json"}}]},
        {**BARS, "transform": [{"lookup": "name", "from": {"data": {"url": "rows.json"}, "key": "name"}}]},
        {"mark": "image", "encoding": {"url": {"field": "name"}}},
        {**BARS, "mark": {"type": "bar", "fill": "url(paint.svg#a)"}},
    ],
)
def test_loading_a_url_is_refused(spec):
    with pytest.raises(ReportError, match="cannot load a URL"):
        draw_chart(spec, ROWS, "en-US")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({}, "the spec needs one of mark"),
        ({**BARS, "mark": "bars"}, "check the spec's marks"),
        ({**BARS, "transform": [{"calculate": "datum.(", "as": "a"}]}, "Unexpected token"),
        ({**BARS, "transform": [{"calculate": "datum.a.b", "as": "c"}]}, "reading 'b'"),
        (
            {"mark": "bar", "encoding": {"color": {"field": "name", "scale": {"scheme": "odd"}}}},
            "scheme name: odd",
        ),
    ],
)
def test_a_failure_has_a_short_cause_and_spoils_no_later_chart(spec, cause, capfd):
    with pytest.raises(ReportError, match=cause) as failure:
        draw_chart(spec, ROWS, "en-US")
    assert not re.search(r"\n|https:|North", str(failure.value))
    assert capfd.readouterr().err == ""
    assert "North" in texts(draw_chart(BARS, ROWS, "en-US"))


def test_rows_that_are_not_json_are_refused():
    with pytest.raises(ReportError, match="unsupported"):
        draw_chart(BARS, [{"name": object()}], "en-US")


def test_the_version_is_known_without_loading_the_library():
    script = (
        "import sys, pressrun.reports.charts.drawing as c; "
        "print(c.LIBRARY_VERSION, 'vl_convert' in sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert re.fullmatch(r"vl-convert \d\S+ False\n", output)
