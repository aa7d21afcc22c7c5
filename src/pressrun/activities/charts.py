"""The charts stage."""

from temporalio import activity

from pressrun import metrics
from pressrun.progress import Tally
from pressrun.steps.workshop import Workshop
from pressrun.workflows.messages import Run


class ChartActivities:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop

    @activity.defn
    async def draw_charts(self, run: Run) -> Tally:
        site, tally = self._workshop.site(run.attempt), Tally()
        for number in range(run.start, run.stop):
            drawn = await self._workshop.prepare_chart(site, number)
            metrics.count_lookup("chart", hit=not drawn)
            tally.count(made=drawn)
        return tally
