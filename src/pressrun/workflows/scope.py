"""A cancellation scope: activities run in it through a window, and the first reason to stop ends them all."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from math import ceil

from temporalio.exceptions import ActivityError, FailureError

from pressrun.workflows.calls import Answer, Call
from pressrun.workflows.messages import AttemptKey, Run, Stop

# An activity costs about six history events and 15 ms of CPU, so each takes a run of items.
_RUNS_PER_SLOT = 4
_LONGEST_USUAL_RUN = 20
_MOST_RUNS = 500


def run_length(count: int, concurrency: int) -> int:
    usual = min(ceil(count / (concurrency * _RUNS_PER_SLOT)), _LONGEST_USUAL_RUN)
    return max(usual, ceil(count / _MOST_RUNS), 1)


def runs(attempt: AttemptKey, count: int, concurrency: int) -> list[Run]:
    length = run_length(count, concurrency)
    # A single run has the whole window to itself.
    share = concurrency if count <= length else 1
    return [Run(attempt, start, min(start + length, count), share) for start in range(0, count, length)]


def numbered(noun: str, run: Run) -> str:
    return f"{noun} {run.stop}" if run.stop - run.start == 1 else f"{noun}s {run.start + 1} to {run.stop}"


class Stopped(Exception):
    """The scope has been stopped, and the activity that was awaited has ended."""


class Scope:
    def __init__(self, concurrency: int, priority: int | None = None) -> None:
        self.stop: Stop | None = None
        # The latest fault that an activity is waiting out, such as an unreachable engine.
        self.trouble: str | None = None
        self._concurrency = concurrency
        self._priority = priority
        self._in_flight: list[asyncio.Task[object]] = []

    def halt(self, stop: Stop) -> None:
        if self.stop is None:
            self.stop = stop
            for activity in self._in_flight:
                activity.cancel()

    async def call(self, call: Call[Answer], argument: object, summary: str) -> Answer:
        # An activity that finishes anyway swallows its cancel, so the flag decides.
        if self.stop:
            raise Stopped
        activity = call.start(argument, summary, self._priority)
        self._in_flight.append(activity)
        try:
            answer = await activity
        except ActivityError as error:
            cause = error.cause if isinstance(error.cause, FailureError) else error
            self.halt(Stop(cancelled=False, reason=cause.message))
            raise Stopped from None
        except asyncio.CancelledError:
            if self.stop:
                raise Stopped from None
            raise
        finally:
            self._in_flight.remove(activity)
        self.trouble = None
        return answer

    async def window(self, work: Callable[[Run], Awaitable[None]], todo: Sequence[Run]) -> None:
        """Do every run, `concurrency` at a time. Nothing is in flight when it returns or raises."""
        waiting = iter(todo)

        async def lane() -> None:
            try:
                for run in waiting:
                    await work(run)
            except Stopped:
                pass

        await asyncio.gather(*(lane() for _ in todo[: self._concurrency]))
        if self.stop:
            raise Stopped
