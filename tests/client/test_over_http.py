"""What only a connection over HTTP has to cope with."""

import asyncio
import json
import subprocess
import sys
import tracemalloc
import uuid

import pytest

from pressrun.client import connect, export
from pressrun.client.http.form import MultipartBody
from pressrun.embedded.temporal_server import free_ports
from pressrun.errors import Damaged, ExportFailed, InvalidInput, Unavailable
from pressrun.exports.uploads import Uploads
from pressrun.options import Options
from pressrun.store.staging import Staging
from tests.client.unreliable import answering, lost
from tests.support.deployments import content_of, ended
from tests.support.programs import run
from tests.support.reports import letter_texts, letters
from tests.support.statements import accounts, as_lines, texts, unzipped
from tests.support.waiting import PATIENCE, until


@pytest.fixture
async def shaky(network):
    async with connect(url=network.url, api_key="key") as press:
        yield press


async def test_a_start_a_retry_and_a_delete_happen_once_though_answers_are_lost(shaky, network, deployment):
    reference = str(uuid.uuid4())
    network.spoil("POST /api/exports ", lost)
    network.spoil("POST /api/exports ", answering("502 Bad Gateway"))
    deployment.engine.hold()

    job = await shaky.start("statements", items=iter(accounts(2)), reference=reference)

    assert len(network.sent("POST /api/exports ")) == 3
    assert [each.id for each in (await shaky.list(reference=reference)).items] == [job.id]
    await job.cancel()
    await ended(job)
    network.spoil("/retry", lost)
    assert (await job.retry()).attempt == 2
    network.spoil("DELETE", lost)
    await job.delete()
    assert (len(network.sent("/retry")), len(network.sent("DELETE"))) == (1, 2)


async def test_events_and_a_download_go_on_where_they_broke(shaky, network, deployment, tmp_path):
    job = await shaky.start("letters", letters(2))
    network.spoil("/events", lambda answer: answer[: answer.index(b"event: merging")])

    names = [event.name async for event in job.events()]

    assert names == ["queued", "rendering", "rendering", "merging", "done"]
    assert f"Last-Event-ID: {job.id}:1:2\r\n" in network.sent("/events")[1]
    file, whole = await job.file(), await content_of(deployment.press.get(job.id))
    network.spoil("/download", lambda answer: answer[:-100])
    assert (await file.save(tmp_path / "a.pdf")).read_bytes() == whole
    assert f"Range: bytes={len(whole) - 100}-" in network.sent("/download")[-1]

    network.spoil("/download", lambda answer: answer[:-1] + b"!")
    with pytest.raises(Damaged, match="SHA-256"):
        await file.save(tmp_path / "a.pdf")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [whole]


async def test_the_key_goes_to_no_other_address(shaky, network, url, monkeypatch):
    network.spoil("/api/reports", answering("307 Temporary Redirect", f"Location: {network.url}/moved\r\n"))
    with pytest.raises(InvalidInput, match=r"redirects to .*/moved"):
        await shaky.reports()
    assert not network.sent("/moved")

    network.requests.clear()
    monkeypatch.setenv("PRESSRUN_URL", url)
    monkeypatch.setenv("PRESSRUN_API_KEY", "key\n")
    monkeypatch.setenv("http_proxy", network.url)
    monkeypatch.setenv("no_proxy", "")
    async with connect() as press:
        assert await press.reports()
    async with connect(url=network.url) as press:
        with pytest.raises(InvalidInput, match="PRESSRUN_API_KEY"):
            await press.reports()
    assert ["Bearer" in head for head in network.requests] == [False]


async def test_a_wrong_address_or_a_folder_is_refused_saying_so(remote, shaky, network, deployment):
    with pytest.raises(InvalidInput, match="is a folder, and over HTTP"):
        await remote.start(deployment.reports / "letters", letters(1))
    for status in ("200 OK", "404 Not Found"):
        network.spoil("/api/reports", answering(status))
        with pytest.raises(InvalidInput, match="does not answer as Pressrun's API"):
            await shaky.reports()
    async with connect(url=f"{network.url}/api", api_key="key") as press:
        with pytest.raises(InvalidInput, match="check the URL"):
            await press.list()
    for wrong in ("", "127.0.0.1:8080", "http://user:hidden@127.0.0.1"):
        with pytest.raises(InvalidInput, match="must be like https://") as raised:
            await connect(url=wrong).__aenter__()
        assert "hidden" not in str(raised.value)
    async with connect(url=f"http://127.0.0.1:{free_ports(0)[0]}", patience=0.2) as press:
        with pytest.raises(Unavailable, match=r"cannot reach http://127\.0\.0\.1"):
            await press.reports()


