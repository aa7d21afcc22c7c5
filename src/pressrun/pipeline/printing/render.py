"""Renders what is to be printed, and works out where in the cache its PDF belongs."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import msgspec

from pressrun.document.parts import PAYLOAD_VERSION
from pressrun.errors import Fault, InvalidInput, PressrunError
from pressrun.pipeline.context import AttemptContext, load_inputs
from pressrun.pipeline.draw import obtain_chart
from pressrun.pipeline.printing.stationery import examined_stationery
from pressrun.processes.child import shorten_cpu_limit
from pressrun.reports.keys import Key
from pressrun.reports.markup import PreparedPage
from pressrun.reports.page import Page
from pressrun.reports.pages.layout import Layout, OverlayPage, PrintedSection
from pressrun.reports.pages.marks import on_their_pages
from pressrun.reports.plan import Section
from pressrun.reports.sharing import pages_if_shared
from pressrun.reports.templates.page_functions import UNKNOWN_LABEL, PageCalls
from pressrun.store.items import Value

# One call returns no more than this, so that printing starts soon and memory stays bounded.
_BATCH_SECONDS = 0.5
_BATCH_BYTES = 16 * 2**20
# Every item before one that never ends would otherwise wait out the whole time limit of a template.
_AHEAD_CPU_SECONDS = 3.0

# What `page_of` is to give for each id. None where no page has it.
Labels = Mapping[str, str | None]


@dataclass(frozen=True)
class RenderedSection:
    """A section or a sheet of the overlay, ready to print, with its key in the cache."""

    key: str
    label: str
    purpose: str
    prepared: PreparedPage
    # The name and content of an existing PDF, which needs no printing.
    bound: tuple[str, bytes] | None = None
    standards: Sequence[str] = ()
    # The path of its stationery.
    stationery: str = ""
    # Whether `page_of` may ask for the pages of its ids.
    keeps_anchors: bool = False
    # None for a sheet of the overlay.
    section: Section | None = None
    values: dict[str, Value] = field(default_factory=dict)
    # Its pages in a shared print, or 0 if it must print alone.
    shared_pages: int = 0

    @property
    def place(self) -> int:
        """Its position in the plan. A sheet of the overlay has none."""
        return int(self.purpose)

    def locate(self, fault: Fault) -> Fault:
        return self.section.locate(fault) if self.section else fault.within(self.label)

    def as_printed(
        self, sizes: list[tuple[float, float]], anchors: dict[str, int], warnings: Sequence[Fault]
    ) -> PrintedSection:
        """Joins what its PDF tells with what is not in the PDF, and so may differ from a cached one's."""
        prepared = self.prepared
        # A heading that is not displayed has no destination.
        headings = [(each, anchors[each.anchor]) for each in prepared.headings if each.anchor in anchors]
        marks, mark_warnings = on_their_pages(prepared.marks, anchors)
        return PrintedSection(
            self.key,
            sizes,
            headings,
            [self.locate(warning) for warning in (*prepared.warnings, *warnings, *mark_warnings)],
            marks,
            anchors if self.keeps_anchors else {},
            prepared.references,
            self.stationery,
            self.values,
        )


def render_sections(
    context: AttemptContext, engine: str, places: Sequence[int], ahead: Sequence[int] = ()
) -> list[RenderedSection]:
    """Renders the first of `places`, at least one, and then of `ahead`, which belong to other items."""

    def rendering() -> Iterator[RenderedSection]:
        for place in places:
            yield _render_section(context, engine, place, PageCalls())
        shorten_cpu_limit(_AHEAD_CPU_SECONDS)
        for place in ahead:
            # One that fails is left out, so that its own item meets the fault.
            with suppress(PressrunError, MemoryError):
                yield _render_section(context, engine, place, PageCalls())

    return _first_of(rendering())


def check_late_templates(context: AttemptContext) -> None:
    load_inputs(context).renderer.check_late_templates()


def render_with_labels(
    context: AttemptContext, engine: str, wanted: Sequence[tuple[int, Labels]]
) -> list[RenderedSection]:
    """As `render_sections`, once there are answers for `page_of`."""

    def render(place: int, labels: Labels) -> RenderedSection:
        calls = PageCalls(lambda anchor: labels.get(anchor, UNKNOWN_LABEL))
        return _render_section(context, engine, place, calls)

    return _first_of(render(*each) for each in wanted)


def render_contents(
    context: AttemptContext, engine: str, document: int, place: int, printed: Mapping[int, PrintedSection]
) -> RenderedSection:
    layout = layout_of(context, document, printed)
    calls = PageCalls(partial(layout.label_of, place), layout.marked)
    return _render_section(context, engine, place, calls, layout)


def values_in_contents(
    context: AttemptContext, index: int, printed: Mapping[int, PrintedSection]
) -> list[dict[str, Value]]:
    """What an item's contents record. In one PDF they are printed in the join, which is after the totals."""
    inputs = load_inputs(context)
    positions = inputs.plan.contents_of(index)
    own = dict.fromkeys(positions, PrintedSection("", [(0, 0)])) | dict(printed)
    layout = layout_alone(context, own)
    calls = {each: PageCalls(partial(layout.label_of, each), layout.marked) for each in positions}
    return [_render_section(context, "", each, calls[each], layout).values for each in positions]


