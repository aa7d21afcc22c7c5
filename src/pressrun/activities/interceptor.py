"""Around every activity: heartbeats, its own time limit, and the one place where errors are classed."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.service import RPCError
from temporalio.worker import ActivityInboundInterceptor, ExecuteActivityInput, Interceptor

from pressrun.activities.stale import tidy_if_stale
from pressrun.batches import AttemptKey, Batch
from pressrun.errors import Crashed, PressrunError, Unavailable
from pressrun.logs import about_export
from pressrun.pipeline.steps import MOST_CRASHES, WorkCrashed
from pressrun.store.ledger import Ledger
from pressrun.workflows import calls
from pressrun.workflows.export import ExportWorkflow
from pressrun.workflows.messages import Outcome
from pressrun.workflows.shard import ShardWorkflow

log = logging.getLogger(__name__)

# A cancel reaches an activity only in the answer to a heartbeat.
HEARTBEAT_SECONDS = 0.5
_LONGEST_REASON = 5000
# These write an outcome that is already decided, so no error may end them.
_NEVER_GIVE_UP = (calls.WRITE_RECORD.name, calls.CLEAN_UP.name)


class ActivityInterceptor(Interceptor):
    """Wraps every activity of a worker."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def intercept_activity(self, next: ActivityInboundInterceptor) -> ActivityInboundInterceptor:
        return _Guard(next, self._ledger)


class _Guard(ActivityInboundInterceptor):
    def __init__(self, next: ActivityInboundInterceptor, ledger: Ledger) -> None:
        super().__init__(next)
        self._ledger = ledger

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        info = activity.info()
        # Heartbeat details outlive a try, so they count how often each thing has crashed.
        crashes: dict[str, int] = info.heartbeat_details[0] if info.heartbeat_details else {}
        beating = asyncio.create_task(_beat(crashes))
        # Giving up before Temporal does means that two tries never work side by side.
        limit = info.start_to_close_timeout.total_seconds() * 0.9 if info.start_to_close_timeout else None
        argument = input.args[0] if input.args else None
        attempt = argument.attempt if isinstance(argument, Batch | Outcome) else argument
        with about_export(getattr(attempt, "export_id", None)):
            try:
                async with asyncio.timeout(limit):
                    return await super().execute_activity(input)
            except Exception as error:
                raise await _classify(error, crashes) from None
            finally:
                try:
                    if isinstance(attempt, AttemptKey):
                        await tidy_if_stale(self._ledger, attempt)
                finally:
                    beating.cancel()


async def _beat(crashes: dict[str, int]) -> None:
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        activity.heartbeat(crashes)


async def _classify(error: Exception, crashes: dict[str, int]) -> ApplicationError:
    info = activity.info()
    kind, message = type(error).__name__, str(error)[:_LONGEST_REASON]
    if not isinstance(error, PressrunError):
        log.error("%s failed unexpectedly: %r", info.activity_type, error)
        log.info("where it failed", exc_info=error)
        message = f"{info.activity_type} failed unexpectedly ({kind}); the worker's log has the details"
    else:
        # A fault in the report is for its author, who reads it in the export's status.
        level = logging.WARNING if isinstance(error, Unavailable | Crashed) else logging.INFO
        log.log(level, "%s failed on try %d: %s", info.activity_type, info.attempt, message)

    if isinstance(error, Unavailable) or info.activity_type in _NEVER_GIVE_UP:
        await _tell_workflow(message)
        return _failure(message, kind)
    if isinstance(error, Crashed) or not isinstance(error, PressrunError):
        # Not by the message, which may differ every time.
        work = error.work if isinstance(error, WorkCrashed) else ""
        crashes[work] = crashes.get(work, 0) + 1
        activity.heartbeat(crashes)
        if crashes[work] < MOST_CRASHES:
            return _failure(message, kind)
        message = f"{message} (tried {MOST_CRASHES} times)"
    return _failure(message, kind, final=True)


def _failure(message: str, kind: str, *, final: bool = False) -> ApplicationError:
    # Benign, because it has been logged, and the SDK would log it again with a traceback.
    return ApplicationError(message, type=kind, non_retryable=final, category=ApplicationErrorCategory.BENIGN)


async def _tell_workflow(message: str) -> None:
    info = activity.info()
    ours = info.workflow_type in (ExportWorkflow.__name__, ShardWorkflow.__name__)
    # On tries 1, 2, 4, 8 and so on, so that a long outage does not fill the history.
    if ours and info.workflow_id and info.attempt.bit_count() == 1:
        handle = activity.client().get_workflow_handle(info.workflow_id, run_id=info.workflow_run_id)
        with suppress(RPCError):
            await handle.signal(ExportWorkflow.trouble, message)
