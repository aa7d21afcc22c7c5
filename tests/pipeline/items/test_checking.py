"""A run is counted, sampled and signed off before anything leaves."""

import asyncio
import gzip
import json
import logging
from decimal import Decimal

import httpx
import pytest

from pressrun.errors import Conflict, Forbidden, InvalidInput, ReportError, Unavailable
from tests.support.deployments import content_of, ended, histories
from tests.support.statements import (
    accounts,
    assert_accounted_for,
    files_in,
    rows,
    unzipped,
    write_bills,
    write_statements,
)
from tests.support.waiting import until

HELD = {"split": True, "deliver": "out", "hold": True}


async def done(press, report, elements, **options):
    job = await press.start(report, items=elements, **options)
    await job.wait()
    return job


@pytest.mark.parametrize("split", [True, False])
async def test_totals_are_exact_also_from_the_cache_and_after_a_correction(deployment, split):
    elements = accounts(6)
    elements[1] |= {"name": "=Secret()"}
    elements[4] |= {"stop": "no meter reading"}
    first = await done(deployment.press, "bills", elements, split=split, max_failed_items=1)
    cached = await done(deployment.press, "bills", elements, split=split, max_failed_items=1)

    assert (await cached.status()).sections_printed == 0
    assert (await first.status()).totals == (await cached.status()).totals == {"gross": "1.6"}
    items = await first.items()
    assert items[2].values == {"gross": "0.3", "holder": "Holder3"}
    assert "no meter reading" in items[4].reason
    assert items[4].fault.code == "failed-by-template"

    await first.retry(keys={"AC5": accounts(5)[4]})
    assert (await first.wait()).totals == {"gross": "2.1"}
    if split:
        index = rows(unzipped(await content_of(first))["index.csv"])
        assert index[0][-2:] == ["gross", "holder"]
        assert index[2][-2:] == ["0.2", "'=Secret()"]
    for history in await histories(deployment, cached.id):
        assert "Secret" not in str(history.events)


async def test_a_value_counts_once_however_often_its_section_is_rendered(deployment):
    contents = '[[section]]\ntemplate = "toc.html"\neach = "accounts"\ntitle = "T"\ncontents = true\n'
    files = {
        "statement.html": '<p id="a">{{ page_of("a") }}{{ record("n", 1) }}{{ record("n", 1.0) }}',
        "toc.html": '<p>{{ contents | length }}{{ record("listed", item.sum) }}',
    }
    write_statements(deployment.reports / "again", after=contents, files=files)

    for split in (True, False):
        status, _ = await deployment.export("again", None, items=accounts(2), split=split)
        assert status.totals == {"n": "2", "listed": "3"}


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ('{{ record("n", 1) }}{{ record("n", 2) }}', "was given both '1' and '2'"),
        ('{{ record("pages", 1) }}', 'cannot use the name "pages"'),
        ('{{ record("n", [1]) }}', "needs a number, text or a date"),
    ],
)
async def test_a_doubtful_record_fails_its_item(deployment, template, cause):
    write_statements(deployment.reports / "doubtful", files={"statement.html": f"<p>A{template}"})

    assert cause in (await deployment.failure("doubtful", None, items=accounts(1))).reason


async def test_nothing_leaves_before_the_figures_match(deployment, places, written):
    expect = {"items": 5, "gross": Decimal("1.51")}
    job = await deployment.press.start("bills", items=accounts(5), split=True, deliver="out", expect=expect)

    status = await ended(job)

    assert (status.state, written) == ("failed", [])
    assert "1.51" in status.reason
    assert "1.5" in status.reason.replace("1.51", "")
    assert [item.state for item in await job.items()] == ["done"] * 5
    await job.retry(expect={"items": 5, "gross": "1.50"})
    assert (await job.wait()).sections_printed == 0
    assert_accounted_for(await job.items(), files_in(places / "out" / job.id))


async def test_a_bad_expect_or_hold_is_refused(deployment):
    for options, cause in [
        ({"expect": {"net": 1}}, "net"),
        ({"expect": {"gross": "much"}}, "gross"),
        ({"hold": True}, "deliver"),
    ]:
        with pytest.raises((InvalidInput, ReportError), match=cause):
            await deployment.press.start("bills", items=accounts(1), **options)


