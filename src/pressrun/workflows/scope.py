"""A cancellation scope: activities run in it through a window, and the first reason to stop ends them all."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from math import ceil
from typing import TypeVar

from temporalio import workflow
from temporalio.common import Priority
from temporalio.exceptions import FailureError

from pressrun.batches import AttemptKey, Batch
from pressrun.progress import Stop
from pressrun.workflows.calls import Answer, Argument, Call
from pressrun.workflows.messages import ExportInput, Trouble

Work = TypeVar("Work")

# An activity costs about six history events, and as much CPU as half a statement, so each takes a batch.
_BATCHES_PER_SLOT = 2
LONGEST_USUAL_BATCH = 20
_MOST_BATCHES = 500


def batch_length(count: int, concurrency: int, longest: int = LONGEST_USUAL_BATCH) -> int:
    """Batches are shortened so that every slot gets as many, and none is idle at the end."""
    usual = min(ceil(count / (concurrency * _BATCHES_PER_SLOT)), longest) or 1
    rounds = ceil(count / (concurrency * usual)) or 1
    return max(ceil(count / (concurrency * rounds)), ceil(count / _MOST_BATCHES), 1)


def batches(
    attempt: AttemptKey, count: int, concurrency: int, shard: int = 0, longest: int = LONGEST_USUAL_BATCH
) -> list[Batch]:
    length = batch_length(count, concurrency, longest)
    starts = range(0, count, length)
    # Where there are fewer batches than slots, they share the spare ones.
    share = max(concurrency // (len(starts) or 1), 1)
    return [Batch(attempt, start, min(start + length, count), share, shard) for start in starts]


def numbered(noun: str, batch: Batch) -> str:
    if batch.stop - batch.start == 1:
        return f"{noun} {batch.stop}"
    return f"{noun}s {batch.start + 1} to {batch.stop}"


def priority_if_small(export: ExportInput) -> Priority:
    """A priority outranks fairness, so one owner's small exports would starve all large ones of the others.

    Where there is fairness, they get a share of their own instead. Temporal's default priority is 3.
    """
    if export.fair:
        return Priority(fairness_key=f"{export.attempt.owner.fairness_key}/small")
    return Priority(priority_key=2)


class Stopped(Exception):
    """The scope has been stopped, and the activity that was awaited has ended."""


class Scope:
    """The activities that one workflow has in flight, and the reason to stop them if there is one."""

    def __init__(self, concurrency: int, priority: Priority = Priority.default) -> None:
        self.concurrency = concurrency
        self.priority = priority
        self.stop: Stop | None = None
        # When an activity last finished, or said that it was still working.
        self.advanced_at = 0.0
        self._is_committed = False
        self._in_flight: list[asyncio.Task[object]] = []
        self._calls = 0
        # By the id of each running activity: what it cannot reach, if anything.
        self._waiting: dict[str, str | None] = {}
        self._working: dict[str, str | None] = {}

    @property
    def waiting_for(self) -> str | None:
        return next(filter(None, self._waiting.values()), None)

    @property
    def working_on(self) -> str | None:
        return next(filter(None, self._working.values()), None)

    def hear(self, trouble: Trouble) -> None:
        if trouble.activity in self._waiting:
            self._waiting[trouble.activity] = trouble.waiting_for
            self._working[trouble.activity] = trouble.working_on
        if trouble.waiting_for is None:
            self.advanced_at = workflow.time()

    def halt(self, stop: Stop) -> None:
        if self.stop is None and not self._is_committed:
            self.stop = stop
            for activity in self._in_flight:
                activity.cancel()

    def commit(self) -> None:
        """From here on only a failure of its own stops it, whatever was asked before or is asked later."""
        self.stop, self._is_committed = None, True

    async def call(self, call: Call[Argument, Answer], argument: Argument, summary: str) -> Answer:
        self._calls += 1
        name = f"{call.name}-{self._calls}"
        self._waiting[name] = None
        try:
            return await self.run(lambda: call.start(argument, summary, self.priority, name))
        finally:
            del self._waiting[name]
            self._working.pop(name, None)

    async def run(self, start: Callable[[], asyncio.Task[Answer]]) -> Answer:
        """Runs an activity or a child workflow. Its failure stops the scope."""
        # An activity that finishes anyway swallows its cancel, so the flag decides.
        if self.stop:
            raise Stopped
        activity = start()
        self._in_flight.append(activity)
        try:
            answer = await activity
        except FailureError as error:
            cause = error.cause if isinstance(error.cause, FailureError) else error
            self._is_committed = False
            self.halt(Stop(cancelled=False, reason=cause.message))
            raise Stopped from None
        except asyncio.CancelledError:
            if self.stop:
                raise Stopped from None
            raise
        finally:
            self._in_flight.remove(activity)
        self.advanced_at = workflow.time()
        return answer

    async def pause(self, seconds: float, summary: str) -> None:
        with suppress(TimeoutError):
            await workflow.wait_condition(
                lambda: self.stop is not None, timeout=seconds, timeout_summary=summary
            )
        if self.stop:
            raise Stopped

    async def window(
        self, work: Callable[[Work], Awaitable[None]], todo: Sequence[Work], lanes: int = 0
    ) -> None:
        """Does it all, `lanes` or `concurrency` at a time. Nothing is in flight when it returns or raises."""
        waiting = iter(todo)

        async def lane() -> None:
            try:
                for batch in waiting:
                    await work(batch)
            except Stopped:
                pass

        await asyncio.gather(*(lane() for _ in todo[: lanes or self.concurrency]))
        if self.stop:
            raise Stopped
