import re

import pytest

from pressrun.errors import InvalidInput, ReportError
from tests.support.drafting import accept, rendered_sections
from tests.support.images import png
from tests.support.reports import one_section, write_report


@pytest.mark.parametrize(
    ("html", "message"),
    [
        ("<img src='assets/gone.png'>", "missing asset: assets/gone.png is not in the report's folder"),
        ("<img src='files/gone.png'>", "missing asset: files/gone.png was not sent with the export"),
        ("<img srcset='gone.png 2x'>", "missing asset: gone.png"),
        ("<link rel=stylesheet href='gone.css'>", "missing asset: gone.css"),
        ("<link rel=stylesheet href='css/a.css'>", "css/a.css: css/b.css: missing asset: art/gone.png"),
        ("<style>@font-face { font-family: A; src: url(gone.ttf) }</style>", "missing asset: gone.ttf"),
        ("<svg><image xlink:href='gone.png'/></svg>", "missing asset: gone.png"),
        ("<img src='https://example.invalid/a.png'>", "https://example.invalid/a.png cannot be loaded"),
        ("<img src='//example.invalid/a.png'>", "//example.invalid/a.png cannot be loaded"),
        ("<iframe src='page.html'></iframe>", "<iframe> cannot be printed"),
    ],
)
def test_what_cannot_be_loaded_fails_by_name(rendered, html, message):
    assets = {"css/a.css": "@import 'b.css';", "css/b.css": "p { background: url(../art/gone.png) }"}

    with pytest.raises(ReportError, match=re.escape(f'section "Only": {message}')):
        rendered(html, assets=assets)


@pytest.mark.parametrize(
    "use", ["<img src='PATH'>", "<p style='background: url(PATH)'>", "{% include 'PATH' %}"]
)
@pytest.mark.parametrize(
    "path",
    [
        "../outside.txt",
        "a/../../outside.txt",
        "%2e%2e/outside.txt",
        "ROOT/outside.txt",
        "file://ROOT/outside.txt",
        "link.txt",
        "linked/outside.txt",
        ".env",
    ],
)
def test_no_file_outside_the_report_is_read(rendered, folder, tmp_path, use, path):
    (tmp_path / "outside.txt").write_text("Secret")
    write_report(folder, "", {".env": "Secret"})
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "linked").symlink_to(tmp_path)

    with pytest.raises(ReportError, match=r"outside the report|missing asset|cannot be loaded|no template"):
        rendered(use.replace("PATH", path.replace("ROOT", str(tmp_path))))


def test_report_toml_cannot_name_a_file_outside_either(folder, tmp_path):
    (tmp_path / "outside.pdf").write_text("Secret")

    with pytest.raises(InvalidInput, match=r"there is no file \.\./outside\.pdf"):
        accept(write_report(folder, '[[section]]\ntitle = "A"\ntemplate = "../outside.pdf"'))
    with pytest.raises(ReportError, match="outside the report's folder"):
        rendered_sections(
            write_report(folder, '[[section]]\ntitle = "A"\npdf = "{{ data.a }}"'), {"a": "../outside.pdf"}
        )


def test_a_link_that_stays_inside_the_report_works(rendered, folder):
    write_report(folder, "", {"parts/real.html": "Inside"})
    (folder / "link.html").symlink_to("parts/real.html")

    assert rendered("{% include 'link.html' %}") == ["Inside"]


@pytest.mark.parametrize("keys", ["", "scripts = true"])
def test_a_sent_file_counts_only_for_the_sections_that_use_it(folder, keys):
    one_section(folder, "<img src='files/{{ item }}'>", keys=f'each = "rows"\n{keys}')

    def cache_keys(**changed):
        files = {"one": png("red"), "two": png("blue"), **changed}
        return [draft.key for draft in rendered_sections(folder, {"rows": ["one", "two"]}, files=files)]

    before, after = cache_keys(), cache_keys(two=png("green"))

    assert before[0] == after[0]
    assert before[1] != after[1]
    assert cache_keys(unused=b"anything") == before


def test_a_change_deep_in_a_stylesheets_imports_changes_the_section(folder):
    def cache_key(colour):
        assets = {"a.css": "@import 'b.css';", "b.css": "@import 'a.css'; p { background: url(c.png) }"}
        one_section(folder, "<link rel=stylesheet href=a.css>", assets | {"c.png": png(colour)})
        return rendered_sections(folder)[0].key

    assert cache_key("red") == cache_key("red") != cache_key("blue")
