"""What Pressrun is compared with. None of these pays for templates, a store or durability."""

import asyncio
import base64
import subprocess
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.workload import as_flat_files
from pressrun.concurrency import map_bounded
from pressrun.engines.browser import Browser
from pressrun.engines.chromium import ChromiumEngine
from pressrun.reports.page import Page

AT_ONCE = 4
_HEADER = '<div style="font-size:8px;margin:0 15mm">Statement</div>'
_FOOTER = '<div style="font-size:8px;margin:0 15mm">Page <span class="pageNumber"></span> of <span class="totalPages"></span></div>'  # noqa: E501


class UsualPipeline:
    """Each section converted on its own with header and footer templates, four at once, then qpdf."""

    async def convert(self, folder: Path) -> bytes:
        raise NotImplementedError

    async def seconds(self, pages: list[Page]) -> float:
        async def to_file(folder: Path) -> Path:
            (folder / "out.pdf").write_bytes(await self.convert(folder))
            return folder / "out.pdf"

        with tempfile.TemporaryDirectory() as scratch:
            folders = [_write(Path(scratch, str(number)), page) for number, page in enumerate(pages)]
            began = time.perf_counter()
            pdfs = await map_bounded(to_file, folders, AT_ONCE)
            if len(pdfs) > 1:
                merge_with_qpdf(pdfs, Path(scratch, "merged.pdf"))
            return time.perf_counter() - began


class NewTabs(UsualPipeline):
    def __init__(self, browser: Browser) -> None:
        self._browser = browser

    async def convert(self, folder: Path) -> bytes:
        call, loaded = self._browser.call, asyncio.Event()
        target = (await call("Target.createTarget", url="about:blank"))["targetId"]
        session = (await call("Target.attachToTarget", targetId=target, flatten=True))["sessionId"]
        await call("Page.enable", session)
        self._browser.listeners[session] = lambda name, _: name == "Page.loadEventFired" and loaded.set()
        await call("Page.navigate", session, url=(folder / "index.html").as_uri())
        await loaded.wait()
        printed = await call(
            "Page.printToPDF",
            session,
            preferCSSPageSize=True,
            printBackground=True,
            generateTaggedPDF=False,
            displayHeaderFooter=True,
            headerTemplate=_HEADER,
            footerTemplate=_FOOTER,
        )
        await call("Target.closeTarget", targetId=target)
        del self._browser.listeners[session]
        return base64.b64decode(printed["data"])


class Gotenberg(UsualPipeline):
    def __init__(self, http: httpx.AsyncClient) -> None:
        self._http = http

    async def convert(self, folder: Path) -> bytes:
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        files |= {"header.html": _HEADER.encode(), "footer.html": _FOOTER.encode()}
        response = await self._http.post(
            "/forms/chromium/convert/html",
            data={"preferCssPageSize": "true", "printBackground": "true"},
            files=[("files", each) for each in files.items()],
        )
        return response.raise_for_status().content


class BarePrints:
    """The floor: Pressrun's engine and nothing else."""

    def __init__(self, engine: ChromiumEngine) -> None:
        self._engine = engine

    async def pdfs(self, pages: list[Page]) -> list[bytes]:
        printouts = await map_bounded(lambda page: self._engine.print(page, "floor"), pages, AT_ONCE)
        return [printout.pdf for printout in printouts]

    async def seconds(self, pages: list[Page]) -> float:
        began = time.perf_counter()
        await self.pdfs(pages)
        return time.perf_counter() - began


def merge_with_qpdf(pdfs: list[Path], target: Path) -> None:
    subprocess.run(["qpdf", "--warning-exit-0", "--empty", "--pages", *pdfs, "--", target], check=True)


def _write(folder: Path, page: Page) -> Path:
    folder.mkdir()
    for name, content in as_flat_files(page).items():
        (folder / name).write_bytes(content)
    return folder
