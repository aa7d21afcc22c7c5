"""Around every activity: heartbeats, its own time limit, and the one place where errors are classed."""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress
from typing import Any

from msgspec.structs import replace
from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.service import RPCError
from temporalio.worker import ActivityInboundInterceptor, ExecuteActivityInput, Interceptor

from pressrun.activities.stale import tidy_if_stale
from pressrun.batches import AttemptKey, Batch
from pressrun.concurrency import write_in_thread
from pressrun.errors import Crashed, Damaged, Fault, NotFound, PressrunError, Unavailable, trace_of
from pressrun.logs import about_export
from pressrun.owners import Owner, working_for
from pressrun.pipeline.steps import MOST_CRASHES, WorkCrashed
from pressrun.progress import working_on
from pressrun.store.exports import ExportStore
from pressrun.store.inputs import digest
from pressrun.store.reasons import save_fault
from pressrun.workflows import calls
from pressrun.workflows.dispatch import DispatchWorkflow
from pressrun.workflows.export import ExportWorkflow
from pressrun.workflows.messages import Trouble
from pressrun.workflows.scope import LONGEST_USUAL_BATCH
from pressrun.workflows.shard import ShardWorkflow

log = logging.getLogger(__name__)

# A cancel reaches an activity only in the answer to a heartbeat.
HEARTBEAT_SECONDS = 0.5
# Temporal Cloud bills each one, and a large export keeps every slot busy. Only that has such long batches.
_SLOW_HEARTBEAT_SECONDS = 2.0
# A try that runs long tells its workflow this often, so that this does not count as a lack of progress.
_ALIVE_SECONDS = 600
# It tells how far it is with a long section ever less often, since a workflow takes only 10,000 signals.
_FIRST_NEWS_SECONDS, _NEWS_SLOWING = 3.0, 1.4
_LONGEST_REASON = 5000
# These write an outcome that is already decided, so no error may end them.
_NEVER_GIVE_UP = (calls.WRITE_RECORD.name, calls.CLEAN_UP.name)
# These tell of a dependency or of a key in the store. Any other message may quote a customer's values.
_QUOTE_NO_DATA = (Unavailable, Damaged, NotFound)
_HEAR_OF_TROUBLE = [each.__name__ for each in (ExportWorkflow, ShardWorkflow, DispatchWorkflow)]


class ActivityInterceptor(Interceptor):
    """Wraps every activity of a worker."""

    def __init__(self, exports: ExportStore) -> None:
        self._exports = exports

    def intercept_activity(self, next: ActivityInboundInterceptor) -> ActivityInboundInterceptor:
        return _Guard(next, self._exports)


class _Guard(ActivityInboundInterceptor):
    def __init__(self, next: ActivityInboundInterceptor, exports: ExportStore) -> None:
        super().__init__(next)
        self._exports = exports

    async def execute_activity(self, input: ExecuteActivityInput) -> Any:
        info = activity.info()
        # Heartbeat details outlive a try, so they count how often each thing has crashed.
        crashes: dict[str, int] = info.heartbeat_details[0] if info.heartbeat_details else {}
        latest: deque[str] = deque(maxlen=1)
        working_on.set(latest.append)
        argument = input.args[0] if input.args else None
        beating = asyncio.create_task(_beat(argument, crashes, latest))
        # Giving up before Temporal does means that two tries never work side by side.
        limit = info.start_to_close_timeout.total_seconds() * 0.9 if info.start_to_close_timeout else None
        within = getattr(argument, "attempt", None)
        attempt = within if isinstance(within, AttemptKey) else argument
        with (
            about_export(getattr(attempt, "export_id", None)),
            working_for(getattr(attempt, "owner", Owner())),
        ):
            try:
                async with asyncio.timeout(limit):
                    return await super().execute_activity(input)
            except Exception as error:
                raise await self._classify(error, attempt, crashes) from None
            finally:
                try:
                    if isinstance(attempt, AttemptKey):
                        await tidy_if_stale(self._exports, attempt)
                finally:
                    beating.cancel()

    async def _classify(self, error: Exception, attempt: object, crashes: dict[str, int]) -> ApplicationError:
        kind, summary = type(error).__name__, _summary(error, of_attempt=isinstance(attempt, AttemptKey))
        _log(error, summary)
        if isinstance(error, Unavailable) or activity.info().activity_type in _NEVER_GIVE_UP:
            # On tries 2, 4, 8 and so on, so that neither a passing outage nor a long one fills the history.
            if (tries := activity.info().attempt) > 1 and tries.bit_count() == 1:
                await _tell_workflow(summary)
            return _failure(summary, kind)
        fault = error.fault if isinstance(error, PressrunError) else Fault("unexpected", summary)
        if isinstance(error, Crashed) or not isinstance(error, PressrunError):
            if _count_crash(error, crashes) < MOST_CRASHES:
                return _failure(summary, kind)
            summary += (tries_made := f" (tried {MOST_CRASHES} times)")
            fault = replace(fault, message=fault.message + tries_made)
        if isinstance(attempt, AttemptKey):
            try:
                await write_in_thread(save_fault, self._exports.store, attempt, summary, fault)
            except Unavailable as outage:
                # The work is tried again, and so meets its fault again once the store can keep it.
                if fault.message != summary:
                    return await self._classify(outage, attempt, crashes)
        return _failure(summary, kind, final=True)


