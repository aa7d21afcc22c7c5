"""Renders what is to be printed, and works out where in the cache its PDF belongs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pressrun.document.examine import PAYLOAD_VERSION
from pressrun.errors import InvalidInput
from pressrun.reports.layout import Layout, OverlayPage, Printed
from pressrun.reports.markup import Marked
from pressrun.reports.page import Page
from pressrun.steps.charts import obtain_chart
from pressrun.steps.site import Site, desk_at

# One call returns no more than this, so that printing starts soon and memory stays bounded.
_BATCH_SECONDS = 0.5
_BATCH_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Draft:
    key: str
    label: str
    purpose: str
    marked: Marked
    # The name and content of an existing PDF, which needs no printing.
    bound: tuple[str, bytes] | None = None


def draft_sections(site: Site, engine: str, places: Sequence[int]) -> list[Draft]:
    """Drafts for the first of `places`: at least one."""
    desk = desk_at(site)
    if places[0] == desk.plan.body[0]:
        desk.renderer.check_late_templates()
    drafts, size, until = [], 0, time.monotonic() + _BATCH_SECONDS
    for place in places:
        draft = _draft_section(site, engine, place)
        drafts.append(draft)
        size += len(draft.bound[1]) if draft.bound else draft.marked.page.size
        if size > _BATCH_BYTES or time.monotonic() > until or draft.marked.page.scripts:
            break
    return drafts


def draft_contents(
    site: Site, engine: str, document: int, place: int, printed: Mapping[int, Printed]
) -> Draft:
    return _draft_section(site, engine, place, layout_of(site, document, printed))


def plan_overlay(site: Site, document: int, printed: Mapping[int, Printed]) -> tuple[list[OverlayPage], int]:
    """The pages that get an overlay, and how many pages there are."""
    layout = layout_of(site, document, printed)
    return list(layout.overlay_pages()) if desk_at(site).definition.overlay else [], layout.pages


def draft_overlay(
    site: Site, engine: str, pages: Sequence[OverlayPage], total: int
) -> list[tuple[Draft, list[int]]]:
    return [
        (Draft(_key(site, engine, marked.page), "the overlay", "overlay", marked), covered)
        for marked, covered in desk_at(site).renderer.overlay(pages, total)
    ]


def preview_section(site: Site, place: int) -> str:
    desk = desk_at(site)
    # Nothing is printed, so a contents section lists the sections as if each were one page.
    one_page_each = dict.fromkeys(range(len(desk.plan.sections)), Printed("", [(0, 0)]))
    layout = layout_of(site, 0, one_page_each) if desk.plan.sections[place].contents else None
    draft = _draft_section(site, "", place, layout)
    if draft.bound:
        raise InvalidInput(f"{draft.label} is an existing PDF, so it has no HTML to preview")
    return draft.marked.page.self_contained()


def layout_of(site: Site, document: int, printed: Mapping[int, Printed]) -> Layout:
    desk = desk_at(site)
    return Layout(desk.plan, desk.definition.sections, desk.plan.documents[document], printed)


def _draft_section(site: Site, engine: str, place: int, layout: Layout | None = None) -> Draft:
    desk = desk_at(site)
    section = desk.plan.sections[place]
    if bound := desk.renderer.bound_pdf(place):
        key = site.cache().key("bound", str(PAYLOAD_VERSION), bound[1])
        return Draft(key, section.label, str(place), Marked(Page("")), bound)
    charts = {name: obtain_chart(site, place, name)[0] for name in section.charts}
    marked = desk.renderer.section(place, charts, layout.contents() if layout else [])
    return Draft(_key(site, engine, marked.page), section.label, str(place), marked)


def _key(site: Site, engine: str, page: Page) -> str:
    # The HTML names each asset by its hash, but not what a script may ask for.
    for_scripts = [part for path, asset in page.script_files.items() for part in (path, asset.content)]
    return site.cache().key("page", str(PAYLOAD_VERSION), engine, str(page.scripts), page.html, *for_scripts)
