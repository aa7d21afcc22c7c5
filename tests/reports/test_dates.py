"""Moments show in the section's time zone, and everything else as it is written."""

import re

import pytest

from pressrun.errors import ReportError
from pressrun.reports.snapshot import Snapshot
from pressrun.reports.templates.rendering import Templates
from pressrun.settings import Settings

ZONE_MACRO = b"{% macro show(at) %}{{ at | time('HH') }} {{ timezone }} {{ locale }}{% endmacro %}"


@pytest.fixture(scope="module")
def templates():
    return Templates(Snapshot({"m.html": ZONE_MACRO}), Settings().limits)


@pytest.mark.parametrize(
    ("expression", "zone", "expected"),
    [
        ("'2026-09-30T22:30:00Z' | date", "Europe/Berlin", "01.10.2026"),
        ("'2026-09-30T22:30:00Z' | datetime", "Europe/Berlin", "01.10.2026, 00:30:00"),
        ("'2026-12-31T22:30:00Z' | time('short')", "Europe/Berlin", "23:30"),
        ("'2026-07-01T12:00:00Z' | time('long')", "Europe/Berlin", "14:00:00 MESZ"),
        ("'2026-10-25T01:30:00Z' | time('HH:mm z')", "Europe/Berlin", "02:30 MEZ"),
        ("'2026-09-30T22:30:00-05:00' | datetime('d. HH:mm')", "", "30. 22:30"),
        ("'2026-09-30T22:30:00' | datetime('d. HH:mm')", "Asia/Tokyo", "30. 22:30"),
        ("'2026-09-30T22:30:00' | time('full')", "", "22:30:00"),
        ("'2026-09-30' | date", "America/Lima", "30.09.2026"),
        ("'2026-09-30' | datetime", "America/Lima", "30.09.2026"),
        ("'14:05' | time('short')", "America/Lima", "14:05"),
        ("'9999-12-31T23:59:59Z' | date", "Asia/Tokyo", "31.12.9999"),
        ("none | time", "UTC", ""),
    ],
)
def test_what_is_shown(templates, expression, zone, expected):
    assert templates.text(f"{{{{ {expression} }}}}", "title", "de", {"timezone": zone}) == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("'2026-09-30' | time", "2026-09-30 is a date with no time of day"),
        ("'2026' | time", "expected a time such as 14:05"),
        ("'14:05' | time('HH:MM')", "M is the month; write m"),
        ("'14:05' | time('d HH')", "shows a date, but 14:05:00 has none"),
        ("'14:05' | time('%H')", "unknown time format"),
    ],
)
def test_what_is_refused(templates, expression, message):
    with pytest.raises(ReportError, match=re.escape(message)):
        templates.text(f"{{{{ {expression} }}}}", "title", "de", {})


def test_an_imported_macro_follows_each_section(templates):
    source = "{% import 'm.html' as m %}{{ m.show('2026-01-01T00:00:00Z') }}"

    shown = [templates.text(source, "title", "de", {"timezone": zone}) for zone in ("Asia/Tokyo", "", "UTC")]

    assert shown == ["09 Asia/Tokyo de", "00 de", "00 UTC de"]


def test_a_zone_is_checked_and_an_empty_one_is_the_reports(templates):
    assert templates.timezone("europe/berlin", "timezone", "en", {}) == "Europe/Berlin"
    assert templates.timezone("{{ none }}", "timezone", "en", {"timezone": "UTC"}) == "UTC"
    with pytest.raises(ReportError, match=r"^timezone: unknown time zone 'Europe/Berlim'.* Europe/Berlin$"):
        templates.timezone("Europe/Berlim", "timezone", "en", {})
