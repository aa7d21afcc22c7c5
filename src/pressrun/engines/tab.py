"""One Chromium tab, in a browser context of its own. It gets every file from us and none from elsewhere."""

import asyncio
import base64
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

from pressrun.engines.base import MARGIN, PAPER_HEIGHT, PAPER_WIDTH, WATCH_SCRIPTS_JS, invocation, settling
from pressrun.engines.browser import Browser, Message
from pressrun.engines.hiding import hiding_style
from pressrun.errors import Crashed, ReportError
from pressrun.reports.page import Asset, Page

_ORIGIN = "https://report.pressrun.invalid"
_WARM_LOAD_JS = files(__package__).joinpath("warm_load.js").read_text()
_WARM_POLICY = "script-src 'none'; frame-src 'none'; object-src 'none'"
_SCRIPT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-src 'none'; object-src 'none'; "
    "sandbox allow-scripts allow-same-origin"
)
_MOST_PRINTS_OF_ONE_PAGE = 3
_LEFT_THE_PAGE = "a script may not leave the page"


class Tab:
    """Use it no further once a print has failed or been cancelled."""

    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self.prints = 0
        self.bytes_served = 0
        self._context: str | None = None
        self._session = ""
        self._window_query = ""
        self._page = Page("")
        self._document: tuple[str, str] | None = None
        self._requests = 0
        self._failure: Exception | None = None

    @property
    def usable(self) -> bool:
        return self.browser.alive and self._failure is None

    async def warm_up(self) -> None:
        await self._open()
        await self._navigate("<!DOCTYPE html>", _WARM_POLICY)
        self._window_query = await self._evaluate("`(width: ${innerWidth}px) and (height: ${innerHeight}px)`")

    async def print_warm(self, page: Page) -> bytes:
        """Replace the tab's document and print it. The page's scripts do not run."""
        if not self._session:
            await self.warm_up()
        self._page = page
        images = [url for url, asset in page.assets.items() if asset.media_type.startswith("image/")]
        load = invocation(_WARM_LOAD_JS, page.html_with(hiding_style(page, self._window_query)), images)
        return await self._settle_and_print(f"{load}.then(() => {settling(page)})")

    async def print_fresh(self, page: Page) -> bytes:
        """Open the page as a browser would, scripts and all, and print it. Only for a new tab."""
        await self._open()
        self._page = page
        await self._call("Emulation.setEmulatedMedia", media="print")
        try:
            await self._navigate(page.html_with(f"<script>{WATCH_SCRIPTS_JS}</script>"), _SCRIPT_POLICY)
            return await self._settle_and_print(settling(page))
        except Crashed as error:
            if self.usable and "navigated" in str(error):
                raise ReportError(_LEFT_THE_PAGE) from None
            raise

    def close(self) -> None:
        """Nothing less stops a print or an endless script."""
        self.browser.listeners.pop(self._session, None)
        if self._context:
            self.browser.send("Target.disposeBrowserContext", browserContextId=self._context)

    async def _open(self) -> None:
        creating = asyncio.create_task(self._create_context())
        try:
            await asyncio.shield(creating)
        except asyncio.CancelledError:
            creating.add_done_callback(self._close_once_created)
            raise
        call = self.browser.call
        target = await call("Target.createTarget", url="about:blank", browserContextId=self._context)
        attached = await call("Target.attachToTarget", targetId=target["targetId"], flatten=True)
        self._session = attached["sessionId"]
        self.browser.listeners[self._session] = self._on_event
        await self._call("Inspector.enable")
        await self._call("Fetch.enable")

    def _close_once_created(self, creating: asyncio.Task[None]) -> None:
        if not creating.cancelled() and not creating.exception():
            self.close()

    async def _create_context(self) -> None:
        self._context = (await self.browser.call("Target.createBrowserContext"))["browserContextId"]

    async def _navigate(self, html: str, policy: str) -> None:
        self._document = html, policy
        await self._call("Page.navigate", url=f"{_ORIGIN}/")
        await self._evaluate(
            "new Promise(resume => document.readyState === 'complete' "
            "? resume() : addEventListener('load', () => setTimeout(resume)))"
        )

    async def _settle_and_print(self, preparation: str) -> bytes:
        if problem := await self._evaluate(preparation):
            raise ReportError(problem)
        for _ in range(_MOST_PRINTS_OF_ONE_PAGE):
            requests = self._requests
            printed = await self._call(
                "Page.printToPDF",
                paperWidth=PAPER_WIDTH,
                paperHeight=PAPER_HEIGHT,
                **{f"margin{side}": MARGIN for side in ("Top", "Right", "Bottom", "Left")},
                preferCSSPageSize=True,
                printBackground=True,
                generateTaggedPDF=self._page.tagged,
            )
            self.prints += 1
            # What the print itself asked for may have come too late for it.
            if requests == self._requests:
                break
            await self._evaluate(settling(self._page))
        return base64.b64decode(printed["data"])

    async def _evaluate(self, expression: str) -> Any:
        answer = await self._call("Runtime.evaluate", expression=expression, awaitPromise=True)
        if "exceptionDetails" in answer:
            cause = answer["result"].get("description", "").partition("\n")[0]
            raise ReportError(f"the page could not be made ready to print: {cause}")
        return answer["result"].get("value")

    async def _call(self, method: str, **params: Any) -> Message:
        if self._failure is None:
            answer = await self.browser.call(method, self._session, **params)
        if self._failure:
            raise self._failure
        return answer

    def _on_event(self, name: str, event: Message) -> None:
        if name == "Fetch.requestPaused" and event["resourceType"] == "Document" and not self._document:
            # Left unanswered: even one of the report's own files would load without our policy.
            self._fail(ReportError(_LEFT_THE_PAGE))
        elif name == "Fetch.requestPaused":
            self._answer(event["requestId"], event["request"]["url"])
        elif name in ("Inspector.targetCrashed", "Inspector.detached"):
            self._fail(Crashed("Chromium's tab crashed, perhaps for lack of memory"))

    def _fail(self, error: Exception) -> None:
        self._failure = self._failure or error
        self.browser.fail_calls(self._failure, self._session)

    def _answer(self, request: str, url: str) -> None:
        path = url.removeprefix(_ORIGIN) if url.startswith(f"{_ORIGIN}/") else url
        name = unquote(path.partition("?")[0].removeprefix("/"))
        self._requests += 1
        if self._document:
            (html, policy), self._document = self._document, None
            page = Asset(html.encode(), "text/html;charset=utf-8")
            self._fulfil(request, page, {"Content-Security-Policy": policy})
        elif asset := self._page.assets.get(path):
            self._fulfil(request, asset, {"Cache-Control": "max-age=31536000, immutable"})
        elif asset := self._page.script_files.get(name):
            self._fulfil(request, asset, {})
        else:
            self.browser.send("Fetch.failRequest", self._session, requestId=request, errorReason="Aborted")
            if path == url:
                self._fail(ReportError(f"{url[:200]} cannot be loaded: a report does not reach the network"))
            elif name != "favicon.ico":
                self._fail(ReportError(f"missing asset: {name[:200]}"))

    def _fulfil(self, request: str, asset: Asset, headers: dict[str, str]) -> None:
        self.bytes_served += len(asset.content)
        headers = {"Content-Type": asset.media_type, **headers}
        self.browser.send(
            "Fetch.fulfillRequest",
            self._session,
            requestId=request,
            responseCode=200,
            responseHeaders=[{"name": name, "value": value} for name, value in headers.items()],
            body=base64.b64encode(asset.content).decode(),
        )
