import pytest

from pressrun.reports.claims import Claims
from pressrun.reports.filenames import safe_filename
from tests.support.drafting import plan_of
from tests.support.reports import write_report


def report(folder, *sections, top=""):
    toml = top + "".join(f'\n[[section]]\ntemplate = "page.html"\n{keys}' for keys in sections)
    return write_report(folder, toml, {"page.html": "Text"})


def titles(folder, data):
    return [section.title for section in plan_of(folder, data).sections]


def test_neighbours_over_one_list_go_item_by_item(folder):
    repeated = 'each = "bank.accounts"\ntitle = "%s{{ item }}"'
    report(folder, repeated % "A", repeated % "B", 'title = "Break"', repeated % "C")

    assert titles(folder, {"bank": {"accounts": [1, 2]}}) == ["A1", "B1", "A2", "B2", "Break", "C1", "C2"]
    assert titles(folder, {"bank": {"accounts": []}}) == ["Break"]


def test_when_leaves_sections_out_and_index_still_counts_the_list(folder):
    report(
        folder,
        'title = "Many"\nwhen = "data.rows | length > 5"',
        'title = "Row {{ index }}"\neach = "rows"\nwhen = "item.lines"',
    )

    assert titles(folder, {"rows": [{"lines": [1]}, {"lines": []}, {"lines": [2]}]}) == ["Row 1", "Row 3"]


def test_a_sections_locale_overrides_the_reports(folder):
    keys = 'each = "rows"\nlocale = "{{ item }}"\ntitle = "{{ 1234.5 | number }}"'
    report(folder, keys, top='locale = "de-DE"')

    sections = plan_of(folder, {"rows": ["en_US", None]}).sections

    assert [(each.locale, each.title) for each in sections] == [("en-US", "1,234.5"), ("de-DE", "1.234,5")]


def test_titles_and_file_names_are_one_line_of_plain_text(folder):
    report(folder, 'title = "{{ data.name }}"', top='title = "{{ data.name }}"\nfilename = "{{ data.name }}"')

    plan = plan_of(folder, {"name": "R&D\r\n<b>{{ 1 }}"})

    assert plan.title == plan.sections[0].title == "R&D <b>{{ 1 }}"
    assert plan.filename == "R&D _b_{{ 1 }}.pdf"


def test_the_folder_names_a_report_that_has_no_title(folder):
    plan = plan_of(report(folder, 'title = "A"'))

    assert (plan.title, plan.filename) == ("report", "report.pdf")


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ("März 2026.PDF", "März 2026.pdf"),
        ("../../etc/passwd", "_.._etc_passwd.pdf"),
        ("C:\\Users\\a", "C__Users_a.pdf"),
        ("CON", "CON_.pdf"),
        ("a\u202efdp.exe", "afdp.exe.pdf"),
        ("=1+1", "_=1+1.pdf"),
        ("-rf", "_-rf.pdf"),
        (" .. ", "fallback.pdf"),
        ("語" * 300, "語" * 60 + ".pdf"),
    ],
)
def test_file_names_are_safe(wanted, name):
    assert safe_filename(wanted, ".pdf", "fallback") == name


def test_names_stay_apart_where_letter_case_is_ignored():
    with Claims() as claims:
        names = [claims.filename(name) for name in ["a.pdf", "A.pdf", "a (2).pdf", "a.pdf"]]

    assert names == ["a.pdf", "A (2).pdf", "a (2) (2).pdf", "a (3).pdf"]
