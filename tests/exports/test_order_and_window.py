import pytest

from pressrun.client import Done, Merging, Queued, Rendering
from tests.support import pdfs
from tests.support.deployments import content_of
from tests.support.reports import letter_texts, letters
from tests.support.waiting import until


def texts(pdf):
    return [text.strip() for text in pdfs.page_texts(pdf)]


async def test_order_is_kept_when_the_first_section_finishes_last(deployment):
    release = deployment.engine.hold("L1.")
    job = await deployment.press.start("letters", letters(6), concurrency=3)

    events = []
    async for event in job.events():
        events.append(event)
        if isinstance(event, Rendering) and event.completed == 5:
            release.set()

    assert [type(event) for event in events] == [Queued, *[Rendering] * 6, Merging, Done]
    assert [event.completed for event in events[1:7]] == [1, 2, 3, 4, 5, 6]
    assert events[6].section == "Letter L1"
    pdf = await content_of(job)
    assert texts(pdf) == letter_texts(6)
    assert events[-1].bytes == len(pdf)


@pytest.mark.parametrize("concurrency", [1, 3, 8])
async def test_the_window_is_filled_and_never_exceeded(deployment, concurrency):
    engine = deployment.engine
    release = engine.hold()
    job = await deployment.press.start("letters", letters(40), concurrency=concurrency)

    await until(lambda: engine.in_flight == concurrency, "a full window")
    release.set()
    await job.wait()

    assert engine.most_in_flight == concurrency
    assert texts(await content_of(job)) == letter_texts(40)


async def test_an_ended_export_gives_the_events_that_were_sent_live(deployment):
    job = await deployment.press.start("letters", letters(25))
    live = [event async for event in job.events()]

    assert [event async for event in deployment.press.get(job.id).events()] == live
    for position in (0, 7, len(live) - 2, len(live) - 1):
        assert [event async for event in job.events(after=live[position].id)] == live[position + 1 :]


async def test_history_holds_no_data(deployment):
    data = letters(3)
    status, _ = await deployment.export("letters", data)
    handle = deployment.client.get_workflow_handle(status.id)
    await handle.result()

    history = b"".join(event.SerializeToString() for event in (await handle.fetch_history()).events)

    assert status.id.encode() in history
    for private in (data["letters"][0]["salt"], "Letter L1", "Body of", "%PDF"):
        assert private.encode() not in history
