"""An export as one activity of your own Temporal workflow. Workflow code may import this module."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from temporalio import activity, workflow
from temporalio.exceptions import ApplicationError

# Or the sandbox would load the client again for every workflow.
with workflow.unsafe.imports_passed_through():
    from temporalio.client import WorkflowExecutionStatus

    from pressrun.client import Job, Press
    from pressrun.errors import Crashed, InvalidInput, PressrunError, Unavailable
    from pressrun.options import OPTIONS

_HEARTBEAT_SECONDS = 1.0


@dataclass(frozen=True)
class ExportRequest:
    """What to export. It passes through your workflow's history, so give large data as a `source`."""

    report: str
    data: dict[str, Any] | None = None
    # The fields of `pressrun.client.Options`.
    options: dict[str, Any] = field(default_factory=dict)
    # By default, one that is the same for every try of this activity, and for no other.
    idempotency_key: str | None = None


@dataclass(frozen=True)
class FinishedExport:
    """The facts of an export that is done. It has no link, since a signed one would stay in the history."""

    id: str
    filename: str | None
    pages: int | None
    bytes: int | None
    sha256: str | None
    failed_items: int


async def run_export(request: ExportRequest, **activity_options: Any) -> FinishedExport:
    """For workflow code. `activity_options` are those of `workflow.execute_activity`."""
    usual: dict[str, Any] = {
        # The export has a deadline of its own, and a later try finds it again.
        "start_to_close_timeout": timedelta(hours=24),
        "heartbeat_timeout": timedelta(seconds=20),
        "cancellation_type": workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    }
    finished: FinishedExport = await workflow.execute_activity_method(
        ExportActivity.run, request, **usual | activity_options
    )
    return finished


class ExportActivity:
    """Holds the connection that the activity uses. Give your worker its `run`."""

    def __init__(self, press: Press) -> None:
        self._press = press

    @activity.defn(name="pressrun.export")
    async def run(self, request: ExportRequest) -> FinishedExport:
        starting = asyncio.create_task(self._start_once(request))
        beating = asyncio.create_task(_heartbeat(starting))
        try:
            status = await (await asyncio.shield(starting)).wait()
        except asyncio.CancelledError:
            if await _is_cancelled_by_workflow():
                # A start that is under way is seen through, or its export would be left running.
                with suppress(PressrunError):
                    await (await starting).cancel("its workflow cancelled it")
            raise
        except PressrunError as error:
            lasting = not isinstance(error, Unavailable | Crashed)
            raise ApplicationError(
                str(error), *_known_id(starting), type=type(error).__name__, non_retryable=lasting
            ) from None
        finally:
            beating.cancel()
            starting.cancel()
        return FinishedExport(
            status.id, status.filename, status.pages, status.bytes, status.sha256, status.failed_items
        )

    async def _start_once(self, request: ExportRequest) -> Job:
        info = activity.info()
        if info.heartbeat_details:
            return self._press.get(info.heartbeat_details[0])
        if unknown := request.options.keys() - {option.name for option in OPTIONS}:
            raise InvalidInput(f"options: there is no {min(unknown)!r}")
        whose = repr((info.namespace, info.workflow_id, info.workflow_run_id, info.activity_id))
        key = request.idempotency_key or hashlib.sha256(whose.encode()).hexdigest()
        return await self._press.start(request.report, request.data, idempotency_key=key, **request.options)


async def _heartbeat(starting: asyncio.Task[Job]) -> None:
    """The SDK sends only as many as the heartbeat timeout needs."""
    timeout = activity.info().heartbeat_timeout
    while True:
        activity.heartbeat(*_known_id(starting))
        await asyncio.sleep(
            min(_HEARTBEAT_SECONDS, timeout.total_seconds() / 4) if timeout else _HEARTBEAT_SECONDS
        )


def _known_id(starting: asyncio.Task[Job]) -> list[str]:
    has_started = starting.done() and not starting.cancelled() and not starting.exception()
    return [starting.result().id] if has_started else list(activity.info().heartbeat_details)


async def _is_cancelled_by_workflow() -> bool:
    """A try is also cancelled when its worker stops or its time is up, and then the export must go on."""
    details, info = activity.cancellation_details(), activity.info()
    if details is None or details.cancel_requested:
        return details is not None
    if not (details.not_found and info.workflow_id):
        return False
    # Temporal says only "not found" both to a try that has timed out and to one whose workflow has closed.
    handle = activity.client().get_workflow_handle(info.workflow_id, run_id=info.workflow_run_id)
    return (await handle.describe()).status == WorkflowExecutionStatus.CANCELED
