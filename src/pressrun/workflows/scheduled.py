"""What a user's schedule starts."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from temporalio import workflow
from temporalio.common import SearchAttributeKey

from pressrun.workflows.calls import Call
from pressrun.workflows.messages import Queue

_SCHEDULED_TIME = SearchAttributeKey.for_datetime("TemporalScheduledStartTime")


@dataclass(frozen=True)
class Timing:
    """All that Temporal knows of a user's schedule. What it exports is in the store."""

    name: str
    cron: str
    timezone: str


@dataclass(frozen=True)
class Tick:
    """A time for which Temporal fired a schedule."""

    timing: Timing
    at: float


START_SCHEDULED = Call("start_scheduled", Tick, type(None), Queue.WORKFLOWS, timedelta(hours=3))


@workflow.defn
class ScheduledWorkflow:
    """Starts the export of one time at which a schedule was due, however late it gets to run."""

    @workflow.run
    async def run(self, timing: Timing) -> None:
        info = workflow.info()
        at: datetime = info.typed_search_attributes.get(_SCHEDULED_TIME) or info.workflow_start_time
        await START_SCHEDULED.start(Tick(timing, at.timestamp()), "Start the export")
