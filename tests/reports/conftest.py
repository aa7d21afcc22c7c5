import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.support.drafting import rendered_sections
from tests.support.reports import one_section


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "report"


@pytest.fixture
def rendered(folder):
    """The text of each section that one template gives."""

    def render(html, data=None, *, keys="", assets=None, **options):
        drafts = rendered_sections(one_section(folder, html, assets, keys), data, **options)
        return [LexborHTMLParser(draft.prepared.page.html).body.text().strip() for draft in drafts]

    return render
