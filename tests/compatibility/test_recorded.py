"""What earlier versions stored still opens."""

import hashlib
import json
import uuid
import zipfile

import pytest
from temporalio.client import WorkflowHistory
from temporalio.converter import DataConverter
from temporalio.worker import Replayer
from temporalio.workflow import NondeterminismError

from pressrun.activities.stages import StageActivities
from pressrun.batches import Batch
from pressrun.errors import Unavailable
from pressrun.pipeline.steps import StepRunner
from pressrun.worker import WORKFLOWS
from tests.compatibility.record import RECORDED
from tests.compatibility.report import DATA, DATA_WITH_OPTIONS, FILES, OPTIONS, write_everything
from tests.support import pdfs
from tests.support.deployments import content_of
from tests.support.reports import letter_texts
from tests.support.statements import unzipped


@pytest.fixture(params=sorted(RECORDED.glob("*.zip")), ids=lambda path: path.stem)
def recorded(request, tmp_path):
    """Unpacked where the `deploy` fixture keeps its store. Gives the id of each scenario's export."""
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    return json.loads((tmp_path / "ids.json").read_text())


async def test_every_history_replays(recorded, tmp_path):
    kinds = set()
    for path in (tmp_path / "histories").iterdir():
        history = WorkflowHistory.from_json(path.stem, path.read_text())
        await Replayer(workflows=WORKFLOWS).replay_workflow(history)
        kinds.add(history.events[0].workflow_execution_started_event_attributes.workflow_type.name)

    assert ("ShardWorkflow" in kinds) == ("mass" in recorded)
    assert kinds >= {"ExportWorkflow", "NotifyWorkflow", "PrepareWorkflow", "SweepWorkflow"}


async def test_the_replay_notices_a_workflow_that_has_changed(recorded, tmp_path):
    text = (tmp_path / "histories" / f"{recorded['done']}.json").read_text()
    history = WorkflowHistory.from_json(recorded["done"], text.replace("print_contents", "another_step"))

    with pytest.raises(NondeterminismError):
        await Replayer(workflows=WORKFLOWS).replay_workflow(history)


async def test_the_store_opens_whole_even_on_a_new_temporal(recorded, deploy):
    """One test, since a set's ids can run only once on the Temporal that the tests share."""
    deployment = await deploy()
    press = deployment.press
    write_everything(deployment.reports / "everything")
    cached_then = set(deployment.keys("cache/"))
    jobs = {name: press.get(export_id) for name, export_id in recorded.items()}

    states = {name: (await job.status()).state for name, job in jobs.items() if "running" not in name}
    assert states.pop("with options", "done") == states.pop("mass", "done") == "done"
    assert states == {
        "done": "done",
        "split": "done",
        "failed": "failed",
        "cancelled": "cancelled",
        "timed out": "cancelled",
    }
    assert [status.id for status in (await press.list()).items] == list(recorded.values())[::-1]
    assert (await press.latest("recorded")).id == recorded["done"]
    assert "Blue from a file" in pdfs.page_texts(await content_of(jobs["done"]))[3]
    titles = {event.section async for event in jobs["done"].events() if event.name == "rendering"}
    assert titles == {"Contents", "Team Red", "Team Green", "Team Blue"}
    assert [item.state for item in await jobs["done"].items()] == ["done"] * 3
    members = unzipped(await content_of(jobs["split"]))
    for item in await jobs["split"].items():
        pdf = members.pop(item.filename)
        assert b"".join((await jobs["split"].item_file(item.index)).read()) == pdf
        assert (item.sha256, item.pages) == (hashlib.sha256(pdf).hexdigest(), len(pdfs.page_texts(pdf)))
    assert list(members) == ["index.csv"]
    again = await press.start(
        "everything", DATA, files=FILES, reference="recorded", idempotency_key="recorded"
    )
    assert again.id == recorded["done"]
    if "with options" in recorded:
        assert (await press.start("letters", DATA_WITH_OPTIONS, **OPTIONS)).id == recorded["with options"]

    await jobs["cancelled"].retry()
    for job in (jobs["cancelled"], jobs["running"]):
        await job.wait()
        assert [text.strip() for text in pdfs.page_texts(await content_of(job))] == letter_texts(3)

    if "mass" in recorded:
        await jobs["mass"].retry(items={2: {"name": "M2", "salt": "mass"}})
        ends = [await jobs[name].wait() for name in ("mass", "running mass")]
        assert [(status.pages, status.failed_items) for status in ends] == [(2, 0), (2, 1)]

    for job in jobs.values():
        await job.delete(purge=True)
    assert cached_then and not cached_then & set(deployment.keys("cache/"))


async def test_work_left_in_mid_run_is_finished_by_todays_activities(recorded, deploy, tmp_path):
    if "running overlay" not in recorded:
        pytest.skip("this set has no export that was stopped in its merge")
    deployment = await deploy()
    text = (tmp_path / "histories" / f"{recorded['running overlay']}.json").read_text()
    scheduled = [
        e.activity_task_scheduled_event_attributes for e in WorkflowHistory.from_json("", text).events
    ]
    [merge] = [each for each in scheduled if each.activity_type.name == "merge_documents"]
    [batch] = await DataConverter.default.decode(merge.input.payloads, [Batch])

    steps = StepRunner(deployment.press.settings)
    try:
        result = await StageActivities(steps, deployment.engine).merge_documents(batch)
    finally:
        await steps.close()

    last = pdfs.page_texts(deployment.store.get(result.key))[-1]
    assert "Blue from a file" in last and "Page 4 of 4" in last


async def test_a_newer_format_is_refused_by_name(deployment, request):
    export_id = str(uuid.uuid4())
    key = f"exports/{export_id}/attempts/000001.manifest.json"
    deployment.store.put(key, b'{"version": 999}')
    request.addfinalizer(lambda: deployment.store.delete([key]))

    with pytest.raises(Unavailable, match="format 999, from a newer Pressrun"):
        await deployment.press.get(export_id).status()
