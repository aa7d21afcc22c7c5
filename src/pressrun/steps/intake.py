"""Checks a request, plans it and stores its inputs. Bad input is refused before anything is written."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pressrun.reports.data import DataFile, read_data
from pressrun.reports.limits import Limits
from pressrun.reports.plan import Plan
from pressrun.reports.planning import make_plan
from pressrun.reports.snapshot import Snapshot
from pressrun.steps.site import store_at
from pressrun.store.formats import Manifest, Outline
from pressrun.store.inputs import Inputs, digest
from pressrun.store.ledger import Ledger

# Inputs stored for `prepare` and `preview` live for one to two of these.
_DRAFT_SECONDS = 600


@dataclass(frozen=True)
class Order:
    name: str
    folder: Path
    data: DataFile
    files: Mapping[str, bytes]
    split: bool = False


def plan_export(store: str, export_id: str, order: Order, limits: Limits) -> Outline:
    outline, blobs = _plan_order(order, limits)
    Ledger(store_at(store)).announce(export_id, 1)
    Inputs(store_at(store), export_id).save([*blobs, order.data.content, *order.files.values()])
    return outline


def plan_retry(store: str, earlier: Manifest, folder: Path | None, limits: Limits) -> Outline:
    """Plan again from the stored data, on the report in `folder` or else on the earlier attempt's."""
    inputs, request = Inputs(store_at(store), earlier.id), earlier.request
    plan = Plan.decode(inputs.load(earlier.outline.plan))
    snapshot = Snapshot.of_folder(folder) if folder else Snapshot.decode(inputs.load(plan.snapshot))
    data = DataFile(request.data_name, inputs.load(earlier.outline.data))
    outline, blobs = _plan(request.report, snapshot, data, plan.files, request.split, limits)
    Ledger(store_at(store)).announce(earlier.id, earlier.attempt + 1)
    inputs.save(blobs)
    return outline


def plan_draft(store: str, order: Order, limits: Limits) -> tuple[str, Outline]:
    """Store inputs for work ahead of any export, under an id that identical calls share."""
    outline, blobs = _plan_order(order, limits)
    period = int(time.time() // _DRAFT_SECONDS)
    draft_id = f"draft-{period}-{outline.plan[:32]}"
    Ledger(store_at(store)).remind((period + 2) * _DRAFT_SECONDS, draft_id)
    Inputs(store_at(store), draft_id).save([*blobs, *order.files.values()])
    return draft_id, outline


def _plan_order(order: Order, limits: Limits) -> tuple[Outline, list[bytes]]:
    files = {name: digest(content) for name, content in order.files.items()}
    return _plan(order.name, Snapshot.of_folder(order.folder), order.data, files, order.split, limits)


def _plan(
    name: str, snapshot: Snapshot, data: DataFile, files: Mapping[str, str], split: bool, limits: Limits
) -> tuple[Outline, list[bytes]]:
    plan, blobs = make_plan(
        name, snapshot, read_data(data, snapshot, limits.json_depth), files, split, limits
    )
    encoded = msgspec.json.encode(plan)
    outline = Outline(
        plan=digest(encoded),
        data=digest(data.content),
        title=plan.title,
        filename=plan.filename,
        sections=len(plan.sections),
        contents=len(plan.contents),
        charts=len(plan.charts),
        documents=len(plan.documents),
    )
    return outline, [*blobs, encoded]
