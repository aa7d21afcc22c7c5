"""Draws a report's charts ahead of any export."""

from temporalio import workflow
from temporalio.exceptions import ApplicationError

from pressrun.workflows import calls
from pressrun.workflows.messages import PrepareInput, Run
from pressrun.workflows.scope import Scope, Stopped, numbered, runs

# Behind every export, which someone is waiting for.
_PRIORITY = 4


@workflow.defn
class PrepareWorkflow:
    @workflow.run
    async def run(self, prepare: PrepareInput) -> None:
        async def draw(run: Run) -> None:
            await scope.call(calls.DRAW_CHARTS, run, numbered("Chart", run))

        scope = Scope(prepare.concurrency, _PRIORITY)
        try:
            await scope.window(draw, runs(prepare.attempt, prepare.charts, prepare.concurrency))
        except Stopped:
            raise ApplicationError(scope.stop.reason if scope.stop else "stopped") from None
