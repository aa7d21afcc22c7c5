import pytest

from pressrun.client import export
from tests.support.reports import letter_texts, letters, write_letters
from tests.support.statements import texts


@pytest.mark.server
async def test_the_blocking_call_needs_no_deployment_and_works_in_a_running_loop(tmp_path, monkeypatch):
    monkeypatch.setenv("PRESSRUN_HOME", str(tmp_path / "home"))

    status = export(write_letters(tmp_path / "letters"), letters(2), tmp_path)

    assert texts((tmp_path / status.filename).read_bytes()) == letter_texts(2)