def plan_overlay(
    context: AttemptContext, document: int, printed: Mapping[int, PrintedSection]
) -> tuple[list[OverlayPage], int]:
    """The pages that get an overlay, and how many pages there are."""
    layout = layout_of(context, document, printed)
    return list(layout.overlay_pages()) if load_inputs(context).definition.overlay else [], layout.pages


def render_overlay(
    context: AttemptContext, engine: str, pages: Sequence[OverlayPage], total: int
) -> list[tuple[RenderedSection, list[int]]]:
    inputs = load_inputs(context)

    def sheet(prepared: PreparedPage) -> RenderedSection:
        key = _key(context, engine, prepared.page)
        return RenderedSection(
            key,
            "the overlay",
            "overlay",
            prepared,
            standards=inputs.definition.standards,
            shared_pages=pages_if_shared(prepared.page),
        )

    return [(sheet(prepared), covered) for prepared, covered in inputs.renderer.overlay(pages, total)]


def preview_section(context: AttemptContext, place: int) -> str:
    inputs = load_inputs(context)
    if inputs.plan.sections[place].contents:
        # Nothing is printed, so it lists the sections as if each were one page.
        one_page_each = dict.fromkeys(range(len(inputs.plan.sections)), PrintedSection("", [(0, 0)]))
        rendered = render_contents(context, "", 0, place, one_page_each)
    else:
        rendered = _render_section(context, "", place, PageCalls())
    if rendered.bound:
        raise InvalidInput(f"{rendered.label} is an existing PDF, so it has no HTML to preview")
    return rendered.prepared.page.self_contained()


def layout_of(context: AttemptContext, document: int, printed: Mapping[int, PrintedSection]) -> Layout:
    inputs = load_inputs(context)
    return Layout(inputs.plan, inputs.definition.sections, inputs.plan.documents[document], printed)


def layout_alone(context: AttemptContext, printed: Mapping[int, PrintedSection]) -> Layout:
    """The layout of some sections of one PDF, as if it had no others."""
    inputs = load_inputs(context)
    own = msgspec.structs.replace(inputs.plan.documents[0], sections=sorted(printed))
    return Layout(inputs.plan, inputs.definition.sections, own, printed)


def _first_of(rendering: Iterable[RenderedSection]) -> list[RenderedSection]:
    """As many as one call should return."""
    sections, size, until = [], 0, time.monotonic() + _BATCH_SECONDS
    for rendered in rendering:
        sections.append(rendered)
        size += len(rendered.bound[1]) if rendered.bound else rendered.prepared.page.size
        if size > _BATCH_BYTES or time.monotonic() > until or rendered.prepared.page.scripts:
            break
    return sections


def _render_section(
    context: AttemptContext, engine: str, place: int, calls: PageCalls, layout: Layout | None = None
) -> RenderedSection:
    inputs = load_inputs(context)
    section, renderer, standards = inputs.plan.sections[place], inputs.renderer, inputs.definition.standards
    stationery = renderer.stationery(place)
    warnings = _stationery_warnings(context, section, stationery) if stationery else []
    if bound := renderer.bound_pdf(place):
        key = context.cache().key("bound", str(PAYLOAD_VERSION), bound[1], *standards)
        prepared = PreparedPage(Page(""), warnings=renderer.title_warnings(place))
    else:
        charts = {name: obtain_chart(context, place, name) for name in section.charts}
        svgs = {name: chart.svg for name, chart in charts.items()}
        prepared = renderer.section(place, svgs, layout.contents() if layout else [], calls)
        warnings += [warning for chart in charts.values() for warning in chart.warnings]
        key = _key(context, engine, prepared.page)
    prepared = replace(prepared, warnings=[*warnings, *prepared.warnings])
    keeps_anchors = renderer.vocabulary.mentions("page_of")
    return RenderedSection(
        key,
        section.label,
        str(place),
        prepared,
        bound,
        standards,
        stationery,
        keeps_anchors,
        section,
        calls.values,
        pages_if_shared(prepared.page),
    )


def _stationery_warnings(context: AttemptContext, section: Section, path: str) -> list[Fault]:
    """It is read with its section, so that a fault in it fails that section, and early."""
    renderer, key = load_inputs(context).renderer, Key.at("section", section.rule, "stationery")
    with renderer.working_on(section.label, section), renderer.templates.snapshot.blaming(key):
        return list(examined_stationery(context, path).warnings)


def _key(context: AttemptContext, engine: str, page: Page) -> str:
    # The HTML names each asset by its hash, but not what a script may ask for.
    for_scripts = [part for path, asset in page.script_files.items() for part in (path, asset.content)]
    how = str(page.scripts), str(page.tagged), ",".join(load_inputs(context).definition.standards)
    return context.cache().key("page", str(PAYLOAD_VERSION), engine, *how, page.html, *for_scripts)
