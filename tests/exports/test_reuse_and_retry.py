import asyncio
import shutil

import pytest

from pressrun.errors import Conflict, InvalidInput, ReportError
from pressrun.store import keys
from tests.support import pdfs
from tests.support.deployments import content_of, ended
from tests.support.reports import (
    LETTER_HTML,
    LETTERS_TOML,
    letter_texts,
    letters,
    write_letters,
    write_report,
)
from tests.support.waiting import PATIENCE, until


def texts(pdf):
    return [text.strip() for text in pdfs.page_texts(pdf)]


async def test_only_the_section_that_changed_is_printed_again(deployment):
    data = letters(20)
    await deployment.export("letters", data)
    deployment.engine.reset()
    data["letters"][6]["name"] = "changed"

    status, pdf = await deployment.export("letters", data)

    assert (status.sections_printed, status.sections_reused, len(deployment.engine.started)) == (1, 19, 1)
    assert texts(pdf)[5:8] == ["Body of L6.", "Body of changed.", "Body of L8."]


async def test_without_reuse_nothing_is_taken_and_nothing_is_kept(deployment):
    data = letters(3)
    await deployment.export("letters", data)

    status, _ = await deployment.export("letters", data, reuse=False)

    assert (status.sections_printed, status.sections_reused) == (3, 0)
    await deployment.tidied(status)
    assert deployment.keys(f"exports/{status.id}/cache/") == []


async def test_another_engine_version_is_a_miss(deployment, monkeypatch):
    async def upgraded():
        return "the next version"

    data = letters(2)
    await deployment.export("letters", data)
    monkeypatch.setattr(deployment.engine, "version", upgraded)

    assert (await deployment.export("letters", data))[0].sections_printed == 2


@pytest.mark.parametrize("harm", ["deleted", "damaged"])
async def test_a_section_that_is_gone_at_the_merge_is_printed_again(deployment, harm):
    before = set(deployment.keys("cache/"))
    release = deployment.engine.hold("L3.")
    job = await deployment.press.start("letters", letters(3))
    await until(lambda: len(deployment.keys(f"exports/{job.id}/records/")) == 2, "two finished sections")

    key = min(set(deployment.keys("cache/")) - before)
    if harm == "deleted":
        deployment.store.delete([key])
    else:
        deployment.store.put(key, deployment.store.get(key)[:-20])
    release.set()
    await job.wait()

    assert texts(await content_of(job)) == letter_texts(3)
    assert len(deployment.engine.printed) == 4


async def test_a_retry_after_a_failed_merge_prints_no_section(deployment, tmp_path):
    async def fail_the_overlay(page):
        if "Stamp" in page.html:
            raise ReportError("broken on purpose")

    files = {"letter.html": LETTER_HTML, "overlay.html": "Stamp {{ page }}"}
    report = write_report(tmp_path, 'overlay = "overlay.html"' + LETTERS_TOML, files)
    deployment.engine.before = fail_the_overlay
    job = await deployment.press.start(report, letters(6), reuse=False)
    assert (await ended(job)).stage == "merging"
    deployment.engine.reset()

    accepted = await job.retry()
    status = await job.wait()

    assert (accepted.id, accepted.attempt, accepted.state) == (job.id, 2, "queued")
    assert (status.sections_printed, status.sections_reused) == (0, 6)
    assert not [html for html in deployment.engine.started if "Body of" in html]


async def test_a_retry_uses_the_report_as_it_is_now(deployment):
    report = write_letters(deployment.reports / "fixed")
    (report / "letter.html").write_text("<p>\n{{ item.nmae }}")
    job = await deployment.press.start("fixed", letters(2), concurrency=1)
    first = [event async for event in job.events()]
    assert (
        first[-1].reason == "section \"Letter L1\" (item 1): letter.html, line 2: the data has no key 'nmae'"
    )

    (report / "report.toml").write_text("not toml")
    with pytest.raises(InvalidInput, match="not valid TOML"):
        await job.retry()
    assert (await job.status()).attempt == 1

    write_letters(report)
    await job.retry()
    resumed = [event async for event in job.events(after=first[-1].id)]

    assert [event.name for event in resumed] == ["queued", "rendering", "rendering", "merging", "done"]
    assert not {event.id for event in resumed} & {event.id for event in first}
    assert texts(await content_of(job)) == letter_texts(2)


async def test_an_export_runs_on_its_snapshot_when_the_folder_is_gone(deployment, tmp_path):
    report = write_letters(tmp_path / "report")
    deployment.engine.hold()
    job = await deployment.press.start(report, letters(9), concurrency=1)
    shutil.rmtree(report)
    await job.cancel()
    await ended(job)
    deployment.engine.reset()

    await job.retry()
    await job.wait()

    assert texts(await content_of(job)) == letter_texts(9)


async def test_only_a_failed_export_is_retried_and_only_once(deployment):
    release = deployment.engine.hold()
    job = await deployment.press.start("letters", letters(1))
    with pytest.raises(Conflict):
        await job.retry()
    await job.cancel()
    await ended(job)

    racing = await asyncio.gather(*(job.retry() for _ in range(4)), return_exceptions=True)
    release.set()

    assert sum(isinstance(answer, Conflict) for answer in racing) == 3
    assert (await job.wait()).attempt == 2
    with pytest.raises(Conflict, match="done"):
        await job.retry()


async def test_a_retry_that_ends_an_earlier_run_removes_what_that_run_wrote(deployment):
    release = deployment.engine.hold("L1.")
    job = await deployment.press.start("letters", letters(1), reuse=False)
    await until(lambda: deployment.engine.started, "the print")
    await job.cancel()
    await ended(job)
    release.set()
    await deployment.press.services.runs.wait_until_closed(job.id, PATIENCE)
    await deployment.tidied(job)
    # A run that began after the clean-up, so the sweep no longer watches its attempt.
    await deployment.client.start_workflow(
        "ExportWorkflow", {}, id=job.id, memo={"attempt": 1}, task_queue=f"unserved-{job.id}"
    )
    deployment.store.put(f"{keys.results(job.id, 1)}stray.pdf", b"%PDF")

    await job.retry()

    assert (await ended(job)).state == "done"
    assert deployment.keys(keys.results(job.id, 1)) == []