async def test_an_upload_is_read_as_it_is_sent(tmp_path):
    large = tmp_path / "large.jsonl"
    with large.open("wb") as file:
        file.truncate(2**26)
    form = MultipartBody("letters", Uploads(items=large), Options(), Staging())

    tracemalloc.start()
    try:
        sent = sum([len(chunk) async for chunk in form])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert sent == int(form.headers["Content-Length"]) and peak < sent / 4
    large.write_bytes(b"{}")
    with pytest.raises(InvalidInput, match="changed while it was being sent"):
        [chunk async for chunk in form]


async def test_one_blocking_call_works_inside_an_event_loop_and_loads_little(url, tmp_path):
    script = f"""
import asyncio, sys
from pressrun.client import export

async def notebook():
    return export("letters", {letters(2)}, "out.pdf", url={url!r}, api_key="key", reference="script")

status = asyncio.run(notebook())
heavy = "pikepdf fontTools PIL temporalio boto3 fastapi pressrun.worker".split()
print(status.state, status.reference, *[name for name in heavy if name in sys.modules])
"""
    command = [sys.executable, "-W", "error", "-c", script]

    done = await asyncio.to_thread(
        subprocess.run, command, cwd=tmp_path, capture_output=True, timeout=PATIENCE
    )

    assert (done.stdout, done.stderr) == (b"done script\n", b"")
    assert texts((tmp_path / "out.pdf").read_bytes()) == letter_texts(2)


async def test_the_blocking_call_raises_and_leaves_no_file(url, tmp_path):
    connection = {"url": url, "api_key": "key"}
    with pytest.raises(InvalidInput, match="there is no folder"):
        export("letters", letters(1), tmp_path / "absent" / "out.pdf", **connection)
    with pytest.raises(ExportFailed, match="timed out"):
        await asyncio.to_thread(export, "letters", letters(1), tmp_path, timeout=0.001, **connection)
    assert list(tmp_path.iterdir()) == []


async def test_an_interrupt_of_the_blocking_call_cancels_the_export(url, deployment):
    deployment.engine.hold()
    script = f"""
import signal
from pressrun.client import export
signal.signal(signal.SIGTERM, signal.default_int_handler)
export("letters", {letters(1)}, None, url={url!r}, api_key="key")
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as program:
        try:
            await until(lambda: deployment.engine.in_flight, "the print")
        finally:
            program.terminate()
        _, errors = await asyncio.to_thread(program.communicate, timeout=PATIENCE)

    assert errors.rstrip().endswith(b"KeyboardInterrupt")
    newest = (await deployment.press.list(limit=1)).items[0]
    assert (await ended(deployment.press.get(newest.id))).reason == "interrupted"


async def test_the_commands_work_with_nothing_but_the_url_and_the_key(url, deployment, tmp_path):
    environment = {"PRESSRUN_URL": url, "PRESSRUN_API_KEY": "key", "PRESSRUN_HOME": str(tmp_path / "home")}
    where = {"environment": environment, "cwd": tmp_path}
    (tmp_path / "two.json").write_text(json.dumps(accounts(2)[1]))
    flags = ["--items", "-", "--split", "--max-failed-items", 1, "--idempotency-key", tmp_path, "-o", "-"]
    flags += ["--metadata", "run=7", "--reference", "by command"]
    lines = as_lines(accounts(2, [2]))

    started = await run("export", "statements", *flags, stdin=lines, **where)

    assert started.returncode == 3 and "AC1.pdf" in unzipped(started.stdout), started.stderr
    same = {"split": True, "max_failed_items": 1, "idempotency_key": str(tmp_path)}
    same |= {"metadata": {"run": "7"}, "reference": "by command"}
    (tmp_path / "lines").write_bytes(lines)
    job = await deployment.press.start("statements", items=tmp_path / "lines", **same)
    assert f"queued as {job.id}" in started.stderr
    assert (await run("retry", job.id, "--item", "2=two.json", **where)).returncode == 0
    await job.wait()
    assert (await run("download", job.id, "--item", 2, **where)).returncode == 0
    assert texts((tmp_path / "AC2.pdf").read_bytes()) == ["Holder2 owes 2."]
    listed = await run("list", "--reference", "by command", "--report", "statements", "--json", **where)
    assert [each["id"] for each in json.loads(listed.stdout)["items"]] == [job.id]
    cached = set(deployment.keys("cache/"))
    assert (await run("delete", job.id, "--purge", **where)).returncode == 0
    assert set(deployment.keys("cache/")) < cached
    refused = await run("export", deployment.reports / "letters", "two.json", **where)
    assert refused.returncode == 2 and "over HTTP" in refused.stderr
    assert not (tmp_path / "home").exists()
