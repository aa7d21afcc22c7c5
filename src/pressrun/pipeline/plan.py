"""Checks a request, plans it and stores its inputs. Bad input is refused before anything is written."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from pressrun.limits import Limits
from pressrun.options import Options
from pressrun.pipeline.context import store_at
from pressrun.reports.data import DataFile, read_data
from pressrun.reports.plan import Plan
from pressrun.reports.planning import make_plan
from pressrun.reports.snapshot import Snapshot
from pressrun.store.formats import Manifest, PlanSummary
from pressrun.store.inputs import Inputs, digest
from pressrun.store.ledger import Ledger

# Inputs stored for `prepare` and `preview` live for one to two of these.
_DRAFT_SECONDS = 600


@dataclass(frozen=True)
class Submission:
    """All that a caller sent to start an export."""

    name: str
    folder: Path
    data: DataFile
    files: Mapping[str, bytes]
    options: Options = field(default_factory=Options)


def plan_export(store: str, export_id: str, submission: Submission, limits: Limits) -> PlanSummary:
    summary, blobs = _plan_submission(submission, limits)
    Ledger(store_at(store)).announce(export_id, 1)
    Inputs(store_at(store), export_id).save([*blobs, submission.data.content, *submission.files.values()])
    return summary


def plan_retry(store: str, earlier: Manifest, folder: Path | None, limits: Limits) -> PlanSummary:
    """Plan again from the stored data, on the report in `folder` or else on the earlier attempt's."""
    inputs, request = Inputs(store_at(store), earlier.id), earlier.request
    plan = Plan.decode(inputs.load(earlier.summary.plan))
    snapshot = Snapshot.of_folder(folder) if folder else Snapshot.decode(inputs.load(plan.snapshot))
    data = DataFile(request.data_name, inputs.load(earlier.summary.data))
    summary, blobs = _plan(request.report, snapshot, data, plan.files, request.split, limits)
    Ledger(store_at(store)).announce(earlier.id, earlier.attempt + 1)
    inputs.save(blobs)
    return summary


def plan_draft(store: str, submission: Submission, limits: Limits) -> tuple[str, PlanSummary]:
    """Store inputs for work ahead of any export, under an id that identical calls share."""
    summary, blobs = _plan_submission(submission, limits)
    period = int(time.time() // _DRAFT_SECONDS)
    draft_id = f"draft-{period}-{summary.plan[:32]}"
    Ledger(store_at(store)).remind((period + 2) * _DRAFT_SECONDS, draft_id)
    Inputs(store_at(store), draft_id).save([*blobs, *submission.files.values()])
    return draft_id, summary


def _plan_submission(submission: Submission, limits: Limits) -> tuple[PlanSummary, list[bytes]]:
    files = {name: digest(content) for name, content in submission.files.items()}
    return _plan(
        submission.name,
        Snapshot.of_folder(submission.folder),
        submission.data,
        files,
        submission.options.split,
        limits,
    )


def _plan(
    name: str, snapshot: Snapshot, data: DataFile, files: Mapping[str, str], split: bool, limits: Limits
) -> tuple[PlanSummary, list[bytes]]:
    values, warnings = read_data(data, snapshot, limits.json_depth)
    plan, blobs = make_plan(name, snapshot, values, files, split, limits)
    plan.refuse_if_strict(warnings)
    encoded = msgspec.json.encode(msgspec.structs.replace(plan, warnings=warnings))
    summary = PlanSummary(
        plan=digest(encoded),
        data=digest(data.content),
        title=plan.title,
        filename=plan.filename,
        sections=len(plan.sections),
        contents=len(plan.contents),
        charts=len(plan.charts),
        documents=len(plan.documents),
    )
    return summary, [*blobs, encoded]
