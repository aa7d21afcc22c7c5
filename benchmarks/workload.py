"""The HTML that Pressrun prints for the combined sample, for the other pipelines to print too."""

import tempfile
from pathlib import Path

from pressrun.pipeline.context import AttemptContext, load_inputs
from pressrun.pipeline.plan import Submission, plan_draft
from pressrun.pipeline.render import render_contents, render_sections
from pressrun.reports.catalog import SAMPLES
from pressrun.reports.data.data_file import DataFile
from pressrun.reports.data.json_text import encode_json
from pressrun.reports.page import ASSET_URL, Page
from pressrun.reports.pages.layout import PrintedSection
from pressrun.settings import Settings


def rendered_pages(data: dict) -> list[Page]:
    """The summary, then each statement."""
    limits = Settings().limits
    with tempfile.TemporaryDirectory() as store:
        submission = Submission("combined", SAMPLES / "combined", DataFile("data", encode_json(data)), {})
        draft_id, outline = plan_draft(store, submission, limits)
        context = AttemptContext(store, draft_id, 0, outline.plan, True, 60, limits)
        printed = dict.fromkeys(range(outline.sections), PrintedSection("", [(0, 0)] * 3))
        drafts = [render_contents(context, "", 0, 0, printed)]
        drafts += [render_sections(context, "", [place])[0] for place in load_inputs(context).plan.body]
    return [draft.prepared.page for draft in drafts]


def as_flat_files(page: Page) -> dict[str, bytes]:
    """index.html and its assets side by side, as Gotenberg takes them."""

    def name_of(url: str) -> str:
        return Path(url.partition("?")[0]).name

    def flattened(text: str) -> bytes:
        return ASSET_URL.sub(lambda found: name_of(found[0]), text).encode()

    files = {"index.html": flattened(page.html_with('<meta charset="utf-8">'))}
    for url, asset in page.assets.items():
        files[name_of(url)] = flattened(asset.content.decode()) if asset.is_stylesheet else asset.content
    return files
