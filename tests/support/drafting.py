"""Plans and renders a report as an export does, but in this process and with no printing."""

import uuid
from dataclasses import replace
from pathlib import Path

from pressrun.reports.data import DataFile, encode_json
from pressrun.settings import Settings
from pressrun.steps.drafts import Draft, draft_sections
from pressrun.steps.intake import Order, plan_export
from pressrun.steps.site import Site, desk_at


def accept(folder: Path, data=None, *, files=None, split=False, **limits) -> Site:
    """`data` may be the bytes of a JSON file. The store lies beside the report's folder."""
    content = data if isinstance(data, bytes) else encode_json(data or {})
    order = Order(folder.name, folder, DataFile("data.json", content), files or {}, split)
    store, export_id = str(folder.with_name("drafting-store")), str(uuid.uuid4())
    limits = replace(Settings().limits, **limits)
    return Site(store, export_id, 1, plan_export(store, export_id, order, limits).plan, True, 60, limits)


def plan_of(folder: Path, data=None, **options):
    return desk_at(accept(folder, data, **options)).plan


def drafts_of(folder: Path, data=None, **options) -> list[Draft]:
    site = accept(folder, data, **options)
    return [draft_sections(site, "engine", [place])[0] for place in desk_at(site).plan.body]
