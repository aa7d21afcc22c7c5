"""An attempt's progress as its history shows it, for when no worker is there to be asked."""

from temporalio.api.history.v1 import ActivityTaskScheduledEventAttributes
from temporalio.client import WorkflowHistory
from temporalio.converter import DataConverter

from pressrun.batches import Batch
from pressrun.progress import Progress
from pressrun.workflows import calls

_STAGES = {
    calls.DRAW_CHARTS.name: "preparing",
    calls.PRINT_SECTIONS.name: "rendering",
    calls.PRINT_CONTENTS.name: "rendering",
    calls.MERGE_DOCUMENTS.name: "merging",
}


def progress_in(history: WorkflowHistory) -> Progress:
    progress = Progress()
    scheduled: dict[int, ActivityTaskScheduledEventAttributes] = {}
    for event in history.events:
        if event.HasField("activity_task_scheduled_event_attributes"):
            activity = scheduled[event.event_id] = event.activity_task_scheduled_event_attributes
            progress.stage = _STAGES.get(activity.activity_type.name, progress.stage)
            progress.contents_printed = progress.stage == "merging"
        elif event.HasField("activity_task_completed_event_attributes"):
            _count(scheduled[event.activity_task_completed_event_attributes.scheduled_event_id], progress)
    return progress


def cancel_before_any_worker(history: WorkflowHistory) -> str | None:
    """Its reason. A worker that comes later will do no work."""
    for event in history.events:
        if event.HasField("workflow_task_started_event_attributes"):
            break
        if event.HasField("workflow_execution_cancel_requested_event_attributes"):
            return event.workflow_execution_cancel_requested_event_attributes.cause or "cancelled"
    return None


def _count(finished: ActivityTaskScheduledEventAttributes, progress: Progress) -> None:
    name = finished.activity_type.name
    if name in (calls.DRAW_CHARTS.name, calls.PRINT_SECTIONS.name):
        [run] = DataConverter.default.payload_converter.from_payloads(finished.input.payloads, [Batch])
        if name == calls.DRAW_CHARTS.name:
            progress.charts += run.stop - run.start
        else:
            progress.runs.append(run.start)
            # Only the last run can be shorter than the others.
            progress.run_length = max(progress.run_length, run.stop - run.start)
