"""What earlier versions stored still opens, and what they left running is finished."""

import hashlib
import json
import uuid
import zipfile
from datetime import UTC, datetime

import pytest
from temporalio.client import WorkflowExecutionStatus, WorkflowHistory
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner
from temporalio.workflow import NondeterminismError

from pressrun.errors import ExportFailed, InvalidInput, Unavailable
from pressrun.exports.migration.takeover import _KEY_NAMESPACE
from pressrun.exports.retention import Sweeper
from pressrun.store.formats import VERSION
from pressrun.worker import WORKFLOWS
from tests.compatibility.record import RECORDED
from tests.compatibility.report import (
    DATA,
    DATA_WITH_OPTIONS,
    DELIVERED,
    FILES,
    OPTIONS,
    keyed_letters,
    write_everything,
    write_keyed,
)
from tests.support import pdfs
from tests.support.deployments import content_of, histories
from tests.support.receiver import SECRET, receiving
from tests.support.relay import Relay
from tests.support.reports import letter_texts, letters
from tests.support.statements import files_in, rows, unzipped
from tests.support.waiting import until


def unpack(archive, folder):
    """Into the place where the `deploy` fixture keeps its store. Gives the id of each scenario's export."""
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    (folder / "out").mkdir(exist_ok=True)
    write_everything(folder / "reports" / "everything")
    write_keyed(folder / "reports" / "keyed")
    return json.loads((folder / "ids.json").read_text())


def unpack_unwatched(folder):
    """Format 2's last set, with no running markers, so that the sweep starts none of its exports."""
    ids = unpack(RECORDED / "version-2-final.zip", folder)
    for marker in (folder / "store" / "running").iterdir():
        marker.unlink()
    return ids


@pytest.fixture(params=sorted(RECORDED.glob("*.zip")), ids=lambda path: path.stem)
def recorded(request, tmp_path):
    return unpack(request.param, tmp_path)


@pytest.fixture
async def relay():
    async with Relay() as relay:
        yield relay


@pytest.fixture(autouse=True)
def _no_older_worker_to_wait_for(monkeypatch):
    monkeypatch.setattr("pressrun.exports.migration.takeover._STOPPING_SECONDS", 0)


async def test_the_store_opens_whole_even_on_a_new_temporal(recorded, deploy, relay, tmp_path):
    """One test, since a set's ids can run only once on the Temporal that the tests share."""
    # A key belongs to its prefix, but the older formats' keys of the default one serve under any.
    prefix = {"queue_prefix": "pressrun"} if "held" in recorded else {}
    deployment = await deploy(destinations=f"out={tmp_path / 'out'},relay={relay.target}", **prefix)
    press = deployment.press
    cached_then = set(deployment.keys("cache/"))
    jobs = {name: press.get(export_id) for name, export_id in recorded.items()}

    statuses = {name: await job.status() for name, job in jobs.items() if "running" not in name}
    assert {name: status.state for name, status in statuses.items() if status.state != "done"} == {
        "failed": "failed",
        "cancelled": "cancelled",
        "timed out": "cancelled",
    }
    # The second of two prints was still being stored at the cancel, in some sets.
    assert (statuses["done"].completed, statuses["cancelled"].completed) in ((4, 1), (4, 2))
    assert [status.id for status in (await press.list()).items] == list(recorded.values())[::-1]
    assert (await press.latest("recorded")).id == recorded["done"]
    assert "Blue from a file" in pdfs.page_texts(await content_of(jobs["done"]))[3]
    titles = [event.section async for event in jobs["done"].events() if event.name == "rendering"]
    assert (sorted(titles[:3]), titles[3:]) == (["Team Blue", "Team Green", "Team Red"], ["Contents"])
    assert [item.state for item in await jobs["done"].items()] == ["done"] * 3
    assert [item.reason for item in await jobs["failed"].items()] == [statuses["failed"].reason]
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
    for name, pages in (("running overlay", 4), ("running contents", 4), ("running split", 6)):
        if name in recorded:
            assert ((status := await jobs[name].wait()).pages, status.attempt) == (pages, 1)
    if "mass" in recorded:
        await jobs["mass"].retry(items={2: {"name": "M2", "salt": "mass"}})
        ends = [await jobs[name].wait() for name in ("mass", "running mass")]
        assert [(status.pages, status.failed_items) for status in ends] == [(2, 0), (2, 1)]
    if "delivered" in recorded:
        await check_delivered_runs(press, jobs, tmp_path / "out")
    if "held" in recorded:
        await check_held_and_mailed_runs(jobs, relay, tmp_path / "out")

    for job in jobs.values():
        await job.delete()
    assert cached_then and not cached_then & set(deployment.keys("cache/"))


