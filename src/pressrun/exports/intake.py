"""Accepts exports, retries, and work ahead of an export."""

import asyncio
import logging
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from weakref import WeakValueDictionary

from pressrun import metrics
from pressrun.batches import AttemptKey
from pressrun.errors import Conflict, InvalidInput, ReportError, Unavailable
from pressrun.exports.options import check_text, with_defaults
from pressrun.exports.submission import fingerprint
from pressrun.pipeline.plan import Submission, plan_draft, plan_export, plan_retry
from pressrun.pipeline.render import preview_section
from pressrun.pipeline.steps import StepRunner
from pressrun.reports.catalog import find_report
from pressrun.reports.definition import FILE
from pressrun.settings import Settings
from pressrun.store.expiry import Eraser
from pressrun.store.formats import ITEMS_VERSION, VERSION, Manifest, PlanSummary, Request
from pressrun.store.ledger import Attempt, Ledger
from pressrun.temporal.runs import Runs

log = logging.getLogger(__name__)

# Never change it: the ids of idempotent exports derive from it.
_KEY_NAMESPACE = uuid.UUID("6f0f5d0e-6c0b-4f6e-9d55-0c3b7a1e52a4")


class Intake:
    """Checks and plans a request, stores it, and starts its workflow."""

    def __init__(
        self, steps: StepRunner, ledger: Ledger, runs: Runs, preflight: Callable[[], Awaitable[None]]
    ) -> None:
        """`preflight` raises if an accepted export could not even begin."""
        self._steps = steps
        self._settings = steps.settings
        self._ledger = ledger
        self._runs = runs
        self._preflight = preflight
        self._previews: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def accept(self, submission: Submission, key: str | None, *, by_name: bool) -> Attempt:
        check_text("the idempotency key", key)
        export_id = (
            await asyncio.to_thread(self._id_for, key, submission.tenant) if key else str(uuid.uuid4())
        )
        mark = await asyncio.to_thread(fingerprint, submission) if key else ""
        if key and (earlier := await self._repeat(export_id, mark)):
            return earlier
        await self._preflight()
        if key:
            await asyncio.to_thread(Eraser(self._ledger).make_way, export_id)
        settings = self._settings
        arguments = settings.store_location, export_id, submission, settings.limits
        accept = (
            self._steps.accept_stream if submission.items or submission.options.source else self._steps.accept
        )
        summary = await self._plan(accept(plan_export, *arguments))
        request = Request(
            report=submission.name,
            folder=None if by_name else str(submission.folder),
            data_name=submission.data.name,
            items_name=submission.items.name if submission.items else None,
            fingerprint=mark,
            created_at=time.time(),
            tenant=submission.tenant,
            schedule=submission.schedule,
            **asdict(with_defaults(submission.options, settings)),
        )
        attempt = await self._begin(export_id, 1, request, summary) or await self._repeat(export_id, mark)
        if attempt is None:
            raise Conflict("an export with this idempotency key has just expired: send the request again")
        return attempt

    async def retry(self, earlier: Manifest, corrected: Mapping[int, bytes]) -> Attempt:
        """`earlier` has failed, was cancelled, or has failed items. `corrected` has new elements as JSON."""
        if earlier.damage:
            raise Conflict(f"{earlier.damage}, so the export cannot be retried: start a new one")
        await self._preflight()
        request, settings = earlier.request, self._settings
        folder: Path | None
        if request.folder is None:
            folder = await asyncio.to_thread(find_report, request.report, settings.reports)
        else:
            # Another machine may not have the folder, and then the earlier attempt's copy serves.
            folder = Path(request.folder) if Path(request.folder, FILE).is_file() else None
        arguments = settings.store_location, earlier, folder, corrected, settings.limits
        accept = self._steps.accept_stream if earlier.summary.stream or request.source else self._steps.accept
        summary = await self._plan(accept(plan_retry, *arguments))
        await asyncio.to_thread(self._ledger.current, earlier.id)  # It may have expired meanwhile.
        attempt = await self._begin(earlier.id, earlier.attempt + 1, request, summary)
        if attempt is None:
            raise Conflict("the export is already being retried")
        return attempt

    async def prepare(self, submission: Submission) -> int:
        draft, summary = await self._draft(submission)
        if summary.charts:
            await self._runs.prepare(draft, summary)
        return summary.charts

    async def preview(self, submission: Submission, section: int) -> str:
        draft, summary = await self._draft(submission)
        if not 1 <= section <= summary.sections:
            raise InvalidInput(f"section must be between 1 and {summary.sections}")
        # One at a time, so that of identical calls only the first draws the section's charts.
        async with self._previews.setdefault(draft.export_id, asyncio.Lock()):
            context = self._steps.context(draft)
            html = await self._steps.render(f"section {section}", preview_section, context, section - 1)
        if summary.charts:
            await self._runs.prepare(draft, summary)
        return html

    async def _draft(self, submission: Submission) -> tuple[AttemptKey, PlanSummary]:
        arguments = self._settings.store_location, submission, self._settings.limits
        draft_id, summary = await self._steps.accept(plan_draft, *arguments)
        return AttemptKey(draft_id, 0, summary.plan, reuse=True, tenant=submission.tenant), summary

    async def _plan(self, planning: Awaitable[PlanSummary]) -> PlanSummary:
        try:
            return await planning
        except ReportError as error:
            raise InvalidInput(str(error)) from None

    async def _begin(
        self, export_id: str, number: int, request: Request, summary: PlanSummary
    ) -> Attempt | None:
        manifest = Manifest(
            version=ITEMS_VERSION if summary.items or request.deliver or request.tenant else VERSION,
            id=export_id,
            attempt=number,
            request=request,
            summary=summary,
            accepted_at=time.time(),
            cluster=self._runs.temporal.cluster,
            checksummed=True,
        )
        if not await asyncio.to_thread(self._ledger.begin, manifest):
            return None
        try:
            await asyncio.to_thread(self._ledger.index, manifest)
            await self._runs.launch(manifest)
        except Unavailable as error:
            raise Unavailable(
                f"{error}; export {export_id} is stored, and starts once that is mended"
            ) from None
        metrics.EXPORTS_ACCEPTED.inc()
        log.info(
            "export accepted", extra={"export_id": export_id, "report": request.report, "attempt": number}
        )
        return Attempt(manifest, None)

    def _id_for(self, key: str, tenant: str | None) -> str:
        """Workflow ids are shared by a whole namespace, so each queue prefix and tenant derives its own."""
        plain, prefix = str(uuid.uuid5(_KEY_NAMESPACE, key)), self._settings.queue_prefix
        if tenant:
            return str(uuid.uuid5(uuid.uuid5(_KEY_NAMESPACE, f"tenant {tenant} of {prefix}"), key))
        if prefix == Settings.model_fields["queue_prefix"].default:
            return plain
        # The first release gave the plain id under any prefix.
        earlier = self._ledger.latest(plain)
        if (earlier and not earlier.expired) or self._ledger.tombstone(plain):
            return plain
        return str(uuid.uuid5(uuid.uuid5(_KEY_NAMESPACE, f"queue prefix {prefix}"), key))

    async def _repeat(self, export_id: str, mark: str) -> Attempt | None:
        """The export that this idempotency key already has."""
        attempt = await asyncio.to_thread(self._ledger.latest, export_id)
        if attempt is None:
            if await asyncio.to_thread(self._ledger.tombstone, export_id):
                raise Conflict("the export with this idempotency key was deleted: use a new key")
            return None
        if attempt.expired:
            await self._runs.end_tidying(attempt.manifest)
            return None
        if attempt.manifest.damage:
            raise Conflict(f"{attempt.manifest.damage}: use a new idempotency key")
        if attempt.manifest.request.fingerprint != mark:
            raise Conflict("this idempotency key was used with another request")
        # The first request may have died before these.
        await asyncio.to_thread(self._ledger.index, attempt.manifest)
        if attempt.record is None:
            await self._runs.resolve(attempt.manifest)
        return attempt
