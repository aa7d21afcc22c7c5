"""A preview's life, from its temporary folder to the signal that stops it."""

import asyncio
import signal
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pressrun.api.server import address_of, listen, serve_http
from pressrun.client import connect
from pressrun.preview.app import create_app
from pressrun.preview.isolation import forget_configured_temporal, isolated_settings
from pressrun.preview.refreshing import Refresher
from pressrun.preview.sources import Sources
from pressrun.preview.view import LiveView
from pressrun.preview.watching import watch
from pressrun.settings import Settings


async def run_preview(sources: Sources, port: int, *, open_browser: bool, say: Callable[[str], None]) -> None:
    forget_configured_temporal()
    with (
        listen("127.0.0.1", port) as listener,
        tempfile.TemporaryDirectory(prefix="pressrun-preview-") as name,
    ):
        folder, address = Path(name), address_of(listener)
        settings, view = isolated_settings(folder), LiveView(sources.report.name)
        app = create_app(view, folder, settings)

        async def work() -> None:
            say(f"The preview is at {address}. Ctrl-C stops it.")
            if open_browser:
                # Some browsers keep their caller waiting until they are closed.
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            try:
                await _refresh_on_saves(sources, Refresher(sources, view, folder, say), settings)
            finally:
                _stop_serving()

        _outlive_signals()
        # Beside the server, so that the page is there while Temporal and the browser start.
        working = asyncio.create_task(work())
        try:
            await serve_http(app, listener)
        finally:
            working.cancel()
            with suppress(asyncio.CancelledError):
                await working


async def _refresh_on_saves(sources: Sources, refresher: Refresher, settings: Settings) -> None:
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(watch(sources, refresher.note_save))
            async with connect(settings, private=True) as press:
                await refresher.run(press)
    except ExceptionGroup as errors:
        first: Exception = errors
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from None


def _stop_serving() -> None:
    signal.raise_signal(signal.SIGTERM)


def _outlive_signals() -> None:
    """The server passes its signal on when it has stopped, and the folder must still be removed."""
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, lambda: None)
    # A closed terminal stops it too, except under nohup.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        loop.add_signal_handler(signal.SIGHUP, _stop_serving)
