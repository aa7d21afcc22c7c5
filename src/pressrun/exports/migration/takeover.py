"""Finds what formats 1 and 2 left: their exports' plans, their idempotency keys and their workflows."""

import asyncio
import uuid
from contextlib import suppress
from dataclasses import replace

from temporalio.client import WorkflowExecution
from temporalio.common import WorkflowIDConflictPolicy

from pressrun.errors import Conflict, NotFound
from pressrun.exports.migration.stored import convert
from pressrun.pipeline.steps import StepRunner
from pressrun.store.exports import Attempt, ExportStore
from pressrun.store.formats import VERSION, Manifest
from pressrun.store.idempotency import key_digest, plain_key
from pressrun.temporal.runs import Runs, unless_gone
from pressrun.workflows.messages import Queue
from pressrun.workflows.scheduled import FIRED_AT_MEMO, SCHEDULED_TIME

# The ids of their idempotent exports derive from this.
_KEY_NAMESPACE = uuid.UUID("6f0f5d0e-6c0b-4f6e-9d55-0c3b7a1e52a4")
# Their activities hear within this time that their workflow has gone, and deliver until then.
_STOPPING_SECONDS = 5


async def migrated(steps: StepRunner, attempt: Attempt) -> Attempt:
    """The attempt with a plan of today's, if it is an older format's and has ended."""
    manifest = attempt.manifest
    if manifest.version == VERSION or manifest.summary.plan or attempt.record is None:
        return attempt
    return replace(attempt, manifest=await _converted(steps, manifest))


async def plan_the_rest(steps: StepRunner, manifest: Manifest) -> Manifest:
    """For a running attempt of an older format, once `Runs` has replaced its workflow."""
    exports = ExportStore(steps.store)
    # The older workflow may have written the record just before it was replaced, and that record stands.
    if await asyncio.to_thread(exports.has_ended, manifest.key):
        raise Conflict("it ended before it was taken over")
    if manifest.summary.plan:
        return manifest
    # An older API instance does not see our keys, so it accepts a repeat of a request that we have accepted.
    holder = await asyncio.to_thread(exports.idempotency.holder, key_digest(manifest.id))
    if holder and manifest.attempt == 1:
        raise Conflict(f"it repeats export {holder}, which has its idempotency key: follow that one")
    if manifest.request.deliver and manifest.request.split:
        await asyncio.sleep(_STOPPING_SECONDS)
    return await _converted(steps, manifest)


async def _converted(steps: StepRunner, manifest: Manifest) -> Manifest:
    settings = steps.settings
    arguments = settings.store_location, manifest.id, manifest.attempt, settings.sources, settings.limits
    await steps.run(manifest.id, convert, *arguments)
    return await asyncio.to_thread(ExportStore(steps.store).require, manifest.id, manifest.attempt)


def start_digest(key: str, queue_prefix: str, tenant: str | None) -> str:
    """What the store knows a start's key by. It follows from the id that an older format gives that start."""
    return key_digest(str(uuid.uuid5(_namespace(queue_prefix, tenant), plain_key(key))))


def released_holder(exports: ExportStore, key: str, queue_prefix: str, tenant: str | None) -> str | None:
    """The export of an older format that has this idempotency key. Blocking."""
    # Format 1 had one namespace for every prefix.
    namespaces = dict.fromkeys([*[_KEY_NAMESPACE] * (not tenant), _namespace(queue_prefix, tenant)])
    # A key beyond ASCII reached them as it is, hashed, or read as Latin-1, by the way that it came.
    spellings = dict.fromkeys([key, plain_key(key), key.encode().decode("latin-1")])
    ids = (str(uuid.uuid5(namespace, spelling)) for namespace in namespaces for spelling in spellings)
    return next(filter(exports.holds_its_key, ids), None)


def _namespace(queue_prefix: str, tenant: str | None) -> uuid.UUID:
    if tenant:
        return uuid.uuid5(_KEY_NAMESPACE, f"tenant {tenant} of {queue_prefix}")
    is_default = queue_prefix == "pressrun"
    return _KEY_NAMESPACE if is_default else uuid.uuid5(_KEY_NAMESPACE, f"queue prefix {queue_prefix}")


async def take_over(runs: Runs, exports: ExportStore) -> None:
    """Moves every workflow that waits on their queue to ours. An older API instance may yet start more."""
    temporal = runs.temporal
    query = f"TaskQueue = {temporal.released_queue!r} AND ExecutionStatus = 'Running'"
    async with temporal.reaching(60):
        running = [run async for run in temporal.client.list_workflows(query)]
    for run in running:
        if run.workflow_type == "ExportWorkflow":
            with suppress(NotFound):
                attempt = await asyncio.to_thread(exports.current, run.id)
                if attempt.record is None:
                    await runs.resolve(attempt.manifest)
                    continue
        if run.workflow_type != "ShardWorkflow":
            async with temporal.reaching():
                await unless_gone(_move(runs, run))


async def _move(runs: Runs, run: WorkflowExecution) -> None:
    client = runs.temporal.client
    handle = client.get_workflow_handle(run.id, run_id=run.run_id)
    if run.workflow_type not in ("NotifyWorkflow", "ScheduledWorkflow"):
        # The sweep does whatever any other has left undone.
        await handle.terminate(reason="Pressrun was upgraded")
        return
    first = await anext(handle.fetch_history_events(page_size=1))
    fired_at = run.typed_search_attributes.get(SCHEDULED_TIME) or run.start_time
    await client.start_workflow(
        run.workflow_type,
        args=await client.data_converter.decode(
            first.workflow_execution_started_event_attributes.input.payloads
        ),
        id=run.id,
        task_queue=runs.temporal.queue(Queue.WORKFLOWS),
        id_conflict_policy=WorkflowIDConflictPolicy.TERMINATE_EXISTING,
        memo={FIRED_AT_MEMO: fired_at.timestamp()},
    )
