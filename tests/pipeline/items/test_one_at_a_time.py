"""A release and a reissue of one export never both begin, however close together they come."""

import asyncio
from contextlib import nullcontext

import pytest

from pressrun.errors import Conflict, Unavailable
from pressrun.exports.retention import Sweeper
from pressrun.pipeline.deliver.outlets import Outlet
from pressrun.store import keys
from tests.support.statements import accounts
from tests.support.waiting import PATIENCE

REQUESTS = {
    "released": lambda job: job.release(1),
    "reissued": lambda job: job.reissue({"AC1": accounts(1)[0]}, "has moved"),
}
# The attempt, the state of the delivery, and how many have been sent.
OUTCOMES = {"released": (1, "finished", 2), "reissued": (2, "held", 0)}


@pytest.fixture
async def job(deployment):
    job = await deployment.press.start("bills", items=accounts(2), split=True, deliver="out", hold=True)
    await job.wait()
    await deployment.tidied(job)
    return job


def at_the_deciding_write(monkeypatch, store, job, instead):
    """Once, `instead` gets the first create-only write that a request makes among the export's attempts."""
    create = store.create

    def intercept(key, content):
        if not key.startswith(keys.attempts(job.id)):
            return create(key, content)
        monkeypatch.setattr(store, "create", create)
        return instead(lambda: create(key, content))

    monkeypatch.setattr(store, "create", intercept)


async def assert_only(action, deployment, job):
    await deployment.tidied(job)
    status = await job.status()
    assert [entry.action for entry in await job.history()] == ["started", action]
    assert (status.attempt, status.delivery.state, status.delivery.sent) == OUTCOMES[action]


@pytest.mark.parametrize(
    ("first", "second", "refusal"),
    [
        ("released", "reissued", "a delivery of the export has just begun"),
        ("reissued", "released", "a reissue of the export has just begun"),
        ("reissued", "reissued", "already being retried or reissued"),
        ("released", "released", None),
    ],
)
async def test_a_request_that_is_overtaken_at_the_last_moment_begins_nothing(
    deployment, job, monkeypatch, first, second, refusal
):
    loop = asyncio.get_running_loop()

    def overtake(write):
        asyncio.run_coroutine_threadsafe(REQUESTS[first](job), loop).result(PATIENCE)
        return write()

    at_the_deciding_write(monkeypatch, deployment.store, job, overtake)
    with pytest.raises(Conflict, match=refusal) if refusal else nullcontext():
        await REQUESTS[second](job)

    await assert_only(first, deployment, job)


async def test_a_reissue_is_refused_while_a_release_that_began_during_its_planning_runs(
    deployment, job, monkeypatch
):
    intake, may_go_on = deployment.press.services.intake, asyncio.Event()
    plan, put = intake._planned, Outlet.put

    async def release_meanwhile(manifest):
        await job.release(1)
        return await plan(manifest)

    async def slowly(outlet, parcels):
        await may_go_on.wait()
        await put(outlet, parcels)

    monkeypatch.setattr(intake, "_planned", release_meanwhile)
    monkeypatch.setattr(Outlet, "put", slowly)
    with pytest.raises(Conflict, match="has just begun"):
        await REQUESTS["reissued"](job)
    may_go_on.set()

    await assert_only("released", deployment, job)


@pytest.mark.parametrize("action", REQUESTS)
@pytest.mark.parametrize("noticed_by", ["a caller", "the sweep"])
async def test_a_request_that_is_cut_off_once_it_has_won_goes_on(
    deployment, job, monkeypatch, action, noticed_by
):
    services = deployment.press.services

    def die(write):
        write()
        raise Unavailable("cut off")

    at_the_deciding_write(monkeypatch, deployment.store, job, die)
    with pytest.raises(Unavailable, match="cut off"):
        await REQUESTS[action](job)

    if noticed_by == "a caller":
        await job.status()
    else:
        await Sweeper(services.exports, services.runs, notify=False).sweep()
    await assert_only(action, deployment, job)
