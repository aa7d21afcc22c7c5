"""The local engine: one Chromium with a warm tab for each core."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

from pressrun.engines.base import Printout, too_slow
from pressrun.engines.browser import Browser
from pressrun.engines.tab import Tab
from pressrun.errors import Crashed
from pressrun.reports.page import Page

# A tab keeps the memory that its largest page needed, so it is replaced after any of these.
_BIG_HTML = 400_000
_MOST_BYTES_SERVED = 64 * 2**20
_MOST_PRINTS = 1000


class ChromiumEngine:
    name = "chromium"

    def __init__(
        self, find: Callable[[], Path], *, tabs: int, print_timeout: float, sandbox: bool | None = None
    ) -> None:
        self._find = find
        self._tabs = tabs
        self._print_timeout = print_timeout
        self._sandbox = sandbox
        self._browser: Browser | None = None
        self._launching = asyncio.Lock()
        self._free_tabs = asyncio.Semaphore(tabs)
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._idle: list[Tab] = []

    async def version(self) -> str:
        return (await self._live_browser()).version

    async def print(self, page: Page, export_id: str) -> Printout:
        # An export queues for no more tabs than there are, so a wide one cannot crowd out the others.
        turns = self._turns.setdefault(export_id, asyncio.Semaphore(self._tabs))
        async with turns, self._free_tabs:
            tab = await self._take_tab(page)
            was_warm = tab.prints > 0
            try:
                async with asyncio.timeout(self._print_timeout):
                    pdf = await (tab.print_fresh(page) if page.scripts else tab.print_warm(page))
            except BaseException as error:
                tab.close()
                if isinstance(error, TimeoutError):
                    slow = too_slow(page, self._print_timeout)
                    # A tab that has printed before may have hung through no fault of this page.
                    raise (Crashed(str(slow)) if was_warm else slow) from None
                raise
            worn = tab.prints >= _MOST_PRINTS or tab.bytes_served > _MOST_BYTES_SERVED
            if worn or page.scripts or len(page.html) > _BIG_HTML:
                tab.close()
            else:
                self._idle.append(tab)
            return Printout(pdf)

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()

    async def _take_tab(self, page: Page) -> Tab:
        browser = await self._live_browser()
        while self._idle and not page.scripts:
            tab = self._idle.pop()
            if tab.usable:
                return tab
            tab.close()
        return Tab(browser)

    async def _live_browser(self) -> Browser:
        async with self._launching:
            if self._browser is None or not self._browser.alive:
                self._browser = await Browser.launch(self._find(), self._sandbox)
            return self._browser
