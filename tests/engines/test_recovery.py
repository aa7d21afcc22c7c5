"""A local Chromium that dies, hangs or is told to stop."""

import asyncio
from contextlib import suppress

import psutil
import pytest

from pressrun.engines.chromium import ChromiumEngine
from pressrun.errors import Crashed, Unavailable
from pressrun.reports.page import Page
from tests.support import pdfs
from tests.support.programs import still_running
from tests.support.waiting import until

PLAIN = Page("<!DOCTYPE html><p>Still here")
ENDLESS_SCRIPT = Page("<!DOCTYPE html><script>while (true) {}</script>", scripts=True)
LONG_PRINT = Page("<!DOCTYPE html><table>" + "<tr><td>1<td>2<td>3" * 100_000)


def browser_process(engine):
    started = psutil.Process(engine._browser._process._process.pid)
    # A distribution's launcher may be a script that stays as the browser's parent.
    return next(each for each in [started, *started.children()] if not each.exe().endswith("sh"))


def renderers(engine):
    found = []
    for process in browser_process(engine).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "--type=renderer" in " ".join(process.cmdline()):
                found.append(process)
    return found


def busy_renderers(engine):
    return [process for process in renderers(engine) if process.cpu_times().user > 0.7]


async def assert_prints(engine):
    assert pdfs.pdfium_texts((await engine.print(PLAIN, "test")).pdf) == ["Still here"]


@pytest.mark.parametrize("victim", ["browser", "renderer"])
async def test_a_process_killed_in_mid_print_is_replaced(own_chromium, victim):
    await own_chromium.version()
    printing = asyncio.create_task(own_chromium.print(ENDLESS_SCRIPT, "test"))
    [renderer] = await until(lambda: busy_renderers(own_chromium), "the script")

    (renderer if victim == "renderer" else browser_process(own_chromium)).kill()

    with pytest.raises(Crashed, match="crashed"):
        await printing
    await assert_prints(own_chromium)
    await until(lambda: not still_running([renderer]), "the old renderer to end")


async def test_a_tab_that_died_while_idle_is_replaced(own_chromium):
    await assert_prints(own_chromium)

    for renderer in renderers(own_chromium):
        renderer.kill()
    await until(lambda: not own_chromium._idle[0].usable, "the news")

    await assert_prints(own_chromium)


async def test_a_frozen_browser_is_killed_and_replaced(own_chromium, monkeypatch):
    await assert_prints(own_chromium)
    frozen = browser_process(own_chromium)
    frozen.suspend()

    with monkeypatch.context() as impatient:
        impatient.setattr("pressrun.engines.browser._PING_SECONDS", 0.1)
        with pytest.raises(Crashed, match="stopped answering"):
            await own_chromium.print(PLAIN, "test")

    await assert_prints(own_chromium)
    await until(lambda: not still_running([frozen]), "the frozen browser to end")


async def test_a_frozen_tab_is_replaced_and_the_page_is_not_blamed(own_chromium, monkeypatch):
    await assert_prints(own_chromium)
    frozen = renderers(own_chromium)
    for renderer in frozen:
        renderer.suspend()

    with monkeypatch.context() as impatient:
        impatient.setattr(own_chromium, "_print_timeout", 0.3)
        with pytest.raises(Crashed, match="PRESSRUN_PRINT_TIMEOUT"):
            await own_chromium.print(PLAIN, "test")

    await assert_prints(own_chromium)
    await until(lambda: len(still_running(frozen)) < len(frozen), "the frozen renderer to end")


@pytest.mark.parametrize("page", [ENDLESS_SCRIPT, LONG_PRINT], ids=["script", "print"])
async def test_a_cancel_ends_the_process_that_was_converting(own_chromium, page):
    await own_chromium.version()
    browser = browser_process(own_chromium)
    printing = asyncio.create_task(own_chromium.print(page, "test"))
    busy = await until(lambda: busy_renderers(own_chromium), "the conversion")

    printing.cancel()

    await until(lambda: not still_running(busy), "the renderer to end")
    assert printing.cancelled()
    await assert_prints(own_chromium)
    assert browser_process(own_chromium) == browser


async def test_a_browser_that_does_not_start_is_named_with_its_setting(tmp_path):
    program = tmp_path / "chromium"
    program.write_text("#!/bin/sh\necho 'libnss3.so is missing' >&2\nexit 127\n")
    program.chmod(0o755)
    engine = ChromiumEngine(lambda: program, tabs=1, print_timeout=1)

    with pytest.raises(Unavailable, match=r"\(PRESSRUN_CHROMIUM\) did not start: libnss3.so is missing"):
        await engine.version()