@pytest.mark.parametrize("split", [True, False])
async def test_a_held_export_runs_nothing_and_two_releases_deliver_it_once(
    deployment, clerk, auditor, places, written, split
):
    job = await done(clerk, "bills", accounts(5), **HELD | {"split": split})
    await deployment.tidied(job)
    status, reviewed = await job.status(), await content_of(job)
    assert (status.delivery.state, status.started_by, written) == ("held", "clerk", [])
    await deployment.client.get_workflow_handle(job.id).result()
    write_bills(deployment.reports / "bills", files={"unused.txt": job.id})

    await asyncio.gather(job.release(1), auditor.get(job.id).release(1))
    status = await job.wait_until_delivered()
    await job.release(1)

    assert (status.delivery.state, status.delivery.sent) == ("finished", 5 if split else 1)
    assert (len(written), written[-1]) == (len(set(written)), "index.csv")
    delivered = files_in(places / "out" / job.id)
    assert delivered == unzipped(reviewed) if split else delivered[status.filename] == reviewed
    assert [(each.action, each.by) for each in await job.history()] == [
        ("started", "clerk"),
        ("released", status.released_by),
    ]


async def test_only_what_was_reviewed_and_is_held_can_be_released(deployment, places):
    held = await done(deployment.press, "bills", accounts(2, [2]), max_failed_items=1, **HELD)
    await held.retry(keys={"AC2": accounts(2)[1]})
    await held.wait()
    sent = await done(deployment.press, "bills", accounts(1), split=True, deliver="out")
    plain = await done(deployment.press, "bills", accounts(1), split=True)

    for job, attempt, cause in [
        (held, 1, "now at attempt 2"),
        (sent, 1, "not held"),
        (plain, 1, "no `deliver`"),
    ]:
        with pytest.raises(Conflict, match=cause):
            await job.release(attempt)

    assert not (places / "out" / held.id).exists()
    await plain.release(deliver="out")
    await plain.wait_until_delivered()
    assert files_in(places / "out" / plain.id).keys() == {"AC1.pdf", "index.csv"}


async def test_a_release_that_was_stopped_resumes_where_it_was(deployment, places, written):
    async def refuse_the_last(names):
        if "AC5.pdf" in names:
            raise Unavailable("the share is gone")

    job = await done(deployment.press, "bills", accounts(5), **HELD)
    written.before = refuse_the_last
    await job.release()

    async def is_waiting():
        return "AC1.pdf" in written and (await job.status()).waiting_for

    await until(is_waiting)
    await job.cancel()

    async def has_failed():
        return (await job.status()).delivery.state == "failed"

    await until(has_failed)
    written.before = None
    await job.release()
    assert (await job.wait_until_delivered()).delivery.sent == 5
    assert sorted(written) == [f"AC{n}.pdf" for n in range(1, 6)] + ["index.csv"]


async def test_no_way_in_gets_round_an_approval(deployment, clerk, auditor, http, written):
    write_bills(deployment.reports / "approved")
    older = await done(clerk, "approved", accounts(1), split=True)
    write_bills(deployment.reports / "approved", "approval = true\n")
    job = await done(clerk, "approved", accounts(2), split=True, deliver="out")
    write_bills(deployment.reports / "approved")

    assert (await job.status()).delivery.state == "held"
    assert (await http.post(f"/api/exports/{job.id}/release")).status_code == 403
    for way in (job, deployment.press.get(job.id)):
        with pytest.raises(Forbidden):
            await way.release()
    assert written == []

    await auditor.get(job.id).release(1)
    assert (await job.wait_until_delivered()).released_by == "auditor"
    written.clear()
    await auditor.get(job.id).reissue({"AC1": accounts(1)[0]}, "a new address")
    assert (await job.wait()).delivery.state == "held"
    write_bills(deployment.reports / "approved", "approval = true\n")
    for release in (auditor.get(job.id).release(), job.release(), older.release(deliver="out")):
        with pytest.raises(Forbidden, match="someone else"):
            await release
    assert written == []


