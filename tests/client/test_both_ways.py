"""Every test here runs on the direct connection and over HTTP."""

import asyncio
import hashlib
import uuid
from contextlib import aclosing
from decimal import Decimal

import pytest

from pressrun.client import DataFile, Done, Rendering
from pressrun.errors import Conflict, ExportFailed, InvalidInput, NotFound, UnknownReport
from tests.support import pdfs
from tests.support.deployments import ended
from tests.support.reports import letter_texts, letters, one_section
from tests.support.statements import accounts, as_lines, texts


async def content(file, *limits):
    return await asyncio.to_thread(lambda: b"".join(file.read(*limits)))


async def test_an_export_from_its_start_to_its_deletion(press, tmp_path):
    data, reference = letters(2), f"März & {uuid.uuid4()}"
    request = {"reference": reference, "idempotency_key": f" € {reference}", "timeout": 90.5, "reuse": False}

    request["metadata"] = {"cost centre": "Zürich", "note": ""}

    job = await press.start("letters", data, **request)
    events = [event async for event in job.events()]
    status = await job.wait()

    assert [event.name for event in events] == ["queued", "rendering", "rendering", "merging", "done"]
    assert events[1] == Rendering(events[1].id, 1, 2, events[1].section)
    assert [event.id async for event in job.events(after=events[2].id)] == [each.id for each in events[3:]]
    assert [event async for event in job.events(after=events[-1].id)] == []
    pdf = (await job.download(tmp_path)).read_bytes()
    assert (tmp_path / status.filename).is_file() and texts(pdf) == letter_texts(2)
    assert (status.sha256, status.reference) == (hashlib.sha256(pdf).hexdigest(), reference)
    file = await job.file()
    assert (file.size, await content(file, 5, 50), await content(file, len(pdf))) == (
        len(pdf),
        pdf[5:50],
        b"",
    )
    assert (
        (await press.latest(reference)).id == (await press.list(state="done", limit=1)).items[0].id == job.id
    )
    assert status.metadata == request["metadata"]
    assert [each.id for each in (await press.list(reference=reference, report="letters")).items] == [job.id]
    assert (await press.list(reference=reference, report="statements")).items == []
    assert (await press.start("letters", data, **request)).id == job.id
    with pytest.raises(Conflict, match="another request"):
        await press.start("letters", letters(1), **request)
    with pytest.raises(Conflict, match="this one is done"):
        await job.retry()

    await job.delete(purge=True)
    for call in (job.status, job.wait, job.file, job.cancel, job.delete, press.get("../reports").status):
        with pytest.raises(NotFound, match="there is no export"):
            await call()


async def test_items_fail_and_are_corrected(press, deployment, tmp_path):
    elements = accounts(3, [2])
    job = await press.start("statements", items=iter(elements), split=True, max_failed_items=1)

    assert (await job.wait()).failed_items == 1
    assert [item.state for item in await job.items()] == ["done", "failed", "done"]
    assert [item.index async for item in job.items(key="AC3")] == [3]
    saved = await (await job.item_file(3)).save(tmp_path)
    assert saved.name == "AC3.pdf" and elements[2]["name"] in pdfs.page_texts(saved.read_bytes())[0]
    with pytest.raises(NotFound, match=r"item 2 .* has no file"):
        await job.item_file(2)

    assert (await job.retry({2: accounts(2)[1]})).attempt == 2
    assert (await job.wait()).failed_items == 0


async def test_a_source_tables_and_params_arrive_as_given(press, deployment, tmp_path):
    (deployment.reports.parent / "in" / "one.jsonl").write_bytes(as_lines(accounts(1)))
    (tmp_path / "rows.csv").write_text("name\nZoë\n")

    job = await press.start("statements", source={"items": "in/one.jsonl"})
    assert (await job.wait()).total == 1
    for rows in (tmp_path / "rows.csv", [{"name": "Zoë"}], DataFile("rows.csv", "name\nZoë".encode())):
        html = await press.preview("ledger", tables={"rows": rows}, params={"rate": Decimal("1.10")})
        assert "Zoë at 1.10" in html
    assert await press.prepare("ledger", str(tmp_path / "rows.csv"), params={"rate": 2}) == 0
    assert "ledger" in [report.name for report in await press.reports()]


async def test_files_keep_their_names(press, deployment, tmp_path):
    name = 'logos/ö "1"; a.svg'
    one_section(deployment.reports / "pictured", '<!DOCTYPE html><img alt="" src="files/{{ data.name }}">')
    (tmp_path / "logos").mkdir()
    (tmp_path / name).write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')

    assert "data:image/svg" in await press.preview("pictured", {"name": name}, files=tmp_path)


async def test_refusals_have_the_same_class_and_cause(press, tmp_path):
    data = {"letters": []}
    for kind, cause, call in (
        (UnknownReport, "absent", lambda: press.start("absent", data)),
        (UnknownReport, "absent", lambda: press.preview("absent", data)),
        (InvalidInput, "data: Field required", lambda: press.start("letters")),
        (InvalidInput, "concurrency must be between", lambda: press.start("letters", data, concurrency=0)),
        (InvalidInput, "timeout must be", lambda: press.start("letters", data, timeout=float("nan"))),
        (InvalidInput, "deliver", lambda: press.start("letters", data, deliver="")),
        (InvalidInput, "idempotency key", lambda: press.start("letters", data, idempotency_key="")),
        (InvalidInput, "cannot read .*none.json", lambda: press.start("letters", tmp_path / "none.json")),
        (InvalidInput, "cannot read", lambda: press.start("letters", items=tmp_path)),
        (InvalidInput, "x.json is empty", lambda: press.start("letters", DataFile("x.json", b""))),
        (InvalidInput, "cannot be written as JSON", lambda: press.start("letters", {"a": object()})),
        (InvalidInput, "a file's path", lambda: press.start("letters", '{"letters": []}')),
        (InvalidInput, "relative path", lambda: press.start("letters", data, files={"../a": b"a"})),
        (InvalidInput, "accounts must be between", lambda: press.start_combined(0)),
        (InvalidInput, "limit must be between", lambda: press.list(limit=0)),
        (NotFound, "no finished export", lambda: press.latest("unused")),
        (TypeError, "colour", lambda: press.start("letters", data, colour="red")),
    ):
        with pytest.raises(kind, match=cause) as raised:
            await call()
        assert raised.type is kind


async def test_leaving_the_events_cancels_and_a_retry_finishes(press, deployment):
    release = deployment.engine.hold()
    job = await press.start("letters", letters(1))

    with pytest.raises(NotFound, match="still running"):
        await job.file()
    async with aclosing(job.events(cancel_on_exit=True)) as events:
        await anext(events)

    assert (await ended(job)).state == "cancelled"
    with pytest.raises(ExportFailed, match="client disconnected"):
        await job.download()
    release.set()
    await job.retry()
    assert isinstance([event async for event in job.events()][-1], Done)
