"""Exports the sources again after every save, and puts the outcome in the view."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pressrun.client import Job, Press
from pressrun.errors import PressrunError
from pressrun.preview.faults import explain
from pressrun.preview.pictures import page_sizes
from pressrun.preview.sources import Sources
from pressrun.preview.view import LiveView, Proof


def pdf_of(folder: Path, export_id: str) -> Path:
    return folder / f"{export_id}.pdf"


class Refresher:
    def __init__(self, sources: Sources, view: LiveView, folder: Path, say: Callable[[str], None]) -> None:
        """`folder` holds the last good PDF."""
        self._sources = sources
        self._view = view
        self._folder = folder
        self._say = say
        self._saved = asyncio.Event()

    def note_save(self) -> None:
        self._saved.set()

    async def run(self, press: Press) -> None:
        """Runs until it is cancelled."""
        while True:
            self._saved.clear()
            self._view.update(state="exporting")
            try:
                await self._export(press)
            except PressrunError as error:
                await self._show_fault(str(error))
            await self._saved.wait()

    async def _export(self, press: Press) -> None:
        began, sources = time.monotonic(), self._sources
        # A save does not interrupt the start, which could leave an export running that nobody holds.
        job = await press.start(sources.report, sources.data, files=sources.files)
        if await self._ends_before_a_save(job):
            try:
                await self._show_pages(job, began)
            except PressrunError as error:
                await self._show_fault(str(error))
        # This also cancels one that is still running.
        await job.delete()

    async def _ends_before_a_save(self, job: Job) -> bool:
        async def end() -> None:
            with suppress(PressrunError):
                await job.wait()

        waits = [asyncio.create_task(end()), asyncio.create_task(self._saved.wait())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        return not self._saved.is_set()

    async def _show_pages(self, job: Job, began: float) -> None:
        pdf = await job.download(pdf_of(self._folder, job.id))
        status, sizes = await job.status(), await asyncio.to_thread(page_sizes, pdf)
        earlier = self._view.current.proof
        proof = Proof(job.id, status.title, status.filename or pdf.name, sizes, status.warnings)
        self._view.update(state="done", proof=proof, fault=None)
        if earlier:
            pdf_of(self._folder, earlier.id).unlink(missing_ok=True)
        self._say(f"{len(sizes):,} page{'' if len(sizes) == 1 else 's'} in {time.monotonic() - began:.1f} s")
        for warning in status.warnings:
            self._say(f"warning: {warning}")

    async def _show_fault(self, message: str) -> None:
        fault = await asyncio.to_thread(explain, message, self._sources)
        # With another save already here, the fault may be that of a half-written file.
        if not self._saved.is_set():
            self._view.update(state="failed", fault=fault)
            self._say(f"error: {message}")
