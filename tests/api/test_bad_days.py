import asyncio
import resource
import socket
import tempfile

import httpx

from tests.support.s3 import use_endpoint


async def test_a_field_that_is_sent_twice_is_refused(http):
    report, data = ("report", (None, "letters")), ("data", ("data.json", b'{"letters": []}'))

    for name, body in [
        ("data", {"files": [report, data, data]}),
        ("report", {"files": [report, report, data]}),
        ("data", {"content": '{"report": "letters", "data": {}, "d\\u0061ta": {}}'}),
        ("split", {"content": '{"report": "letters", "split": true, "split": false, "data": {}}'}),
    ]:
        answer = await http.post("/api/exports", **body)
        assert (answer.status_code, f"{name}: it was sent 2 times" in answer.text) == (400, True)


async def test_a_temporary_folder_that_cannot_be_used_is_named(http, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))

    answer = await http.post("/api/exports", data={"report": "letters"}, files={"data": bytes(2**21)})

    assert (answer.status_code, "gone (TMPDIR) cannot be used" in answer.text) == (503, True)


async def test_a_stalled_upload_is_refused_and_hung_up_on(deploy, serve):
    http = await serve(await deploy(queues=(), upload_idle_timeout=0.1))

    for kind in ("application/json", "multipart/form-data; boundary=b"):
        reader, writer = await asyncio.open_connection(http.base_url.host, http.base_url.port)
        head = f"POST /api/exports HTTP/1.1\r\nHost: localhost\r\nContent-Type: {kind}\r\nContent-Length: 99"
        writer.write(f"{head}\r\n\r\n--".encode())
        answer = await reader.read()
        writer.close()
        assert answer.startswith(b"HTTP/1.1 408") and b"PRESSRUN_UPLOAD_IDLE_TIMEOUT" in answer


async def test_readiness_is_answered_while_requests_wait_on_a_hanging_store(deploy, serve, monkeypatch):
    with socket.create_server(("127.0.0.1", 0), backlog=200) as silent:
        use_endpoint(monkeypatch, f"http://127.0.0.1:{silent.getsockname()[1]}")
        http = await serve(await deploy(queues=(), store="s3://hanging/store"))
        waiting = [asyncio.create_task(http.get("/api/exports")) for _ in range(60)]
        silent.setblocking(False)
        first, _ = await asyncio.get_running_loop().sock_accept(silent)

        with first:
            answer = await http.get("/readyz")
            assert not any(request.done() for request in waiting)

    assert (answer.status_code, "PRESSRUN_STORE" in answer.text) == (503, True)
    assert {answer.status_code for answer in await asyncio.gather(*waiting)} == {503}


async def test_a_soft_limit_of_1024_descriptors_does_not_bound_connections(
    start_program, temporal_address, tmp_path
):
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, usual[1]))
    try:
        environment = {"TEMPORAL_ADDRESS": temporal_address, "PRESSRUN_STORE": str(tmp_path / "store")}
        api = start_program("api", "--port", 0, environment=environment)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(usual[1], max(usual[0], 4096)), usual[1]))
    url = httpx.URL(await api.address())

    idle = [await asyncio.open_connection(url.host, url.port) for _ in range(1100)]
    try:
        async with httpx.AsyncClient(base_url=url, timeout=60) as http:
            assert (await http.get("/readyz")).status_code == 200
    finally:
        for _, writer in idle:
            writer.close()
