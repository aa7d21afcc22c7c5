from selectolax.lexbor import LexborHTMLParser

from tests.support.drafting import rendered_sections
from tests.support.reports import one_section


def test_a_headings_title_is_the_text_that_a_reader_sees(folder):
    html = "<h2><svg><title>icon</title></svg>Net<br>pay<style>b {}</style><b hidden>draft</b> 2026</h2>"

    [draft] = rendered_sections(one_section(folder, html))

    assert [heading.title for heading in draft.prepared.headings] == ["Net pay 2026"]


def test_a_whole_svg_file_can_be_used_by_its_id(folder):
    logo = '<svg id="logo" viewBox="0 0 2 2"><circle r="1"/></svg>'

    [draft] = rendered_sections(
        one_section(folder, '<svg><use href="logo.svg#logo"/></svg>', {"logo.svg": logo})
    )

    page = LexborHTMLParser(draft.prepared.page.html)
    assert page.css_first(f"defs > svg{page.css_first('use').attrs['href']} > circle")


def test_a_heading_inside_another_is_listed_by_itself(folder):
    [draft] = rendered_sections(one_section(folder, "<h2>Fees <!-- x --><div><h2>Cards</h2></div></h2>"))

    assert [heading.title for heading in draft.prepared.headings] == ["Fees", "Cards"]
