"""Renders what is to be printed, and works out where in the cache its PDF belongs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pressrun.document.parts import PAYLOAD_VERSION
from pressrun.errors import InvalidInput
from pressrun.pipeline.context import AttemptContext, load_inputs
from pressrun.pipeline.draw import obtain_chart
from pressrun.reports.layout import Layout, OverlayPage, PrintedSection
from pressrun.reports.markup import PreparedPage
from pressrun.reports.page import Page

# One call returns no more than this, so that printing starts soon and memory stays bounded.
_BATCH_SECONDS = 0.5
_BATCH_BYTES = 16 * 2**20


@dataclass(frozen=True)
class RenderedSection:
    """A section or a sheet of the overlay, ready to print, with its key in the cache."""

    key: str
    label: str
    purpose: str
    prepared: PreparedPage
    # The name and content of an existing PDF, which needs no printing.
    bound: tuple[str, bytes] | None = None
    # What its PDF is to be examined for.
    standards: Sequence[str] = ()


def render_sections(context: AttemptContext, engine: str, places: Sequence[int]) -> list[RenderedSection]:
    """Renders the first of `places`: at least one."""
    inputs = load_inputs(context)
    if places[0] == inputs.plan.body[0]:
        inputs.renderer.check_late_templates()
    sections, size, until = [], 0, time.monotonic() + _BATCH_SECONDS
    for place in places:
        rendered = _render_section(context, engine, place)
        sections.append(rendered)
        size += len(rendered.bound[1]) if rendered.bound else rendered.prepared.page.size
        if size > _BATCH_BYTES or time.monotonic() > until or rendered.prepared.page.scripts:
            break
    return sections


def render_contents(
    context: AttemptContext, engine: str, document: int, place: int, printed: Mapping[int, PrintedSection]
) -> RenderedSection:
    return _render_section(context, engine, place, layout_of(context, document, printed))


def plan_overlay(
    context: AttemptContext, document: int, printed: Mapping[int, PrintedSection]
) -> tuple[list[OverlayPage], int]:
    """The pages that get an overlay, and how many pages there are."""
    layout = layout_of(context, document, printed)
    return list(layout.overlay_pages()) if load_inputs(context).definition.overlay else [], layout.pages


def render_overlay(
    context: AttemptContext, engine: str, pages: Sequence[OverlayPage], total: int
) -> list[tuple[RenderedSection, list[int]]]:
    return [
        (_to_print(context, engine, "the overlay", "overlay", prepared), covered)
        for prepared, covered in load_inputs(context).renderer.overlay(pages, total)
    ]


def preview_section(context: AttemptContext, place: int) -> str:
    inputs = load_inputs(context)
    # Nothing is printed, so a contents section lists the sections as if each were one page.
    one_page_each = dict.fromkeys(range(len(inputs.plan.sections)), PrintedSection("", [(0, 0)]))
    layout = layout_of(context, 0, one_page_each) if inputs.plan.sections[place].contents else None
    rendered = _render_section(context, "", place, layout)
    if rendered.bound:
        raise InvalidInput(f"{rendered.label} is an existing PDF, so it has no HTML to preview")
    return rendered.prepared.page.self_contained()


def layout_of(context: AttemptContext, document: int, printed: Mapping[int, PrintedSection]) -> Layout:
    inputs = load_inputs(context)
    return Layout(inputs.plan, inputs.definition.sections, inputs.plan.documents[document], printed)


def _render_section(
    context: AttemptContext, engine: str, place: int, layout: Layout | None = None
) -> RenderedSection:
    inputs = load_inputs(context)
    section = inputs.plan.sections[place]
    if bound := inputs.renderer.bound_pdf(place):
        standards = inputs.definition.standards
        key = context.cache().key("bound", str(PAYLOAD_VERSION), bound[1], *standards)
        return RenderedSection(key, section.label, str(place), PreparedPage(Page("")), bound, standards)
    charts = {name: obtain_chart(context, place, name) for name in section.charts}
    svgs = {name: chart.svg for name, chart in charts.items()}
    prepared = inputs.renderer.section(place, svgs, layout.contents() if layout else [])
    warnings = [warning for chart in charts.values() for warning in chart.warnings]
    prepared = replace(prepared, warnings=[*warnings, *prepared.warnings])
    return _to_print(context, engine, section.label, str(place), prepared)


def _to_print(
    context: AttemptContext, engine: str, label: str, purpose: str, prepared: PreparedPage
) -> RenderedSection:
    page, standards = prepared.page, load_inputs(context).definition.standards
    # The HTML names each asset by its hash, but not what a script may ask for.
    for_scripts = [part for path, asset in page.script_files.items() for part in (path, asset.content)]
    key = context.cache().key(
        "page", str(PAYLOAD_VERSION), engine, str(page.scripts), page.html, *for_scripts, *standards
    )
    return RenderedSection(key, label, purpose, prepared, standards=standards)
