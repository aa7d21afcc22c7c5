"""A workflow of your own that has Pressrun make a document as one of its steps.

With Temporal's and Pressrun's addresses in TEMPORAL_ADDRESS and PRESSRUN_URL:

    python examples/close_the_month.py REPORT DATA.json OUT.pdf
"""

import asyncio
import json
import sys
import uuid
from pathlib import Path
from typing import Any

from temporalio import workflow

from pressrun.export_activity import ExportActivity, ExportRequest, FinishedExport, run_export

with workflow.unsafe.imports_passed_through():
    from temporalio.client import Client
    from temporalio.envconfig import ClientConfig
    from temporalio.worker import Worker

    from pressrun.client import connect


@workflow.defn
class CloseTheMonth:
    """Your steps, such as booking interest or sending mail, go before and after the export."""

    @workflow.run
    async def run(self, report: str, data: dict[str, Any]) -> FinishedExport:
        reference = workflow.info().workflow_id
        return await run_export(ExportRequest(report, data, options={"reference": reference}))


async def main(report: str, data_file: str, output: str) -> None:
    data = json.loads(Path(data_file).read_bytes())
    temporal = await Client.connect(**ClientConfig.load_client_connect_config())
    name = f"close-the-month-{uuid.uuid4()}"
    async with (
        connect() as press,
        Worker(temporal, task_queue=name, workflows=[CloseTheMonth], activities=[ExportActivity(press).run]),
    ):
        finished = await temporal.execute_workflow(
            CloseTheMonth.run, args=[report, data], id=name, task_queue=name
        )
        print(f"Wrote {await press.get(finished.id).download(output)}: {finished.pages} pages")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
