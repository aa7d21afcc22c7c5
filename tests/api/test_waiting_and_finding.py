import json
import shutil
import uuid

import pytest

from pressrun.errors import InvalidInput
from tests.support.reports import LETTER_HTML, letters, write_letters
from tests.support.waiting import PATIENCE


async def start(http, wait, headers=None, **fields):
    body = {"report": "letters", "data": letters(1)} | fields
    return await http.post("/api/exports", params={"wait": wait}, json=body, headers=headers)


async def test_a_start_that_waits_gives_the_file_the_reason_or_the_status(deployment, http):
    repeated = {"headers": {"Idempotency-Key": uuid.uuid4().hex}, "data": letters(1)}
    release = deployment.engine.hold()
    slow = await start(http, 0.05, **repeated)
    release.set()
    done, at_once = await start(http, PATIENCE, **repeated), await start(http, 0, **repeated)
    failed = await start(http, PATIENCE, data={"letters": [{"name": "No salt"}]})

    assert (slow.status_code, slow.headers["location"]) == (202, f"/api/exports/{slow.json()['id']}")
    assert (done.status_code, at_once.status_code, done.json()["id"]) == (303, 303, slow.json()["id"])
    assert (await http.get(done.headers["location"])).content.startswith(b"%PDF")
    assert (failed.status_code, failed.headers["content-type"]) == (422, "application/problem+json")
    assert "No salt" in failed.json()["detail"]
    assert failed.json()["detail"] == (await http.get(failed.headers["location"])).json()["reason"]
    before = deployment.keys("index/")
    assert [(await start(http, wait)).status_code for wait in (-1, "nan", "inf", "soon")] == [400] * 4
    assert deployment.keys("index/") == before


async def test_metadata_comes_back_and_is_checked(deployment, http):
    form = {"report": "letters", "data": json.dumps(letters(1)), "metadata.order.id": "Zoë"}
    assert (await http.post("/api/exports", data=form, files={"files": ("a", b"a")})).json()["metadata"] == {
        "order.id": "Zoë"
    }
    most = {f"name {number}": "x" * 255 for number in range(31)} | {"empty": ""}
    assert (await start(http, PATIENCE, metadata=most)).json()["metadata"] == most

    for wrong in (most | {"more": ""}, {"a": 1}, {"a": None}, {"": "a"}, {"a": "x" * 256}, ["a"]):
        assert (await start(http, 0, metadata=wrong)).status_code == 400
        with pytest.raises(InvalidInput, match="metadata"):
            await deployment.press.start("letters", letters(1), metadata=wrong)


async def test_exports_are_found_by_reference_and_report_and_name_their_reports_version(deployment, http):
    reference, other = uuid.uuid4().hex, f"other-{uuid.uuid4().hex}"
    folder = write_letters(deployment.reports / other)
    first, _ = await deployment.export("letters", letters(1), reference=reference)
    failed = await deployment.failure(other, {"letters": [{"name": "No salt"}]}, reference=reference)
    (folder / "letter.html").write_text(LETTER_HTML + " ")
    changed, _ = await deployment.export(other, letters(1))
    shutil.rmtree(folder)

    async def found(**query):
        page = (await http.get("/api/exports", params=query)).json()
        return [status["id"] for status in page["items"]], page["nextCursor"]

    newest, cursor = await found(reference=reference, limit=1)
    assert (newest, await found(reference=reference, cursor=cursor)) == ([failed.id], ([first.id], None))
    assert (await found(report=other))[0] == [changed.id, failed.id]
    assert (await found(reference=reference, report="letters", state="done"))[0] == [first.id]
    assert first.report_digest == failed.report_digest != changed.report_digest
