"""The remote engine: a Gotenberg 8 server."""

import asyncio
import re
import time
from urllib.parse import unquote

import httpx

from pressrun.engines.base import (
    MARGIN,
    PAPER_HEIGHT,
    PAPER_WIDTH,
    WATCH_SCRIPTS_JS,
    Printout,
    settling,
    too_slow,
)
from pressrun.errors import Crashed, ReportError, Unavailable
from pressrun.reports.page import Page

# Gotenberg polls this expression, and only newer versions await a promise. A console exception is the
# one way for the page to get a message back to us.
_WAIT = """(() => {{
  window.pressrunSettling ??= {settling}.catch(String).then((problem) => {{
    if (problem) setTimeout(() => {{ throw new Error(`pressrun<${{encodeURIComponent(problem)}}>`); }});
    setTimeout(() => (window.pressrunSettled = true));
  }});
  return window.pressrunSettled === true;
}})()"""
_FORM = {
    "paperWidth": str(PAPER_WIDTH),
    "paperHeight": str(PAPER_HEIGHT),
    **{f"margin{side}": str(MARGIN) for side in ("Top", "Right", "Bottom", "Left")},
    "preferCssPageSize": "true",
    "printBackground": "true",
    "emulatedMediaType": "print",
    "failOnResourceLoadingFailed": "true",
    "failOnConsoleExceptions": "true",
}
_VERSION_SECONDS = 60


class GotenbergEngine:
    name = "gotenberg"

    def __init__(self, url: str, *, print_timeout: float) -> None:
        address = httpx.URL(url)
        without_password = address.copy_with(userinfo=b"")
        self._label = f"Gotenberg at {without_password} (PRESSRUN_GOTENBERG_URL)"
        self._print_timeout = print_timeout
        self._http = httpx.AsyncClient(
            base_url=without_password,
            auth=(address.username, address.password) if address.userinfo else None,
            timeout=httpx.Timeout(None, connect=3),
            limits=httpx.Limits(max_connections=None),
        )
        self._version = ""
        self._version_expires = 0.0

    async def version(self) -> str:
        if time.monotonic() > self._version_expires:
            # Not /health, which is down during Gotenberg's routine browser restarts.
            response = await self._send(self._http.build_request("GET", "version", timeout=5))
            if response.status_code != 200:
                raise Unavailable(self._refusal(response))
            self._version = f"Gotenberg/{response.text[:50]}"
            self._version_expires = time.monotonic() + _VERSION_SECONDS
        return self._version

    async def print(self, page: Page, export_id: str) -> Printout:
        # One file, because Gotenberg flattens file names and takes only so many.
        head = f"<script>{WATCH_SCRIPTS_JS}</script>" if page.scripts else ""
        html = await asyncio.to_thread(page.self_contained, head)
        request = self._http.build_request(
            "POST",
            "forms/chromium/convert/html",
            data={
                **_FORM,
                "waitForExpression": _WAIT.format(settling=settling(page)),
                "generateTaggedPdf": str(page.tagged).lower(),
            },
            files={"files": ("index.html", html.encode(), "text/html")},
            headers={"Gotenberg-Trace": export_id},
        )
        try:
            async with asyncio.timeout(self._print_timeout):
                response = await self._send(request)
        except TimeoutError:
            raise too_slow(page, self._print_timeout) from None
        if response.status_code != 200:
            raise self._error(response)
        return Printout(response.content)

    async def close(self) -> None:
        await self._http.aclose()

    async def _send(self, request: httpx.Request) -> httpx.Response:
        try:
            return await self._http.send(request)
        except httpx.TransportError as error:
            raise Unavailable(f"{self._label} cannot be reached: {error or type(error).__name__}") from None

    def _error(self, response: httpx.Response) -> Exception:
        status, message = response.status_code, self._refusal(response)
        if problem := re.search(r"pressrun<([^>\s]*)>", response.text):
            return ReportError(unquote(problem[1]))
        # Its 503 may be the page's own doing: it is also the answer when a conversion runs out of time.
        if status in (500, 503) or (status == 400 and "failed to print" in response.text):
            return Crashed(message)
        return Unavailable(message) if status == 429 or status >= 500 else ReportError(message)

    def _refusal(self, response: httpx.Response) -> str:
        return f"{self._label} answered {response.status_code}: {' '.join(response.text[:300].split())}"
