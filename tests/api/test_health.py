import pytest

from pressrun.embedded.temporal_server import free_ports
from tests.support import deployments
from tests.support.metrics import samples_in
from tests.support.reports import letters


async def samples(http):
    found = samples_in(await http.get("/metrics"))
    return {(each.name, *filter(None, each.labels.values())): each.value for each in found}


async def test_metrics_count_outcomes_stages_conversions_and_cache_hits(deployment, http):
    before, data = await samples(http), letters(2)

    await deployment.export("letters", data)
    await deployment.export("letters", data)
    await deployment.failure("letters", {"letters": [{"name": "no salt"}]})
    deployment.engine.hold()
    await deployment.failure("letters", letters(1), timeout=0.001)

    grown = {key: value - before.get(key, 0) for key, value in (await samples(http)).items()}
    outcomes = [
        grown["pressrun_export_duration_seconds_count", each, "letters"]
        for each in ("success", "failed", "cancelled")
    ]
    assert outcomes == [2, 1, 1]
    assert grown["pressrun_stage_duration_seconds_count", "letters", "merging"] == 2
    assert grown["pressrun_engine_duration_seconds_count", "chromium"] == 2
    assert grown["pressrun_cache_lookups_total", "section", "letters", "hit"] == 2
    assert ("pressrun_open_streams",) in grown
    assert (await http.get("/readyz")).status_code == 200


@pytest.mark.parametrize(
    "setting", ["TEMPORAL_ADDRESS", "PRESSRUN_STORE", "PRESSRUN_GOTENBERG_URL", "PRESSRUN_CHROMIUM"]
)
async def test_what_cannot_be_reached_is_503_and_named(temporal_address, tmp_path, serve, setting):
    nowhere = f"127.0.0.1:{free_ports(0)[0]}"
    (tmp_path / "a file").touch()
    overrides = {
        "TEMPORAL_ADDRESS": {"queues": ()},
        "PRESSRUN_STORE": {"queues": (), "store": str(tmp_path / "a file" / "store")},
        "PRESSRUN_GOTENBERG_URL": {"gotenberg_url": f"http://user:hidden@{nowhere}"},
        "PRESSRUN_CHROMIUM": {"chromium": str(tmp_path / "no browser")},
    }[setting]
    address = nowhere if setting == "TEMPORAL_ADDRESS" else temporal_address

    async with deployments.deploy(address, tmp_path, **overrides) as deployment:
        http = await serve(deployment)
        starting = await http.post("/api/exports", json={"report": "letters", "data": letters(1)})

        for answer in (starting, await http.get("/readyz")):
            assert (answer.status_code, setting in answer.json()["detail"]) == (503, True), answer.text
            assert "hidden" not in answer.text
        assert (await http.get("/healthz")).status_code == 200
