"""The activity that a user's schedule runs."""

from datetime import UTC, datetime

from pressrun.exports.schedules.starter import Starter
from pressrun.temporal.cron import Cron
from pressrun.workflows.scheduled import START_SCHEDULED, Tick


class ScheduleActivities:
    """Starts the export for a time at which Temporal fired."""

    def __init__(self, starter: Starter) -> None:
        self._starter = starter

    @START_SCHEDULED.activity
    async def start_scheduled(self, tick: Tick) -> None:
        cron = Cron(tick.timing.cron, tick.timing.timezone)
        if due := cron.due_at(datetime.fromtimestamp(tick.at, UTC)):
            await self._starter.start_due(tick.timing.name, due)
