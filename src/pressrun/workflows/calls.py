"""Each activity as workflows see it: its name, queue, time limit and retries."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, TypeVar

from temporalio import workflow
from temporalio.common import Priority, RetryPolicy

from pressrun.progress import Result, Tally
from pressrun.workflows.messages import Queue, Recorded

Answer = TypeVar("Answer")

# How long a dead worker goes unnoticed. With the longest wait between tries, work resumes within 15 s.
_HEARTBEAT_TIMEOUT = timedelta(seconds=8)
# No limit on attempts: activities mark the errors that should not be retried, and the deadline ends the rest.
_KEEP_TRYING = RetryPolicy(initial_interval=timedelta(seconds=0.5), maximum_interval=timedelta(seconds=4))
_BACK_OFF = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_interval=timedelta(minutes=30))


@dataclass(frozen=True)
class Call(Generic[Answer]):
    name: str
    answer: type[Answer]
    queue: Queue
    each_try: timedelta
    all_tries: timedelta | None = None
    retries: RetryPolicy | None = None

    def start(
        self, argument: object, summary: str, priority: int | None = None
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

DRAW_CHARTS = Call("draw_charts", Tally, Queue.CHARTS, timedelta(minutes=15))
PRINT_SECTIONS = Call("print_sections", Tally, Queue.PRINTING, timedelta(hours=1))
PRINT_CONTENTS = Call("print_contents", Tally, Queue.PRINTING, timedelta(hours=1))
MERGE_DOCUMENTS = Call("merge_documents", Result, Queue.PRINTING, timedelta(hours=3))
PACK_DOCUMENTS = Call("pack_documents", Result, Queue.PRINTING, timedelta(hours=3))
WRITE_RECORD = Call("write_record", Recorded, Queue.WORKFLOWS, timedelta(minutes=5))
CLEAN_UP = Call("clean_up", _Nothing, Queue.WORKFLOWS, timedelta(minutes=5))
SWEEP = Call("sweep", _Nothing, Queue.WORKFLOWS, timedelta(minutes=30), all_tries=timedelta(hours=1))
SEND_WEBHOOK = Call(
    "send_webhook", _Nothing, Queue.NOTIFICATIONS, timedelta(seconds=45), timedelta(hours=24), _BACK_OFF
)
