"""The drawing stage: each chart's SVG, from the cache where it can be."""

from pressrun import metrics
from pressrun.batches import Batch
from pressrun.errors import InvalidInput, ReportError
from pressrun.pipeline.context import AttemptContext, load_inputs
from pressrun.pipeline.steps import StepRunner
from pressrun.progress import Tally
from pressrun.reports.charts import LIBRARY_VERSION, draw_chart
from pressrun.reports.data import decode_json, parse_json


async def draw_charts(steps: StepRunner, batch: Batch) -> Tally:
    context, tally = steps.context(batch.attempt), Tally()
    for number in batch.numbers:
        drawn = await steps.draw(f"chart {number + 1}", prepare_chart, context, number)
        metrics.count_lookup("chart", hit=not drawn)
        tally.count(made=drawn)
    return tally


def prepare_chart(context: AttemptContext, number: int) -> bool:
    """Whether this attempt drew it."""
    return obtain_chart(context, *load_inputs(context).plan.charts[number])[1]


def obtain_chart(context: AttemptContext, place: int, name: str) -> tuple[str, bool]:
    """The chart's SVG, and whether this attempt drew it."""
    inputs, cache, purpose = load_inputs(context), context.cache(), f"{place}/{name}"
    section = inputs.plan.sections[place]
    spec, rows = inputs.renderer.chart(place, name)
    key = cache.key("chart", LIBRARY_VERSION, section.locale, spec, rows)
    entry = cache.reusable(key)
    if entry is None:
        try:
            svg = draw_chart(parse_json(spec, "its spec", exact=False), decode_json(rows), section.locale)
        except (ReportError, InvalidInput) as error:
            raise ReportError(f'chart "{name}" of {section.label}: {error}') from None
        cache.will_write([key])
        entry = cache.write(key, svg.encode(), b"", purpose)
    return entry.payload.decode(), entry.maker == cache.maker(purpose)