async def check_delivered_runs(press, jobs, out):
    repeat = await press.start("keyed", items=keyed_letters(5, bad=2), **DELIVERED, idempotency_key="a – b")
    assert repeat.id == jobs["delivered"].id
    assert [item.state for item in await jobs["corrected"].items()] == ["done"] * 6
    assert [item.index for item in await jobs["corrected"].items(key="K6")] == [6]
    assert [item.state for item in await jobs["combined with failures"].items()] == ["done", "failed"]

    collected = {}
    for name in ("delivered", "running delivered"):
        collected[name] = files_in(out / jobs[name].id)
    for path in (out / jobs["delivered"].id).glob("*.pdf"):
        path.unlink()
    with pytest.raises(InvalidInput, match="item 1 is finished"):
        await jobs["delivered"].retry(keys={"K1": keyed_letters(1)[0]})
    await jobs["delivered"].retry(keys={"K2": keyed_letters(2)[1]})
    await jobs["delivered"].wait()
    assert files_in(out / jobs["delivered"].id).keys() == {"Letter K2.pdf", "index.csv"}

    await jobs["running delivered"].wait()
    files = files_in(out / jobs["running delivered"].id)
    assert files == unzipped(await content_of(jobs["running delivered"]))
    assert [row[-1] for row in rows(files["index.csv"])[1:]] == [f"K{number}" for number in range(1, 10)]


async def check_held_and_mailed_runs(jobs, relay, out):
    held, mailed, reissued = (jobs[name] for name in ("held", "mailed", "reissued"))
    states = [{name: each.state for name, each in item.deliveries.items()} for item in await mailed.items()]
    assert states == [{"email": "sent"}, {"email": "refused", "archive": "sent"}, {"archive": "sent"}]
    assert [item.version for item in await reissued.items()] == [2, 1]
    actions = [entry.action for entry in await reissued.history()]
    assert actions == ["started", "released", "reissued", "released"]
    assert unzipped(await content_of(reissued)).items() < files_in(out / reissued.id).items()

    assert ((status := await held.status()).delivery.state, status.totals) == ("held", {"due": "4.5"})
    await held.release()
    await held.wait_until_delivered()
    assert sorted(mail.message["Subject"] for mail in relay.mails) == ["For K1", "For K2"]
    assert files_in(out / held.id / "archive").keys() == {"Letter K3.pdf", "index.csv"}


@pytest.mark.parametrize(
    "archive", sorted(RECORDED.glob(f"version-{VERSION}*.zip")), ids=lambda path: path.stem
)
async def test_the_histories_of_this_format_replay(archive):
    """Those of an older format need not, since their workflows are taken over."""
    with zipfile.ZipFile(archive) as opened:
        names = [name for name in opened.namelist() if name.startswith("histories/")]
        recorded = [
            WorkflowHistory.from_json(name.split("/")[1], opened.read(name).decode()) for name in names
        ]

    async def each():
        for history in recorded:
            yield history

    await Replayer(workflows=WORKFLOWS, workflow_runner=UnsandboxedWorkflowRunner()).replay_workflows(each())
    kinds = {
        each.events[0].workflow_execution_started_event_attributes.workflow_type.name for each in recorded
    }
    assert kinds >= {"ExportWorkflow", "ShardWorkflow", "DispatchWorkflow", "NotifyWorkflow"}


