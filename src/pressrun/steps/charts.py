"""Finds a chart in the cache, or draws it."""

from pressrun.errors import InvalidInput, ReportError
from pressrun.reports.charts import LIBRARY_VERSION, draw_chart
from pressrun.reports.data import decode_json, parse_json
from pressrun.steps.site import Site, desk_at


def prepare_chart(site: Site, number: int) -> bool:
    """Whether this attempt drew it."""
    return obtain_chart(site, *desk_at(site).plan.charts[number])[1]


def obtain_chart(site: Site, place: int, name: str) -> tuple[str, bool]:
    """The chart's SVG, and whether this attempt drew it."""
    desk, cache, purpose = desk_at(site), site.cache(), f"{place}/{name}"
    section = desk.plan.sections[place]
    spec, rows = desk.renderer.chart(place, name)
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


def warm_up() -> None:
    """The first chart in a process takes as long as twenty others."""
    draw_chart({"mark": "point"}, [], "en-US")
