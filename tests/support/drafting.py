"""Plans and renders a report as an export does, but in this process and with no printing."""

import uuid
from dataclasses import replace
from pathlib import Path

from pressrun.options import Options
from pressrun.pipeline.context import AttemptContext, load_inputs
from pressrun.pipeline.plan import Submission, plan_export
from pressrun.pipeline.render import RenderedSection, render_sections
from pressrun.reports.data.data_file import DataFile
from pressrun.reports.data.json_text import encode_json
from pressrun.settings import Settings


def accept(folder: Path, data=None, *, files=None, split=False, **limits) -> AttemptContext:
    """`data` may be the bytes of a JSON file. The store lies beside the report's folder."""
    content = data if isinstance(data, bytes) else encode_json(data or {})
    submission = Submission(
        folder.name, folder, DataFile("data.json", content), files or {}, Options(split=split)
    )
    store, export_id = str(folder.with_name("drafting-store")), str(uuid.uuid4())
    limits = replace(Settings().limits, **limits)
    return AttemptContext(
        store, export_id, 1, plan_export(store, export_id, submission, limits).plan, True, 60, limits
    )


def plan_of(folder: Path, data=None, **options):
    return load_inputs(accept(folder, data, **options)).plan


def rendered_sections(folder: Path, data=None, **options) -> list[RenderedSection]:
    context = accept(folder, data, **options)
    return [render_sections(context, "engine", [place])[0] for place in load_inputs(context).plan.body]
