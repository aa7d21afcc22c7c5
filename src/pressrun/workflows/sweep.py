"""What the retention schedule starts."""

from temporalio import workflow

from pressrun.workflows import calls


@workflow.defn
class SweepWorkflow:
    """One pass of the sweep."""

    @workflow.run
    async def run(self) -> None:
        await calls.SWEEP.start(None, "Remove what has expired")
