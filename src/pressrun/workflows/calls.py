"""Each activity as workflows see it: its name, queue, time limit and retries."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, TypeVar

from temporalio import activity, workflow
from temporalio.common import Priority, RetryPolicy

from pressrun.batches import AttemptKey, Batch
from pressrun.progress import Result, Tally, Worked
from pressrun.workflows.messages import Notice, Outcome, Queue, Recorded

Argument = TypeVar("Argument")
Answer = TypeVar("Answer")
Owner = TypeVar("Owner")
Method = Callable[[Owner, Argument], Coroutine[Any, Any, Answer]]

# How long a dead worker goes unnoticed. With the longest wait between tries, work resumes within 15 s.
_HEARTBEAT_TIMEOUT = timedelta(seconds=8)
# No limit on attempts: activities mark the errors that should not be retried, and the deadline ends the rest.
_KEEP_TRYING = RetryPolicy(initial_interval=timedelta(seconds=0.5), maximum_interval=timedelta(seconds=4))
_BACK_OFF = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_interval=timedelta(minutes=30))


@dataclass(frozen=True)
class Call(Generic[Argument, Answer]):
    """Describes one activity to both sides, so that mypy checks the caller against the method."""

    name: str
    argument: type[Argument]
    answer: type[Answer]
    queue: Queue
    each_try: timedelta
    all_tries: timedelta | None = None
    retries: RetryPolicy | None = None

    def activity(self, method: Method[Owner, Argument, Answer]) -> Method[Owner, Argument, Answer]:
        """Decorates the method that does the work."""
        return activity.defn(name=self.name)(method)

    def start(
        self, argument: Argument, summary: str, priority: int | None = None
    ) -> workflow.ActivityHandle[Answer]:
        return workflow.start_activity(
            self.name,
            argument,
            result_type=self.answer,
            task_queue=queue_name(self.queue),
            start_to_close_timeout=self.each_try,
            schedule_to_close_timeout=self.all_tries,
            heartbeat_timeout=_HEARTBEAT_TIMEOUT,
            retry_policy=self.retries or _KEEP_TRYING,
            # Cleaning up must not begin while a cancelled activity can still write.
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
            summary=summary,
            priority=Priority(priority_key=priority),
        )


def queue_name(queue: Queue) -> str:
    """A sibling of the queue that this workflow runs on."""
    return queue.named(workflow.info().task_queue.rpartition("-")[0])


_Nothing = type(None)

DRAW_CHARTS = Call("draw_charts", Batch, Tally, Queue.CHARTS, timedelta(minutes=15))
PRINT_SECTIONS = Call("print_sections", Batch, Worked, Queue.PRINTING, timedelta(hours=1))
PRINT_CONTENTS = Call("print_contents", Batch, Tally, Queue.PRINTING, timedelta(hours=1))
MERGE_DOCUMENTS = Call("merge_documents", Batch, Result, Queue.PRINTING, timedelta(hours=3))
PACK_DOCUMENTS = Call("pack_documents", AttemptKey, Result, Queue.PRINTING, timedelta(hours=3))
DELIVER_DOCUMENT = Call("deliver_document", AttemptKey, _Nothing, Queue.PRINTING, timedelta(hours=3))
DRAW_ITEM_CHARTS = Call("draw_item_charts", Batch, Worked, Queue.CHARTS, timedelta(minutes=15))
FINISH_ITEMS = Call("finish_items", Batch, Worked, Queue.PRINTING, timedelta(hours=3))
CLOSE_SHARD = Call("close_shard", Batch, _Nothing, Queue.PRINTING, timedelta(minutes=5))
PACK_ITEMS = Call("pack_items", AttemptKey, Result, Queue.PRINTING, timedelta(hours=3))
WRITE_RECORD = Call("write_record", Outcome, Recorded, Queue.WORKFLOWS, timedelta(minutes=5))
CLEAN_UP = Call("clean_up", AttemptKey, _Nothing, Queue.WORKFLOWS, timedelta(minutes=5))
SWEEP = Call(
    "sweep", _Nothing, _Nothing, Queue.WORKFLOWS, timedelta(minutes=30), all_tries=timedelta(hours=1)
)
SEND_WEBHOOK = Call(
    "send_webhook",
    Notice,
    _Nothing,
    Queue.NOTIFICATIONS,
    timedelta(seconds=45),
    timedelta(hours=24),
    _BACK_OFF,
)
