"""The faults. Each waits for work to hit, strikes, and returns once its victim is back."""

import asyncio
import signal
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from tests.chaos.callers import Callers
from tests.chaos.cluster import Cluster, Instance
from tests.chaos.holdings import Task, held_by, until_resumed
from tests.support.programs import command_of
from tests.support.waiting import until

_OUTAGE_SECONDS = 3
_MOST_BROWSER_KILLS = 30
_CRASH_NOTICE_SECONDS = 1.5
_LONGEST_EXTRA_FREEZE = 15


@dataclass(frozen=True)
class Blow:
    # How much work was in flight in its victim, and of what kind.
    hit: int
    unit: str
    # From a worker's end until the last of its tasks had started again.
    resumed_seconds: float | None = None


class Faults:
    """Each takes the number of its victim, where there are two to choose from."""

    def __init__(self, cluster: Cluster, callers: Callers):
        self._cluster = cluster
        self._callers = callers

    async def kill_worker(self, victim: int) -> Blow:
        worker = self._cluster.workers[victim]
        tasks, since = await self._catch_at_work(worker)
        worker.kill()
        # The replacement starts at once, as under a supervisor.
        blow, _ = await asyncio.gather(self._resumption(tasks, since), worker.start())
        return blow

    async def freeze_worker(self, victim: int) -> Blow:
        """Until its exports have ended without it, so that it wakes to write where all is tidied."""
        worker = self._cluster.workers[victim]
        tasks, since = await self._catch_at_work(worker)
        worker.signal_all(signal.SIGSTOP)
        try:
            blow = await self._resumption(tasks, since)
            held = {task.export_id for task in tasks}
            await _within(_LONGEST_EXTRA_FREEZE, lambda: held.isdisjoint(self._callers.in_flight()))
        finally:
            worker.signal_all(signal.SIGCONT)
        return blow

    async def kill_browser(self, victim: int) -> Blow:
        """Again if it fell between two prints. The worker's log tells."""
        worker = self._cluster.workers[victim]

        async def printing_browser():
            printing = any(task.kind == "print_sections" for task in await self._tasks_of(worker))
            return printing and _browser_of(worker)

        def failures():
            lines = worker.program.output.splitlines()
            return sum("failed on try" in line and "Chromium" in line for line in lines)

        before = failures()
        for _ in range(_MOST_BROWSER_KILLS):
            browser = await until(printing_browser, f"{worker.name} to print")
            with suppress(psutil.NoSuchProcess):
                browser.kill()
            if await _within(_CRASH_NOTICE_SECONDS, lambda: failures() > before):
                break
        return Blow(failures() - before, "prints")

    async def kill_api(self, victim: int) -> Blow:
        api = self._cluster.apis[victim]
        streams = await until(lambda: self._callers.open_streams[api], f"a stream on {api.name}")
        api.kill()
        await api.start()
        return Blow(streams, "streams")

    async def kill_temporal(self, _: int) -> Blow:
        tasks = await self._any_tasks()
        await self._cluster.temporal.kill()
        await asyncio.sleep(_OUTAGE_SECONDS)
        await self._cluster.temporal.start()
        return Blow(len(tasks), "tasks")

    async def kill_store(self, _: int) -> Blow:
        tasks = await self._any_tasks()
        self._cluster.s3.stop()
        await asyncio.sleep(_OUTAGE_SECONDS)
        await asyncio.to_thread(self._cluster.s3.start)
        return Blow(len(tasks), "tasks")

    async def freeze_store(self, _: int) -> Blow:
        tasks, server = await self._any_tasks(), self._cluster.s3._process
        server.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(_OUTAGE_SECONDS)
        finally:
            server.send_signal(signal.SIGCONT)
        return Blow(len(tasks), "tasks")

    async def _catch_at_work(self, worker: Instance) -> tuple[list[Task], float]:
        """Leaves it stopped, so that it cannot finish its tasks between the look and the blow."""

        async def caught():
            if not await self._tasks_of(worker):
                return None
            since = time.monotonic()
            worker.program.process.send_signal(signal.SIGSTOP)
            if tasks := await self._tasks_of(worker):
                return tasks, since
            worker.program.process.send_signal(signal.SIGCONT)
            return None

        return await until(caught, f"{worker.name} to hold a task")

    async def _resumption(self, tasks: list[Task], since: float) -> Blow:
        await until_resumed(self._cluster.temporal.client, tasks)
        return Blow(len(tasks), "tasks", time.monotonic() - since)

    async def _any_tasks(self) -> list[Task]:
        async def tasks():
            return [task for worker in self._cluster.workers for task in await self._tasks_of(worker)]

        return await until(tasks, "a task in flight")

    async def _tasks_of(self, worker: Instance) -> list[Task]:
        return await held_by(self._cluster.temporal.client, worker.pid, self._callers.in_flight())


def _browser_of(worker: Instance) -> psutil.Process | None:
    # Children before parents, since the browser may have been started by a wrapper script.
    for process in reversed(worker.descendants()):
        command = command_of(process)
        if "--remote-debugging-pipe" in command and "--type=" not in command:
            return process
    return None


async def _within(seconds: float, condition) -> bool:
    with suppress(AssertionError):
        return await until(condition, seconds=seconds)
    return False