async def _beat(argument: object, crashes: dict[str, int], latest: deque[str]) -> None:
    """`latest` has the last word of a long piece of work. A run of many shards shows its items instead."""
    is_in_child = activity.info().workflow_type == ShardWorkflow.__name__
    is_large = is_in_child or (isinstance(argument, Batch) and len(argument.numbers) > LONGEST_USUAL_BATCH)
    told_at, pause, told = time.monotonic(), _FIRST_NEWS_SECONDS, None
    while True:
        await asyncio.sleep(_SLOW_HEARTBEAT_SECONDS if is_large else HEARTBEAT_SECONDS)
        activity.heartbeat(crashes)
        news = latest[0] if latest and not is_in_child else None
        if time.monotonic() > told_at + (_ALIVE_SECONDS if news == told else pause):
            told_at, pause, told = time.monotonic(), min(pause * _NEWS_SLOWING, _ALIVE_SECONDS), news
            await _tell_workflow(None, news)


def _summary(error: Exception, *, of_attempt: bool) -> str:
    """What logs and the history may say of it."""
    kind, name = type(error).__name__, activity.info().activity_type
    if not isinstance(error, PressrunError):
        return f"{name} failed unexpectedly ({kind}); the worker's log has the details"
    if isinstance(error, _QUOTE_NO_DATA) or not of_attempt:
        return str(error)[:_LONGEST_REASON]
    item = error.fault.item
    return f"{f'item {item}' if item else name} failed ({kind}); the export's status has the reason"


def _log(error: Exception, summary: str) -> None:
    info = activity.info()
    if isinstance(error, PressrunError):
        # A fault in the report is for its author, who reads it in the export's status.
        level = logging.WARNING if isinstance(error, Unavailable | Crashed) else logging.INFO
        log.log(level, "%s failed on try %d: %s", info.activity_type, info.attempt, summary)
    else:
        log.error("%s failed unexpectedly: %s", info.activity_type, type(error).__name__)
        log.info("where it failed: %s", trace_of(error))


def _count_crash(error: Exception, crashes: dict[str, int]) -> int:
    """How often that work has crashed by now."""
    # Not by the message, which may differ every time, nor by a section's title, which Temporal must not see.
    work = digest(error.work.encode())[:16] if isinstance(error, WorkCrashed) else ""
    crashes[work] = crashes.get(work, 0) + 1
    activity.heartbeat(crashes)
    return crashes[work]


def _failure(message: str, kind: str, *, final: bool = False) -> ApplicationError:
    # Benign, because it has been logged, and the SDK would log it again with a traceback.
    return ApplicationError(message, type=kind, non_retryable=final, category=ApplicationErrorCategory.BENIGN)


async def _tell_workflow(waiting_for: str | None, news: str | None = None) -> None:
    info = activity.info()
    if info.workflow_id and info.workflow_type in _HEAR_OF_TROUBLE:
        handle = activity.client().get_workflow_handle(info.workflow_id, run_id=info.workflow_run_id)
        with suppress(RPCError):
            await handle.signal(ExportWorkflow.trouble, Trouble(info.activity_id, waiting_for, news))
