import logging
import time

import pytest

from tests.support import deployments
from tests.support.reports import letters
from tests.support.sse import all_events

KEY = {"Authorization": "Bearer second-key"}


@pytest.fixture(scope="module")
async def locked(temporal_address, tmp_path_factory):
    settings = {
        "api_keys": "first-key, second-key",
        "secret": "link-secret",
        "cors_origins": "https://app.example",
    }
    async with (
        deployments.deploy(temporal_address, tmp_path_factory.mktemp("locked"), **settings) as deployment,
        deployments.serving(deployment.press) as http,
    ):
        yield deployment, http


async def start(http):
    return (
        await http.post("/api/exports", json={"report": "letters", "data": letters(1)}, headers=KEY)
    ).json()


async def test_every_route_but_health_and_the_page_needs_a_key(locked):
    _, http = locked
    paths = (await http.get("/openapi.json", headers=KEY)).json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    routes += [("get", "/docs"), ("get", "/openapi.json"), ("get", "/static/../api/exports")]

    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xe9"}):
        answers = {path: await http.request(method, path, headers=headers) for method, path in routes}
        assert {path for path, answer in answers.items() if answer.status_code != 401} == {
            "/healthz",
            "/readyz",
        }
    assert answers["/metrics"].headers["www-authenticate"] == "Bearer"
    assert (await http.get("/")).status_code != 401


async def test_a_signed_link_opens_one_export_with_no_header_until_it_expires(locked, monkeypatch):
    _, http = locked
    mine, other = await start(http), await start(http)

    download = (await all_events(http, mine["eventsUrl"]))[-1].data["downloadUrl"]

    assert (await http.get(download)).content.startswith(b"%PDF")
    token = download.partition("?")[2]
    for method, path in [
        ("GET", f"/api/exports/{other['id']}/download?{token}"),
        ("GET", f"/api/exports/{mine['id']}/events?{token}"),
        ("GET", f"/api/exports?{token}"),
        ("POST", f"/api/exports/{mine['id']}/cancel?{token}"),
        ("DELETE", f"/api/exports/{mine['id']}?{token}"),
        ("GET", download.replace("token=", "token=x")),
    ]:
        assert (await http.request(method, path)).status_code == 401
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 7 * 3600)
    assert "expired" in (await http.get(download)).json()["detail"]


async def test_no_secret_reaches_logs_history_or_the_store(locked, caplog):
    deployment, http = locked
    caplog.set_level(logging.INFO, "pressrun")
    status = await start(http)
    await all_events(http, status["eventsUrl"])
    handle = deployment.client.get_workflow_handle(status["id"])
    await handle.result()

    history = b"".join(event.SerializeToString() for event in (await handle.fetch_history()).events)
    stored = b"".join(deployment.store.get(key) or b"" for key in deployment.keys(""))

    assert f"{status['id']}/events" in caplog.text
    for secret in ("second-key", "link-secret", status["eventsUrl"].partition("token=")[2]):
        assert secret.encode() not in history + stored + caplog.text.encode()


async def test_cors_allows_only_the_listed_origins(locked):
    _, http = locked

    for origin, allowed in [("https://app.example", "https://app.example"), ("https://other.example", None)]:
        asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        answer = await http.options("/api/exports", headers=asking)
        assert answer.headers.get("access-control-allow-origin") == allowed


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8080"}, 200),
        ({"Host": "[::1]:8080"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Sec-Fetch-Site": "none"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
async def test_without_keys_a_foreign_host_or_site_is_refused(http, headers, status):
    assert (await http.get("/api/reports", headers=headers)).status_code == status
