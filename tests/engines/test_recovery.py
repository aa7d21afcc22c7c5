"""A local Chromium that dies, hangs or is told to stop."""

import asyncio
import errno
import os
import re
import signal
import sys
import tempfile

import psutil
import pytest

from pressrun.embedded.chromium import find_chromium
from pressrun.engines.chromium import ChromiumEngine
from pressrun.engines.tab import Tab
from pressrun.errors import Crashed, Unavailable
from pressrun.processes.tether import Tethered
from pressrun.reports.page import Page
from tests.support import pdfs
from tests.support.programs import command_of, matching, signal_each, still_running
from tests.support.waiting import PATIENCE, until

PLAIN = Page("<!DOCTYPE html><p>Still here")
ENDLESS_SCRIPT = Page("<!DOCTYPE html><script>while (true) {}</script>", scripts=True)
NEVER_READY = Page("<!DOCTYPE html><script>pressrunReady = false</script>", scripts=True)
LONG_PRINT = Page("<!DOCTYPE html><table>" + "<tr><td>1<td>2<td>3" * 100_000)


def browser_process(engine):
    started = psutil.Process(engine._browser._process._process.pid)
    # A distribution's launcher may be a script that stays as the browser's parent.
    return matching([started, *started.children()], lambda each: not each.exe().endswith("sh"))[0]


def renderers(engine):
    descendants = browser_process(engine).children(recursive=True)
    return [each for each in descendants if "--type=renderer" in command_of(each)]


def busy_renderers(engine):
    return matching(renderers(engine), lambda each: each.cpu_times().user > 0.7)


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

    signal_each(renderers(own_chromium), signal.SIGKILL)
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
    signal_each(frozen, signal.SIGSTOP)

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


async def test_a_stuck_print_does_not_hold_up_another_export(own_chromium):
    stuck = [asyncio.create_task(own_chromium.print(NEVER_READY, "stuck")) for _ in range(8)]
    stuck.append(asyncio.create_task(own_chromium.print(ENDLESS_SCRIPT, "endless")))

    await assert_prints(own_chromium)

    assert all(printing.cancel() for printing in stuck)
    await asyncio.wait(stuck)


async def test_a_crash_counts_only_against_the_page_that_crashes_alone(own_chromium, monkeypatch):
    printing, real_print = asyncio.Event(), Tab._print

    async def fatal_for_one_page(tab):
        if "Poison" in tab._page.html:
            await printing.wait()
            os.killpg(tab.browser._process._process.pid, 9)
        elif not printing.is_set():
            printing.set()
            await tab._evaluate("new Promise(() => {})")
        return await real_print(tab)

    monkeypatch.setattr(Tab, "_print", fatal_for_one_page)
    culprit = asyncio.create_task(own_chromium.print(Page("Poison"), "other"))

    await assert_prints(own_chromium)
    with pytest.raises(Crashed, match="crashed"):
        await culprit


async def test_a_browser_that_is_silent_but_working_is_left_alone(own_chromium, monkeypatch):
    looks = []
    monkeypatch.setattr("pressrun.engines.browser._PING_SECONDS", 0.1)
    monkeypatch.setattr("pressrun.engines.browser._BUSY_PATIENCE", 10_000)
    monkeypatch.setattr(Tethered, "cpu_seconds", lambda _: looks.append(None) or len(looks))
    await own_chromium.version()
    busy = browser_process(own_chromium)
    busy.suspend()
    printing = asyncio.create_task(assert_prints(own_chromium))

    await until(lambda: len(looks) > 12 or printing.done(), "three times the wait for an answer")
    busy.resume()

    await printing
    assert browser_process(own_chromium) == busy


async def test_a_cancel_at_any_step_of_a_launch_leaves_nothing(own_chromium, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for steps in range(1, 6):
        launching = asyncio.create_task(own_chromium.version())
        for _ in range(steps):
            await asyncio.sleep(0)

        if launching.cancel():
            with pytest.raises(asyncio.CancelledError):
                await launching
            await until(lambda: not list(tmp_path.iterdir()), "the browser and its folder to go")

    monkeypatch.undo()
    await assert_prints(own_chromium)


def engine_with_script(folder, script):
    program = folder / "chromium"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return ChromiumEngine(lambda: program, tabs=1, print_timeout=PATIENCE)


async def test_a_browser_that_does_not_start_is_named_with_its_setting(tmp_path):
    engine = engine_with_script(tmp_path, "echo 'libnss3.so is missing' >&2; exit 127")

    with pytest.raises(Unavailable, match=r"\(PRESSRUN_CHROMIUM\) did not start: libnss3.so is missing"):
        await engine.version()


async def test_the_sandboxs_failure_is_found_before_a_long_trace(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    engine = engine_with_script(
        tmp_path,
        f"""case "$*" in *--no-sandbox*) exec '{find_chromium()}' "$@";; esac
        echo 'FATAL: No usable sandbox!'; seq 1000; exit 1""",
    )

    await assert_prints(engine)
    await engine.close()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the socket is not below TMPDIR")
async def test_a_long_tmpdir_leaves_room_for_the_full_browsers_socket(tmp_path, monkeypatch):
    (long := tmp_path / ("t" * 140)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    bind = "import os, socket; socket.socket(socket.AF_UNIX).bind(os.environ['TMPDIR'] + '/' + 's' * 45)"
    engine = engine_with_script(
        tmp_path, f"""'{sys.executable}' -c "{bind}" && exec '{find_chromium()}' "$@" """
    )

    await assert_prints(engine)
    await engine.close()


async def test_an_unusable_tmpdir_is_named(own_chromium, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))

    with pytest.raises(
        Unavailable, match=re.escape(f"gone (TMPDIR), cannot be used: {os.strerror(errno.ENOENT)}")
    ):
        await own_chromium.version()


async def test_a_crash_on_a_full_tmpdir_is_not_the_pages_fault(own_chromium, monkeypatch):
    await own_chromium.version()
    monkeypatch.setattr("pressrun.processes.tether._LEAST_FREE_BYTES", 2**70)
    browser_process(own_chromium).kill()

    with pytest.raises(Unavailable, match=r"\(TMPDIR\), cannot be used: it is full"):
        await own_chromium.print(PLAIN, "test")
