"""An attempt's progress as its history shows it, which takes no query, and so no worker."""

from dataclasses import replace
from typing import TypeVar

from temporalio.api.common.v1 import Payloads
from temporalio.api.enums.v1 import EventType
from temporalio.api.history.v1 import ActivityTaskScheduledEventAttributes, HistoryEvent
from temporalio.client import WorkflowHistory
from temporalio.converter import DataConverter

from pressrun.batches import Batch, ItemTerms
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
# A history of only these has no cancel, fault or child in it.
_ORDINARY = {
    EventType.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED,
    EventType.EVENT_TYPE_WORKFLOW_TASK_SCHEDULED,
    EventType.EVENT_TYPE_WORKFLOW_TASK_STARTED,
    EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED,
    EventType.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED,
    EventType.EVENT_TYPE_ACTIVITY_TASK_STARTED,
    EventType.EVENT_TYPE_ACTIVITY_TASK_COMPLETED,
    EventType.EVENT_TYPE_TIMER_STARTED,
    EventType.EVENT_TYPE_TIMER_CANCELED,
}


class HistoryReader:
    """Works out an attempt's progress from its history, one event after another."""

    def __init__(self) -> None:
        # Whether the workflow's query would give the same. One that is stopping may leave work uncounted.
        self.is_exact = True
        self._progress = Progress()
        self._items: ItemTerms | None = None
        self._reports = ShardReports()
        self._scheduled: dict[int, ActivityTaskScheduledEventAttributes] = {}

    def add(self, event: HistoryEvent) -> None:
        progress = self._progress
        if event.HasField("workflow_execution_started_event_attributes"):
            self._items = _decoded(event.workflow_execution_started_event_attributes.input, ExportInput).items
        elif event.HasField("activity_task_scheduled_event_attributes"):
            activity = self._scheduled[event.event_id] = event.activity_task_scheduled_event_attributes
            progress.stage = _STAGES.get(activity.activity_type.name, progress.stage)
            progress.contents_printed = progress.stage == "merging"
        elif event.HasField("activity_task_completed_event_attributes"):
            completed = event.activity_task_completed_event_attributes
            _count(self._scheduled.pop(completed.scheduled_event_id), completed.result, progress)
        elif event.workflow_execution_signaled_event_attributes.signal_name == SHARD_REPORT:
            self._reports.note(
                _decoded(event.workflow_execution_signaled_event_attributes.input, ShardReport)
            )
        elif event.HasField("child_workflow_execution_completed_event_attributes"):
            child = event.child_workflow_execution_completed_event_attributes
            if child.workflow_type.name == ShardWorkflow.__name__:
                self._reports.note(_decoded(child.result, ShardReport))
        self.is_exact &= event.event_type in _ORDINARY and self._items is None

    def progress(self) -> Progress:
        progress = replace(self._progress, runs=[*self._progress.runs])
        if items := self._items:
            failed = self._reports.add_up(progress)[2].count if items.shards else len(progress.failed)
            progress.failed_items = items.failed.count + failed
            if progress.stage == "queued" and progress.sections:
                progress.stage = "rendering"
        return progress


def progress_in(history: WorkflowHistory) -> Progress:
    reader = HistoryReader()
    for event in history.events:
        reader.add(event)
    return reader.progress()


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
    elif name == calls.WRITE_RECORD.name:
        progress.ended = True


def _decoded(payloads: Payloads, kind: type[Value]) -> Value:
    value: Value = DataConverter.default.payload_converter.from_payloads(payloads.payloads, [kind])[0]
    return value
