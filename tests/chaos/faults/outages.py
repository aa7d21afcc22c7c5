"""Processes that die, or stop answering."""

import asyncio
import signal
import time
from contextlib import suppress

import psutil

from pressrun.store.s3 import PART_BYTES
from tests.chaos.cluster import Instance
from tests.chaos.faults.target import Blow, Target
from tests.chaos.holdings import Task, until_resumed
from tests.chaos.orders import DESTINATIONS, Order, item_run
from tests.support.programs import command_of, signal_each, still_running
from tests.support.waiting import until

_OUTAGE_SECONDS = 3
_LONGEST_EXTRA_FREEZE = 15
_WAITING_REQUESTS = 60
_MOST_AIMS = 5
# Slow enough that the runs cannot end between the first delivery and the kill.
_ITEMS, _ITEM_MILLIS = 12, 600


async def kill_worker(target: Target) -> Blow:
    worker = target.chance.choice(target.cluster.workers)
    tasks, since = await _catch_at_work(target, worker)
    worker.kill()
    # The replacement starts at once, as under a supervisor.
    blow, _ = await asyncio.gather(_resumption(target, tasks, since), worker.start())
    return blow


async def freeze_worker(target: Target) -> Blow:
    """Until its exports have ended without it, so that it wakes to write where all is tidied."""
    worker = target.chance.choice(target.cluster.workers)
    tasks, since = await _catch_at_work(target, worker)
    worker.signal_all(signal.SIGSTOP)
    try:
        blow = await _resumption(target, tasks, since)
        held = {task.export_id for task in tasks}
        with suppress(AssertionError):
            await until(lambda: held.isdisjoint(target.callers.in_flight()), seconds=_LONGEST_EXTRA_FREEZE)
    finally:
        worker.signal_all(signal.SIGCONT)
    return blow


async def kill_browser(target: Target) -> Blow:
    """Under an export whose pages take long enough that the kill cannot fall between two prints."""
    export, finishing = await target.begin(Order(target.name, "slow", (1,) * 4, reuse=False, millis=1000))
    worker, tasks = (await target.until_at_work(export.id, kind="make_items")).popitem()
    browser = await until(lambda: _browser_of(worker), f"{worker.name} to have a browser")
    signal_each([browser], signal.SIGKILL)
    await finishing
    return Blow(len(tasks), "tasks")


async def kill_during_upload(target: Target) -> Blow:
    """A worker, between the first and the last request of a multipart upload."""
    cluster = target.cluster

    async def uploads(export):
        keys = await asyncio.to_thread(cluster.s3.unfinished_uploads, cluster.bucket)
        return [key for key in keys if f"{export.id}/results/" in key]

    async def uploading_or_over(export):
        return export.over or await uploads(export)

    for aim in range(_MOST_AIMS):
        export, finishing = await target.begin(Order(f"{target.name}-{aim}", "large", (1,), reuse=False))
        await until(lambda export=export: uploading_or_over(export), "a multipart upload")
        # The store is one process, so it stops at once, and the upload stays where it is.
        with cluster.frozen_store():
            holders = [worker for worker in cluster.workers if await target.tasks_of(worker, export.id)]
            offspring = [process for worker in holders for process in worker.descendants()]
            for worker in holders:
                worker.kill()
            await until(lambda left=offspring: not still_running(left), "the worker's children to end")
        cut_short = await uploads(export)
        await asyncio.gather(cluster.start_missing(cluster.workers), finishing)
        if cut_short:
            assert len(export.attempts[0].file or b"") > PART_BYTES, "its large export gave no large file"
            return Blow(len(cut_short), "uploads")
    return Blow(0, "uploads")


