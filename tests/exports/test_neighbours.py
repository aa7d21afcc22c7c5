"""However one export behaves, the others go on. `make bench` measures by how much it slows them."""

import itertools

import psutil
import pytest

from pressrun.errors import Crashed, TooLarge
from tests.support import pdfs
from tests.support.programs import command_of, matching
from tests.support.reports import LETTERS_TOML, letters, write_report
from tests.support.waiting import until

ENDLESS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


def spinning_children():
    children = [c for c in psutil.Process().children() if "processes.child" in command_of(c)]
    return matching(children, lambda child: child.status() == psutil.STATUS_RUNNING)


async def test_a_small_export_passes_templates_that_never_end(deployment, tmp_path):
    endless = write_report(tmp_path / "endless", LETTERS_TOML, {"letter.html": ENDLESS})
    wide = await deployment.press.start(endless, letters(64), concurrency=64)
    await until(lambda: len(spinning_children()) >= 2, "the templates to run")

    _, pdf = await deployment.export("letters", letters(1))

    assert pdfs.page_texts(pdf)[0].strip() == "Body of L1."
    assert (await wide.status()).state == "rendering"


async def test_a_small_export_passes_one_that_fills_its_widest_window(deployment):
    deployment.engine.hold("Body of L")
    wide = await deployment.press.start("letters", letters(64), concurrency=64)
    await until(lambda: deployment.engine.in_flight == 64, "the whole window")

    status, _ = await deployment.export("letters", {"letters": [{"name": "small", "salt": wide.id}]})

    assert (status.pages, (await wide.status()).completed) == (1, 0)


async def test_crashes_are_counted_by_section_whatever_their_message(deployment):
    tries = itertools.count(1)

    async def crash(page):
        raise Crashed(f"signal {next(tries)}")

    deployment.engine.before = crash

    status = await deployment.failure("letters", letters(1))

    assert status.reason == 'section "Letter L1" (item 1): signal 4 (tried 4 times)'


@pytest.mark.parametrize("field", ["title", "section 1, title"])
async def test_a_huge_title_is_refused(deployment, tmp_path, field):
    titles = {"title": "short", "section 1, title": "short", field: "{{ data.long }}"}
    toml = 'title = "{}"\n[[section]]\ntemplate = "page.html"\ntitle = "{}"'.format(*titles.values())
    report = write_report(tmp_path, toml, {"page.html": ""})

    with pytest.raises(TooLarge, match=f"{field}: it gives 2000000 characters, and the limit is 1000"):
        await deployment.press.start(report, {"long": "x" * 2_000_000})


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces the limit")
async def test_a_step_without_a_time_limit_still_has_a_memory_limit(deployment):
    steps = deployment.press.services.intake._steps

    with pytest.raises(TooLarge, match="PRESSRUN_MAX_MEMORY"):
        await steps.run("any", bytearray, 2**33)