async def test_workflows_on_the_older_queue_are_taken_over(deploy, tmp_path):
    ids, prefix = unpack_unwatched(tmp_path), f"old-{uuid.uuid4().hex[:8]}"
    # Another test runs this set's ids on the same Temporal, so these two exports get ids of their own.
    running, done = (renamed(tmp_path / "store", ids[name]) for name in ("running", "split"))
    (tmp_path / "store" / "schedules" / "pressrun").rename(tmp_path / "store" / "schedules" / prefix)
    with receiving() as receiver:
        deployment = await deploy(queue_prefix=prefix, webhook_url=receiver.url, webhook_secret=SECRET)
        services, old = deployment.press.services, {"task_queue": f"{prefix}-workflows"}
        start = deployment.client.start_workflow
        workflow = await start("ExportWorkflow", {}, id=running, memo={"attempt": 1}, **old)
        notice = {"export_id": done, "attempt": 1, "accepted_at": 0}
        await start("NotifyWorkflow", notice, id=f"notify-{done}", **old)
        timing = {"name": "monthly", "cron": "0 6 1 1 *", "timezone": "UTC"}
        fired = await start("ScheduledWorkflow", timing, id=f"{prefix}-fired", **old)
        fired_at = (await fired.describe()).start_time

        async def all_are_moved():
            await Sweeper(services.exports, services.runs, notify=False).take_over()
            return (await deployment.press.schedules.get("monthly")).recent_runs and len(
                receiver.deliveries
            ) == 3

        await until(all_are_moved, "the takeover")

    first_run = deployment.client.get_workflow_handle(running, run_id=workflow.first_execution_run_id)
    assert (await first_run.describe()).status == WorkflowExecutionStatus.TERMINATED
    assert (await deployment.press.get(running).status()).pages == 3
    [run] = (await deployment.press.schedules.get("monthly")).recent_runs
    assert run.export_id and abs(run.due - fired_at).total_seconds() < 1 and run.due < datetime.now(UTC)


async def test_an_attempt_that_ends_just_before_its_takeover_is_not_made_again(deploy, tmp_path):
    ids = unpack_unwatched(tmp_path)
    export_id = renamed(tmp_path / "store", ids["split"])
    deployment = await deploy()
    services = deployment.press.services
    await deployment.client.start_workflow(
        "ExportWorkflow", {}, id=export_id, memo={"attempt": 1}, task_queue=services.temporal.released_queue
    )

    # Its caller looked for the record a moment before the older workflow wrote it.
    await services.runs.resolve(services.exports.require(export_id, 1))

    [history] = await histories(deployment, export_id)
    names = [event.activity_task_scheduled_event_attributes.activity_type.name for event in history.events]
    assert list(filter(None, names)) == ["plan", "write_record", "clean_up"]
    assert history.events[-1].HasField("workflow_execution_completed_event_attributes")
    assert len(unzipped(await content_of(deployment.press.get(export_id)))) == 4


async def test_a_repeat_that_an_older_api_instance_accepted_makes_nothing(deploy, tmp_path):
    ids, key = unpack_unwatched(tmp_path), uuid.uuid4().hex
    deployment = await deploy()
    first = await deployment.press.start("letters", letters(1), idempotency_key=key)
    await first.wait()
    namespace = uuid.uuid5(_KEY_NAMESPACE, f"queue prefix {deployment.press.settings.queue_prefix}")
    repeat = renamed(tmp_path / "store", ids["running"], str(uuid.uuid5(namespace, key)))
    printed = len(deployment.engine.printed)

    with pytest.raises(ExportFailed, match=f"it repeats export {first.id}"):
        await deployment.press.get(repeat).wait()
    assert len(deployment.engine.printed) == printed


def renamed(store, export_id, new_id=None):
    new_id = new_id or str(uuid.uuid4())
    folder = (store / "exports" / export_id).rename(store / "exports" / new_id)
    for path in (folder / "attempts").iterdir():
        members = json.loads(path.read_text().replace(export_id, new_id))
        del members["checksum"]
        path.write_text(json.dumps(members))
    return new_id


async def test_a_history_replays_and_the_replay_notices_a_change(deployment):
    status, _ = await deployment.export("letters", letters(3))
    [history] = await histories(deployment, status.id)

    await Replayer(workflows=WORKFLOWS).replay_workflow(history)
    changed = WorkflowHistory.from_json(status.id, history.to_json().replace("make_items", "another_step"))
    with pytest.raises(NondeterminismError):
        await Replayer(workflows=WORKFLOWS).replay_workflow(changed)


async def test_a_newer_format_is_refused_by_name(deployment, request):
    export_id = str(uuid.uuid4())
    key = f"exports/{export_id}/attempts/000001.manifest.json"
    deployment.store.put(key, b'{"version": 999}')
    request.addfinalizer(lambda: deployment.store.delete([key]))

    with pytest.raises(Unavailable, match="format 999, from a newer Pressrun"):
        await deployment.press.get(export_id).status()