async def kill_during_delivery(target: Target) -> Blow:
    """Every worker that is at work on a run to each destination, once both have had their first file."""
    callers, destinations = target.callers, target.cluster.destinations
    orders = [item_run(f"{target.name}-{to}", _ITEMS, to, target.chance, _ITEM_MILLIS) for to in DESTINATIONS]
    exports = await asyncio.gather(*map(callers.begin, orders))
    finishing = asyncio.gather(*map(callers.finish, exports))

    def begun():
        return all(destinations.names(export.order.deliver, export.id) for export in exports)

    await until(lambda: asyncio.to_thread(begun), "the first deliveries")
    holdings = await target.until_at_work(*(export.id for export in exports), kind="make_items")
    for worker in holdings:
        worker.kill()
    await asyncio.gather(target.cluster.start_missing(list(holdings)), finishing)
    return Blow(sum(map(len, holdings.values())), "tasks")


async def kill_api(target: Target) -> Blow:
    open_streams = target.callers.open_streams
    api = target.chance.choice(await until(lambda: list(+open_streams), "an open stream"))
    streams = open_streams[api]
    api.kill()
    await api.start()
    return Blow(streams, "streams")


async def kill_temporal(target: Target) -> Blow:
    blow = await _any_work(target)
    await target.cluster.temporal.kill()
    await asyncio.sleep(_OUTAGE_SECONDS)
    await target.cluster.temporal.start()
    return blow


async def kill_database(target: Target) -> Blow:
    """PostgreSQL with all its processes, under a Temporal that goes on running."""
    blow, database = await _any_work(target), target.cluster.temporal.database
    await database.kill()
    await asyncio.sleep(_OUTAGE_SECONDS)
    await database.start()
    return blow


async def kill_store(target: Target) -> Blow:
    blow = await _any_work(target)
    target.cluster.s3.stop()
    await asyncio.sleep(_OUTAGE_SECONDS)
    await asyncio.to_thread(target.cluster.s3.start)
    return blow


async def hang_store(target: Target) -> Blow:
    """With many requests waiting on it. The health checks must answer before it does."""
    blow, http = await _any_work(target), target.callers.http
    address = target.chance.choice(target.cluster.apis).address
    with target.cluster.frozen_store():
        waiting = asyncio.gather(
            *(http.get(f"{address}/api/exports?limit=1") for _ in range(_WAITING_REQUESTS))
        )
        await asyncio.sleep(1)
        alive, ready = await asyncio.gather(http.get(f"{address}/healthz"), http.get(f"{address}/readyz"))
    statuses = {answer.status_code for answer in await waiting}
    assert alive.status_code == 200, f"/healthz answered {alive.text}"
    assert ready.status_code == 503, f"/readyz answered {ready.text}"
    assert "PRESSRUN_STORE" in ready.text, f"/readyz did not name the store: {ready.text}"
    assert statuses <= {200, 503}, f"the waiting requests got {statuses}"
    return blow


async def _any_work(target: Target) -> Blow:
    return Blow(sum(map(len, (await target.until_at_work()).values())), "tasks")


async def _catch_at_work(target: Target, worker: Instance) -> tuple[list[Task], float]:
    """Leaves it stopped, so that it cannot finish its tasks between the look and the blow."""

    async def caught():
        if not await target.tasks_of(worker):
            return None
        since = time.monotonic()
        worker.program.process.send_signal(signal.SIGSTOP)
        if tasks := await target.tasks_of(worker):
            return tasks, since
        worker.program.process.send_signal(signal.SIGCONT)
        return None

    return await until(caught, f"{worker.name} to hold a task")


async def _resumption(target: Target, tasks: list[Task], since: float) -> Blow:
    await until_resumed(target.cluster.temporal.client, tasks)
    return Blow(len(tasks), "tasks", time.monotonic() - since)


def _browser_of(worker: Instance) -> psutil.Process | None:
    # Children before parents, since the browser may have been started by a wrapper script.
    for process in reversed(worker.descendants()):
        command = command_of(process)
        if "--remote-debugging-pipe" in command and "--type=" not in command:
            return process
    return None
