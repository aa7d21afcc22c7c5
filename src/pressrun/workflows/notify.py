"""Delivers one outcome's webhook. It is a workflow of its own, so that a dead receiver holds nothing up."""

from contextlib import suppress

from temporalio import workflow
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from pressrun.workflows import calls
from pressrun.workflows.messages import Notice


@workflow.defn
class NotifyWorkflow:
    """Tries one webhook until it is taken."""

    @workflow.run
    async def run(self, notice: Notice) -> None:
        await calls.SEND_WEBHOOK.start(notice, "Webhook")


async def start_notifying(notice: Notice) -> None:
    with suppress(WorkflowAlreadyStartedError):
        await workflow.start_child_workflow(
            NotifyWorkflow.run,
            notice,
            id=notice.id,
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            parent_close_policy=workflow.ParentClosePolicy.ABANDON,
        )
