import pytest

from tests.standards.keys import KEY_PASSWORD, key_file
from tests.support import deployments
from tests.support.statements import write_statements


@pytest.fixture(autouse=True)
def _small_shards(monkeypatch):
    monkeypatch.setattr("pressrun.settings.SHARD_ITEMS", 4)


@pytest.fixture(scope="session")
def places(tmp_path_factory):
    """Holds the folders of the source `in` and the destination `out`. `later` has none yet."""
    folder = tmp_path_factory.mktemp("places")
    for name in ("in", "out"):
        (folder / name).mkdir()
    return folder


@pytest.fixture(scope="session")
async def _shared_deployment(temporal_address, places):
    (key := places / "bank.p12").write_bytes(key_file("Example Bank"))
    settings = {
        "signers": {"bank": key},
        "signer_password": KEY_PASSWORD,
        "sources": f"in={places / 'in'}",
        "destinations": f"out={places / 'out'},later={places / 'later'}",
        "api_keys": "key",
        "secret": "secret",
    }
    async with deployments.deploy(temporal_address, places, **settings) as shared:
        write_statements(shared.reports / "statements")
        yield shared


@pytest.fixture(scope="session")
async def _shared_http(_shared_deployment):
    async with deployments.serving(_shared_deployment.press) as http:
        http.headers["Authorization"] = "Bearer key"
        yield http
