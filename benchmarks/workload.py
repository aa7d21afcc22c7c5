"""The HTML that Pressrun prints for the combined sample, for the other pipelines to print too."""

import tempfile
from pathlib import Path

from pressrun.reports.catalog import SAMPLES
from pressrun.reports.data import DataFile, encode_json
from pressrun.reports.layout import Printed
from pressrun.reports.page import ASSET_URL, Page
from pressrun.settings import Settings
from pressrun.steps.drafts import draft_contents, draft_sections
from pressrun.steps.intake import Order, plan_draft
from pressrun.steps.site import Site, desk_at


def rendered_pages(data: dict) -> list[Page]:
    """The summary, then each statement."""
    limits = Settings().limits
    with tempfile.TemporaryDirectory() as store:
        order = Order("combined", SAMPLES / "combined", DataFile("data", encode_json(data)), {})
        draft_id, outline = plan_draft(store, order, limits)
        site = Site(store, draft_id, 0, outline.plan, True, 60, limits)
        printed = dict.fromkeys(range(outline.sections), Printed("", [(0, 0)] * 3))
        drafts = [draft_contents(site, "", 0, 0, printed)]
        drafts += [draft_sections(site, "", [place])[0] for place in desk_at(site).plan.body]
    return [draft.marked.page for draft in drafts]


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
