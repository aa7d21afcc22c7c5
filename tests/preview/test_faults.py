"""The messages come from the real readers, so that a change in their wording shows here."""

import pytest

from pressrun.errors import PressrunError
from pressrun.preview.faults import explain
from pressrun.preview.sources import Sources
from tests.support.reports import write_report

SECTION = '[[section]]\ntemplate = "page.html"\ntitle = "One"\n'
TABLE = '[table]\ncolumns = { name = "text", amount = "decimal" }\n' + SECTION
INCLUDING = {"page.html": '{% include "my parts/page.html" %}', "my parts/page.html": "a\r\n{{ 1 / 0 }}"}


async def fault_of(deployment, folder, files):
    files = {"report.toml": SECTION, "page.html": "Fine", "data.json": "{}"} | files
    write_report(folder, files.pop("report.toml"), files)
    sources = Sources(folder, folder / ("data.csv" if "data.csv" in files else "data.json"))
    with pytest.raises(PressrunError) as raised:
        await deployment.export(sources.report, sources.data)
    return explain(str(raised.value), sources)


@pytest.mark.parametrize(
    ("files", "file", "line", "text"),
    [
        ({"page.html": "a\n" * 9 + "{% if %}\nb"}, "page.html", 10, "{% if %}"),
        (INCLUDING, "my parts/page.html", 2, "{{ 1 / 0 }}"),
        ({"report.toml": SECTION + "each = rows\n"}, "report.toml", 4, "each = rows"),
        ({"report.toml": SECTION + "each = [\n\n"}, "report.toml", 4, "each = ["),
        ({"report.toml": SECTION * 2 + 'eahc = "rows"'}, "report.toml", 7, 'eahc = "rows"'),
        ({"report.toml": SECTION + SECTION.replace("page", "x")}, "report.toml", 5, 'template = "x.html"'),
        ({"report.toml": 'title = "{{ data.x }}"\n' + SECTION}, "report.toml", 1, 'title = "{{ data.x }}"'),
        ({"data.json": '{\n"a": 1,\n"b": oops\n}'}, "data.json", 3, '"b": oops'),
        ({"report.toml": TABLE, "data.csv": "name,amount\nA,1\n\nB,lots\n"}, "data.csv", 4, "B,lots"),
    ],
)
async def test_a_fault_is_traced_to_its_line(deployment, tmp_path, files, file, line, text):
    fault = await fault_of(deployment, tmp_path, files)

    assert (excerpt := fault.excerpt), fault.message
    assert (excerpt.file, excerpt.line) == (file, line)
    assert excerpt.lines[line - excerpt.first_line] == text


async def test_no_line_is_guessed_where_rows_are_not_lines(deployment, tmp_path):
    files = {"report.toml": TABLE, "data.csv": 'name,amount\n"A\nand B",1\nC,lots\n'}

    fault = await fault_of(deployment, tmp_path, files)

    assert "data.csv, row 3" in fault.message
    assert fault.excerpt is None