async def test_samples_are_the_extremes_and_then_others(deployment, clerk):
    elements = accounts(9)
    elements[3]["sum"], elements[6]["sum"] = 900, -4
    job = await done(clerk, "bills", elements, split=True)

    samples = await job.samples(5)

    why = {sample.key: sample.why for sample in samples}
    assert "the highest gross" in why["AC4"]
    assert "the lowest gross" in why["AC7"]
    assert len(why) == 5
    assert "at random" in why.values()


async def test_a_key_is_found_across_runs_with_the_element_that_made_it(deployment, http, clerk):
    [element] = accounts(1)
    element |= {"number": element["salt"], "price": Decimal("0.10")}
    jobs = [await done(clerk, "bills", [element], split=True, reference=name) for name in ("May", "June")]

    found = await clerk.find(element["number"])

    assert [item.export_id for item in found.items] == [jobs[1].id, jobs[0].id]
    assert [item.export_id for item in (await clerk.find(element["number"], reference="May")).items] == [
        jobs[0].id
    ]
    assert await jobs[0].item_data(1) == element
    assert b"0.10" in await jobs[0].item_json(1)
    async with httpx.AsyncClient(base_url=http.base_url) as stranger:
        link = (await http.get(f"/api/exports/{jobs[0].id}/items")).json()["items"][0]["downloadUrl"]
        assert (await stranger.get(link.replace("/download", "/data"))).status_code == 401


async def test_a_reissue_keeps_both_versions_and_overwrites_nothing(
    deployment, clerk, places, written, caplog
):
    caplog.set_level(logging.INFO, "pressrun")
    job = await done(clerk, "bills", accounts(6), split=True, deliver="out")
    folder, corrected = places / "out" / job.id, accounts(5)[4] | {"name": "Moved", "sum": 15}
    before = files_in(folder)
    write_bills(deployment.reports / "bills", files={"unused.txt": job.id})
    written.clear()
    with pytest.raises(InvalidInput, match="AC9"):
        await job.reissue({"AC9": corrected})

    for _ in range(2):
        await job.reissue({"AC5": corrected}, "wrong address", idempotency_key=job.id)
        status = await job.wait()

    [first, *_, item, _] = await job.items()
    assert (status.attempt, status.sections_printed, status.totals) == (2, 1, {"gross": "3.1"})
    assert (item.version, item.report_digest) == (2, first.report_digest)
    assert written == [item.filename, "index.csv"]
    after = files_in(folder)
    assert after["AC5.pdf"] == before["AC5.pdf"] == await content_of(job, 5, 1)
    assert after[item.filename] == await content_of(job, 5) != before["AC5.pdf"]
    assert item.filename in rows(after["index.csv"])[5]
    assert await job.item_data(5) == corrected
    entry = (await job.history())[-1]
    assert (entry.action, entry.by, entry.keys, entry.reason) == (
        "reissued",
        "clerk",
        ["AC5"],
        "wrong address",
    )
    assert "reissued" in caplog.text
    assert "wrong address" not in caplog.text


async def test_a_form_takes_hold_and_expect(deployment, http):
    fields = {"report": "bills", "split": True, "deliver": "out", "hold": True}
    upload = {"items": ("a.jsonl.gz", gzip.compress(json.dumps(accounts(1)[0]).encode()))}

    for expect in ({"expect": '{"gross": 0.1}'}, {"expect.gross": "0.10"}):
        answer = await http.post("/api/exports", data=fields | expect, files=upload)
        status = await deployment.press.get(answer.json()["id"]).wait()
        assert (status.delivery.state, Decimal(status.expect["gross"])) == ("held", Decimal("0.1"))


async def test_a_reissue_that_fails_leaves_the_first_version_standing(deployment, written):
    job = await done(
        deployment.press, "bills", accounts(2), split=True, deliver="out", expect={"gross": "0.3"}
    )
    before = await content_of(job)
    written.clear()

    await job.reissue({"AC2": accounts(2, [2])[1]})

    assert "no key 'sum'" in (await ended(job)).reason
    assert (await content_of(job), written) == (before, [])
    assert [(item.state, item.version) for item in await job.items()] == [("done", 1)] * 2
    await job.reissue({"AC2": accounts(2)[1] | {"sum": 5}})
    assert (await job.wait()).totals == {"gross": "0.6"}
    assert written == ["AC2-v2.pdf", "index.csv"]
