"""The edge of every activity: heartbeats, its own time limit, and the one place where errors are classed."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError
from temporalio.worker import ActivityInboundInterceptor, ExecuteActivityInput, Interceptor

from pressrun.errors import Crashed, PressrunError, Unavailable
from pressrun.logs import about_export
from pressrun.store.ledger import Ledger
from pressrun.workflows import calls
from pressrun.workflows.export import ExportWorkflow
from pressrun.workflows.messages import AttemptKey

log = logging.getLogger(__name__)

# A cancel reaches an activity only in the answer to a heartbeat.
HEARTBEAT_SECONDS = 0.5
_MOST_CRASHES = 4
_LONGEST_REASON = 1500
# These write an outcome that is already decided, so no error may end them.
_NEVER_GIVE_UP = (calls.WRITE_RECORD.name, calls.CLEAN_UP.name)


class Edge(Interceptor):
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
        with about_export(_export_id(input)):
            try:
                async with asyncio.timeout(limit):
                    return await super().execute_activity(input)
            except Exception as error:
                raise await _classify(error, crashes) from None
            finally:
                try:
                    await self._tidy_if_late(input)
                finally:
                    beating.cancel()

    async def _tidy_if_late(self, input: ExecuteActivityInput) -> None:
        """A try that was frozen or cut off may have written after its attempt's own clean-up."""

        def tidy(export_id: str, number: int) -> None:
            # With neither, the clean-up is still to come.
            if self._ledger.record(export_id, number) or self._ledger.tombstone(export_id):
                self._ledger.tidy(export_id, number)

        argument = input.args[0] if input.args else None
        attempt = getattr(argument, "attempt", argument)
        if isinstance(attempt, AttemptKey) and _may_be_stale():
            with suppress(Unavailable):
                await asyncio.to_thread(tidy, attempt.export_id, attempt.number)


def _may_be_stale() -> bool:
    """Whether the workflow may have gone on without this try."""
    info, cancel = activity.info(), activity.cancellation_details()
    if info.activity_type in _NEVER_GIVE_UP:
        return False
    if cancel and (cancel.not_found or cancel.timed_out):
        return True
    if (cancel and cancel.cancel_requested) or not info.heartbeat_timeout:
        return False
    # From the server's time of the start, since a task can reach a worker that is already frozen.
    return time.time() - info.started_time.timestamp() > info.heartbeat_timeout.total_seconds()


def _export_id(input: ExecuteActivityInput) -> str | None:
    argument = input.args[0] if input.args else None
    return getattr(argument, "export_id", None) or getattr(
        getattr(argument, "attempt", None), "export_id", None
    )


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
        return ApplicationError(message, type=kind)
    if isinstance(error, Crashed) or not isinstance(error, PressrunError):
        crashes[message] = crashes.get(message, 0) + 1
        activity.heartbeat(crashes)
        if crashes[message] < _MOST_CRASHES:
            return ApplicationError(message, type=kind)
        message = f"{message} (tried {_MOST_CRASHES} times)"
    return ApplicationError(message, type=kind, non_retryable=True)


async def _tell_workflow(message: str) -> None:
    info = activity.info()
    # On tries 1, 2, 4, 8 and so on, so that a long outage does not fill the history.
    if info.workflow_type == ExportWorkflow.__name__ and info.workflow_id and info.attempt.bit_count() == 1:
        handle = activity.client().get_workflow_handle(info.workflow_id, run_id=info.workflow_run_id)
        with suppress(RPCError):
            await handle.signal(ExportWorkflow.trouble, message)
