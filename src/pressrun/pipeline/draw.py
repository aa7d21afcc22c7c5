"""The drawing stage: each chart's SVG, from the cache where it can be."""

from dataclasses import dataclass

from pressrun import metrics
from pressrun.batches import Batch
from pressrun.errors import InvalidInput, ReportError
from pressrun.pipeline.context import AttemptContext, load_inputs
from pressrun.pipeline.steps import StepRunner
from pressrun.progress import Tally
from pressrun.reports.charts import LIBRARY_VERSION
from pressrun.reports.data import decode_json


@dataclass(frozen=True)
class DrawnChart:
    """A chart's SVG, which this attempt drew or found in the cache."""

    svg: str
    warnings: list[str]
    drawn_here: bool


async def draw_charts(steps: StepRunner, batch: Batch) -> Tally:
    context, tally = steps.context(batch.attempt), Tally()
    for number in batch.numbers:
        drawn = await steps.draw(f"chart {number + 1}", prepare_chart, context, number)
        metrics.count_lookup("chart", hit=not drawn)
        tally.count(made=drawn)
    return tally


def prepare_chart(context: AttemptContext, number: int) -> bool:
    """Whether this attempt drew it."""
    return obtain_chart(context, *load_inputs(context).plan.charts[number]).drawn_here


def obtain_chart(context: AttemptContext, place: int, name: str) -> DrawnChart:
    inputs, cache, purpose = load_inputs(context), context.cache(), f"{place}/{name}"
    section = inputs.plan.sections[place]
    spec, encoded_rows = inputs.renderer.chart(place, name)
    rows = decode_json(encoded_rows)
    key = cache.key("chart", LIBRARY_VERSION, section.locale, spec.content, encoded_rows)
    entry = cache.reusable(key)
    if entry is None:
        try:
            svg = spec.draw(rows, section.locale)
        except (ReportError, InvalidInput) as error:
            raise ReportError(f'chart "{name}" of {section.label}: {error}') from None
        cache.will_write([key])
        entry = cache.write(key, svg.encode(), b"", purpose)
    # Warnings are not cached, because they name a file, which the key does not.
    warnings = [f'chart "{name}": {warning}' for warning in spec.warnings(rows)]
    return DrawnChart(entry.payload.decode(), warnings, entry.maker == cache.maker(purpose))
