"""An attempt's progress as its history shows it, for when no worker is there to be asked."""

from typing import TypeVar

from temporalio.api.common.v1 import Payloads
from temporalio.api.history.v1 import ActivityTaskScheduledEventAttributes
from temporalio.client import WorkflowHistory
from temporalio.converter import DataConverter

from pressrun.batches import Batch
from pressrun.progress import Progress, Worked
from pressrun.workflows import calls
from pressrun.workflows.messages import ExportInput, ShardReport
from pressrun.workflows.shard import SHARD_REPORT, ShardReports, ShardWorkflow

Value = TypeVar("Value")

_STAGES = {
    calls.DRAW_CHARTS.name: "preparing",
    calls.PRINT_SECTIONS.name: "rendering",
    calls.PRINT_CONTENTS.name: "rendering",
    calls.MERGE_DOCUMENTS.name: "merging",
    calls.PACK_ITEMS.name: "merging",
}


def progress_in(history: WorkflowHistory) -> Progress:
    export = _decoded(history.events[0].workflow_execution_started_event_attributes.input, ExportInput)
    progress, reports = Progress(), ShardReports()
    scheduled: dict[int, ActivityTaskScheduledEventAttributes] = {}
    for event in history.events:
        if event.HasField("activity_task_scheduled_event_attributes"):
            activity = scheduled[event.event_id] = event.activity_task_scheduled_event_attributes
            progress.stage = _STAGES.get(activity.activity_type.name, progress.stage)
            progress.contents_printed = progress.stage == "merging"
        elif event.HasField("activity_task_completed_event_attributes"):
            completed = event.activity_task_completed_event_attributes
            _count(scheduled[completed.scheduled_event_id], completed.result, progress)
        elif event.workflow_execution_signaled_event_attributes.signal_name == SHARD_REPORT:
            reports.note(_decoded(event.workflow_execution_signaled_event_attributes.input, ShardReport))
        elif event.HasField("child_workflow_execution_completed_event_attributes"):
            child = event.child_workflow_execution_completed_event_attributes
            if child.workflow_type.name == ShardWorkflow.__name__:
                reports.note(_decoded(child.result, ShardReport))
    if export.items:
        failed = reports.add_up(progress)[2].count if export.items.shards else len(progress.failed)
        progress.failed_items = export.items.failed.count + failed
        if progress.stage == "queued" and progress.sections:
            progress.stage = "rendering"
    return progress


def cancel_before_any_worker(history: WorkflowHistory) -> str | None:
    """Its reason. A worker that comes later will do no work."""
    for event in history.events:
        if event.HasField("workflow_task_started_event_attributes"):
            break
        if event.HasField("workflow_execution_cancel_requested_event_attributes"):
            return event.workflow_execution_cancel_requested_event_attributes.cause or "cancelled"
    return None


def _count(finished: ActivityTaskScheduledEventAttributes, result: Payloads, progress: Progress) -> None:
    name = finished.activity_type.name
    if name == calls.DRAW_CHARTS.name:
        progress.charts += len(_decoded(finished.input, Batch).numbers)
    elif name == calls.PRINT_SECTIONS.name:
        batch = _decoded(finished.input, Batch)
        progress.note_run(batch.start, _decoded(result, Worked).failed)
        # Only the last run can be shorter than the others.
        progress.run_length = max(progress.run_length, len(batch.numbers))


def _decoded(payloads: Payloads, kind: type[Value]) -> Value:
    value: Value = DataConverter.default.payload_converter.from_payloads(payloads.payloads, [kind])[0]
    return value
