"""Workflows of a user's own. They are in a module apart, since the sandbox imports theirs again."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from pressrun.export_activity import ExportRequest, FinishedExport, run_export


@workflow.defn
class Caller:
    @workflow.run
    async def run(self, request: ExportRequest, seconds_a_try: float, waits: bool) -> FinishedExport:
        kinds = workflow.ActivityCancellationType
        return await run_export(
            request,
            start_to_close_timeout=timedelta(seconds=seconds_a_try),
            retry_policy=RetryPolicy(timedelta(seconds=0.1), backoff_coefficient=1),
            cancellation_type=kinds.WAIT_CANCELLATION_COMPLETED if waits else kinds.TRY_CANCEL,
        )
