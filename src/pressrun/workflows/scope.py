"""A cancellation scope: activities run in it through a window, and the first reason to stop ends them all."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from math import ceil
from typing import TypeVar

from temporalio.exceptions import FailureError

from pressrun.batches import AttemptKey, Batch
from pressrun.workflows.calls import Answer, Argument, Call
from pressrun.workflows.messages import Sizes, Stop

Work = TypeVar("Work")


def batch_length(count: int, concurrency: int, sizes: Sizes) -> int:
    usual = min(ceil(count / (concurrency * sizes.batches_per_slot)), sizes.longest_usual_batch)
    if sizes.even and usual:
        usual = ceil(count / (concurrency * ceil(count / (concurrency * usual))))
    return max(usual, ceil(count / sizes.most_batches), 1)


def batches(attempt: AttemptKey, count: int, concurrency: int, sizes: Sizes, shard: int = 0) -> list[Batch]:
    length = batch_length(count, concurrency, sizes)
    # A single batch has the whole window to itself.
    share = concurrency if count <= length else 1
    return [
        Batch(attempt, start, min(start + length, count), share, shard) for start in range(0, count, length)
    ]


def numbered(noun: str, batch: Batch) -> str:
    return (
        f"{noun} {batch.stop}"
        if batch.stop - batch.start == 1
        else f"{noun}s {batch.start + 1} to {batch.stop}"
    )


class Stopped(Exception):
    """The scope has been stopped, and the activity that was awaited has ended."""


class Scope:
    """The activities that one workflow has in flight, and the reason to stop them if there is one."""

    def __init__(self, concurrency: int, priority: int | None = None) -> None:
        self.stop: Stop | None = None
        # The latest fault that an activity is waiting out, such as an unreachable engine.
        self.trouble: str | None = None
        self._concurrency = concurrency
        self.priority = priority
        self._in_flight: list[asyncio.Task[object]] = []

    def halt(self, stop: Stop) -> None:
        if self.stop is None:
            self.stop = stop
            for activity in self._in_flight:
                activity.cancel()

    async def call(self, call: Call[Argument, Answer], argument: Argument, summary: str) -> Answer:
        return await self.run(lambda: call.start(argument, summary, self.priority))

    async def run(self, start: Callable[[], asyncio.Task[Answer]]) -> Answer:
        """An activity or a child workflow. Its failure stops the scope."""
        # An activity that finishes anyway swallows its cancel, so the flag decides.
        if self.stop:
            raise Stopped
        activity = start()
        self._in_flight.append(activity)
        try:
            answer = await activity
        except FailureError as error:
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

    async def window(
        self, work: Callable[[Work], Awaitable[None]], todo: Sequence[Work], lanes: int = 0
    ) -> None:
        """Do it all, `lanes` or `concurrency` at a time. Nothing is in flight when it returns or raises."""
        waiting = iter(todo)

        async def lane() -> None:
            try:
                for batch in waiting:
                    await work(batch)
            except Stopped:
                pass

        await asyncio.gather(*(lane() for _ in todo[: lanes or self._concurrency]))
        if self.stop:
            raise Stopped
