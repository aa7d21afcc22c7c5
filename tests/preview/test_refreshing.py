import asyncio
import uuid
from contextlib import suppress

from pressrun.preview.refreshing import Refresher, pdf_of
from pressrun.preview.sources import Sources
from pressrun.preview.view import LiveView
from tests.support import pdfs
from tests.support.reports import one_section
from tests.support.waiting import until


async def test_a_save_cancels_the_export_under_way_and_only_the_latest_pdf_is_kept(deployment, tmp_path):
    salt = f"<!-- {uuid.uuid4()} -->"
    report = one_section(tmp_path / tmp_path.name, f"First{salt}", {"sample.json": "{}"})
    view, engine = LiveView("report"), deployment.engine
    refresher = Refresher(Sources(report, report / "sample.json"), view, tmp_path, print)

    def save(text):
        one_section(report, text + salt)
        refresher.note_save()

    async def none_is_listed():
        return not [each for each in (await deployment.press.list()).items if each.report == tmp_path.name]

    engine.hold("Held")
    running = asyncio.create_task(refresher.run(deployment.press))
    try:
        first = await until(lambda: view.current.proof, "the first pages")
        save("Held")
        await until(lambda: engine.in_flight, "the held print")
        save("Last")
        await until(lambda: view.current.proof != first, "new pages")
        await until(lambda: engine.cancelled, "the cancel")
        await until(none_is_listed, "the exports to be deleted")
    finally:
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running

    latest = pdf_of(tmp_path, view.current.proof.id)
    assert list(tmp_path.glob("*.pdf")) == [latest]
    assert pdfs.page_texts(latest)[0].strip() == "Last"
