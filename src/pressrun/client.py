"""Start, follow and fetch exports from Python. The HTTP routes and the command line call this too."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any, get_args

from pressrun.concurrency import write_in_thread
from pressrun.errors import InvalidInput, NotFound
from pressrun.exports.job import File, Job
from pressrun.exports.options import check_count, check_options, check_text
from pressrun.exports.services import Services
from pressrun.exports.submission import Data, Files, Stream, Tables, read_submission, spool_items
from pressrun.models import (
    Done,
    Event,
    Failed,
    Item,
    Merging,
    Preparing,
    Queued,
    Rendering,
    ReportInfo,
    State,
    Status,
    StatusPage,
)
from pressrun.options import Options
from pressrun.pipeline.plan import ItemsFile, Submission
from pressrun.reports.catalog import SAMPLES, describe_reports, find_report
from pressrun.reports.data import DataFile
from pressrun.samples.combined import combined_data
from pressrun.settings import Settings, load_settings
from pressrun.store.staging import Staging

__all__ = [
    "DataFile",
    "Done",
    "Event",
    "Failed",
    "File",
    "Item",
    "ItemsFile",
    "Job",
    "Merging",
    "Options",
    "Preparing",
    "Press",
    "Queued",
    "Rendering",
    "Status",
    "connect",
]

_LONGEST_PAGE = 200


@asynccontextmanager
async def connect(settings: Settings | None = None, *, private: bool = False) -> AsyncIterator["Press"]:
    """Use the Temporal at TEMPORAL_ADDRESS, or else a running `pressrun serve`, or else embed everything.

    With `private`, a running `pressrun serve` is not used. Embedded exports end with the connection.
    """
    # The worker and its PDF libraries are slow to import, and most callers never need them.
    from pressrun.runtime import open_services

    async with open_services(settings or load_settings(), "private" if private else "join") as services:
        press = Press(services)
        try:
            yield press
        finally:
            await press.close()


class Press:
    """A connection to a deployment, which starts exports and finds them again."""

    def __init__(self, services: Services) -> None:
        self.services = services
        self.settings = services.settings
        self._tied: set[Job] = set()

    async def start(
        self,
        report: str | Path,
        data: Data | None = None,
        *,
        items: Stream | None = None,
        tables: Tables | None = None,
        files: Files | None = None,
        idempotency_key: str | None = None,
        **options: Any,
    ) -> Job:
        """Check the request, store it and return.

        `report` is a name or a folder's Path, `items` is the repeated list as a file of JSON Lines or an
        iterable, `tables` has a file or rows for each [tables.NAME], and `options` are the
        fields of `Options`.
        """
        chosen = Options(**options)
        check_options(chosen, self.settings)
        with closing(Staging()) as staging:
            stream = None
            if items is not None:
                stream = await write_in_thread(spool_items, items, staging, self.settings.max_stream_size)
            submission = await self._submission(report, data, files, chosen, tables, stream)
            return await self._accept(submission, idempotency_key, by_name=isinstance(report, str))

    async def start_combined(self, accounts: int | None = None, concurrency: int | None = None) -> Job:
        """The sample combined report, always printed afresh. By default 12 accounts, 4 at a time."""
        settings = self.settings
        accounts = min(12, settings.combined_max_sections) if accounts is None else accounts
        concurrency = min(4, settings.combined_max_concurrency) if concurrency is None else concurrency
        check_count("accounts", accounts, settings.combined_max_sections)
        check_count("concurrency", concurrency, settings.combined_max_concurrency)
        options = Options(
            concurrency=concurrency,
            timeout=settings.combined_timeout,
            retention=settings.combined_retention,
            reuse=False,
        )
        data = await asyncio.to_thread(combined_data, accounts)
        submission = await self._submission(SAMPLES / "combined", data, None, options)
        return await self._accept(submission, None, by_name=False)

    def get(self, export_id: str) -> Job:
        """An unknown id raises `NotFound` when the job is used."""
        return Job(str(export_id), self.services, self._tied)

    async def latest(self, reference: str) -> Status:
        """The last-started export with that reference that is done."""
        check_text("reference", reference)
        attempt = await asyncio.to_thread(self.services.ledger.latest_done, reference)
        if attempt is None:
            raise NotFound(f"no finished export has the reference {reference!r}")
        return self.services.tracker.status_from(attempt)

    async def reports(self) -> list[ReportInfo]:
        return await asyncio.to_thread(describe_reports, self.settings.reports)

    async def list(
        self, *, state: State | None = None, limit: int = 50, cursor: str | None = None
    ) -> StatusPage:
        """Newest first."""
        check_count("limit", limit, _LONGEST_PAGE)
        if state is not None and state not in get_args(State):
            raise InvalidInput(f"state must be one of {', '.join(get_args(State))}")
        return await self.services.tracker.page(state, limit, cursor)

    async def prepare(
        self,
        report: str | Path,
        data: Data | None = None,
        *,
        tables: Tables | None = None,
        files: Files | None = None,
        params: dict[str, Any] | None = None,
    ) -> int:
        """Start drawing the charts ahead of any export. Returns how many there are."""
        submission = await self._submission(report, data, files, Options(params=params), tables)
        return await self.services.intake.prepare(submission)

    async def preview(
        self,
        report: str | Path,
        data: Data | None = None,
        section: int = 1,
        *,
        tables: Tables | None = None,
        files: Files | None = None,
        params: dict[str, Any] | None = None,
    ) -> str:
        """Self-contained HTML of the export's section with that number, from 1."""
        submission = await self._submission(report, data, files, Options(params=params), tables)
        return await self.services.intake.preview(submission, section)

    async def close(self) -> None:
        # A loop that was left early closes its generator only later, which may be too late.
        for job in tuple(self._tied):
            await job.cancel_if_tied()

    async def _submission(
        self,
        report: str | Path,
        data: Data | None,
        files: Files | None,
        options: Options,
        tables: Tables | None = None,
        items: ItemsFile | None = None,
    ) -> Submission:
        def read() -> Submission:
            folder = find_report(report, self.settings.reports)
            name = report if isinstance(report, str) else folder.name
            return read_submission(name, folder, data, files, options, self.settings, items, tables)

        return await asyncio.to_thread(read)

    async def _accept(self, submission: Submission, key: str | None, *, by_name: bool) -> Job:
        attempt = await self.services.intake.accept(submission, key, by_name=by_name)
        # A repeated request may find its export well under way.
        first = None if key else self.services.tracker.status_from(attempt)
        return Job(attempt.manifest.id, self.services, self._tied, first)
