"""Accepts exports, retries, and work ahead of an export."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from weakref import WeakValueDictionary

import msgspec
from msgspec.structs import replace

from pressrun import metrics
from pressrun.concurrency import write_in_thread
from pressrun.errors import Conflict, InvalidInput, ReportError, Unavailable
from pressrun.exports.delivering import check_deliver
from pressrun.exports.history import action_of, log_action
from pressrun.exports.migration.takeover import migrated, released_holder, start_digest
from pressrun.exports.options import check_options, check_text, expect_as_text, with_defaults
from pressrun.exports.registry import Registry, Report
from pressrun.exports.retries import check_copy_is_open, report_now, stage_reissue, stage_retry
from pressrun.exports.submission import NO_DATA, Submission, fingerprint, stage_submission
from pressrun.exports.uploads import Retry
from pressrun.options import Options
from pressrun.owners import working_for
from pressrun.pipeline.join.one_pdf import whole_document
from pressrun.pipeline.plan.attempt import plan_attempt
from pressrun.pipeline.printing.render import preview_section
from pressrun.pipeline.steps import StepRunner
from pressrun.reports.snapshot import Snapshot
from pressrun.store.exports import Attempt, ExportStore
from pressrun.store.formats import ChannelInfo, InputFile, Manifest, PlanSummary, Reissue, Request, Sent
from pressrun.store.idempotency import key_digest
from pressrun.store.inputs import Inputs, digest
from pressrun.store.staging import Staging
from pressrun.temporal.clusters import is_private
from pressrun.temporal.runs import Runs

# A caller waits this long for planning, and a worker takes it over after that. The answer is due at 10 s.
PLANNING_SECONDS = 8.5
# The inputs of `prepare` and `preview` are kept for one to two of these.
_DRAFT_SECONDS = 600
_NO_INPUTS = Sent(report="", data=InputFile("", None))


class Intake:
    """Stores a request, plans it if that is quick, and starts its workflow."""

    def __init__(
        self, steps: StepRunner, exports: ExportStore, runs: Runs, preflight: Callable[[], Awaitable[None]]
    ) -> None:
        """`preflight` raises if an accepted export could not even begin."""
        self._steps = steps
        self._settings = steps.settings
        self._exports = exports
        self._registry = Registry(exports.store, steps.settings)
        self._runs = runs
        self._preflight = preflight
        self._previews: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def accept(self, submission: Submission, key: str | None) -> Attempt:
        check_text("the idempotency key", key)
        request = self._request(submission)
        if key:
            scope = self._settings.queue_prefix, submission.tenant
            known = await asyncio.to_thread(fingerprint, submission)
            request = replace(request, fingerprint=known, key=start_digest(key, *scope))
            holder = await asyncio.to_thread(self._exports.idempotency.holder, request.key or "")
            if holder := holder or await asyncio.to_thread(released_holder, self._exports, key, *scope):
                return await self._repeat(holder, request)
        report = await asyncio.to_thread(self._report_of, submission)
        manifest = await self._for_report(str(uuid.uuid4()), 1, request, report.snapshot, submission.by)
        return await self._begin(manifest, partial(stage_submission, submission, report))

    async def retry(self, earlier: Attempt, retry: Retry, by: str | None) -> Attempt:
        """`earlier` has failed, was cancelled, or has failed items."""
        if earlier.manifest.damage:
            raise Conflict(f"{earlier.manifest.damage}, so the export cannot be retried: start a new one")
        check_options(Options(**retry.changes), self._settings)
        changes = retry.changes | (
            {"expect": expect_as_text(retry.changes["expect"])} if "expect" in retry.changes else {}
        )
        earlier = await migrated(self._steps, earlier)
        report = await asyncio.to_thread(report_now, self._exports, earlier.manifest, self._registry)
        request = replace(earlier.manifest.request, deliver=earlier.deliver, **changes)
        manifest = await self._for_report(
            earlier.manifest.id, earlier.manifest.attempt + 1, request, report.snapshot, by
        )
        return await self._begin(manifest, partial(stage_retry, self._exports, earlier, retry, report))

    async def reissue(
        self,
        earlier: Attempt,
        elements: dict[str, bytes],
        reason: str | None,
        key: str | None,
        by: str | None,
    ) -> Attempt:
        """`elements` has the new element of each item, by its key."""
        check_text("the idempotency key", key)
        check_text("reason", reason)
        content = digest(msgspec.msgpack.encode((sorted(elements.items()), reason)))
        asked, last = Reissue(list(elements), reason, key and key_digest(key), content), earlier.manifest
        if await asyncio.to_thread(self._was_reissued, last.id, asked):
            return earlier
        if not last.request.split:
            raise InvalidInput(
                "only an item of a split export can be reissued, as only that has a PDF of its own"
            )
        if earlier.record is None or not (earlier.record.state == "done" or last.summary.sent.reissued):
            state = earlier.record.state if earlier.record else "still running"
            raise Conflict(f"only an item of a done export can be reissued, and this one is {state}")
        earlier = await migrated(self._steps, earlier)
        await asyncio.to_thread(check_copy_is_open, last, self._registry)
        approval = await self._needs_approval(last.request)
        request = self._checked(
            replace(last.request, deliver=earlier.deliver, approval=approval), last.summary.channels
        )
        manifest = self._manifest(last.id, last.attempt + 1, request, last.summary.channels, by)
        try:
            return await self._begin(
                replace(manifest, reissue=asked), partial(stage_reissue, self._exports, earlier, elements)
            )
        except Conflict:
            if await asyncio.to_thread(self._was_reissued, last.id, asked):
                return await asyncio.to_thread(self._exports.current, last.id)
            raise

    async def check(self, submission: Submission) -> None:
        """Refuses what could not be accepted whatever its data."""
        report = await asyncio.to_thread(self._report_of, submission)
        await self._for_report("", 1, self._request(submission), report.snapshot, None)

    async def prepare(self, submission: Submission) -> int:
        draft = await self._draft(submission)
        await self._runs.prepare(draft)
        return draft.summary.charts

    async def preview(self, submission: Submission, section: int) -> str:
        draft = await self._draft(submission)
        if not 1 <= section <= draft.summary.sections:
            raise InvalidInput(f"section must be between 1 and {draft.summary.sections}")
        # Previews take turns, so that of identical calls only the first draws the section's charts.
        async with self._previews.setdefault(draft.id, asyncio.Lock()):
            context = self._steps.context(await write_in_thread(whole_document, self._steps.store, draft.key))
            with working_for(draft.key.owner):
                html = await self._steps.render(f"section {section}", preview_section, context, section - 1)
        await self._runs.prepare(draft)
        return html

    async def _for_report(
        self, export_id: str, number: int, request: Request, snapshot: Snapshot, by: str | None
    ) -> Manifest:
        """The attempt's manifest with what its report says of delivery, but with no inputs yet."""
        definition = await asyncio.to_thread(lambda: snapshot.definition)
        channels = {
            name: ChannelInfo(channel.type, getattr(channel, "otherwise", None))
            for name, channel in definition.channels.items()
        }
        approval = definition.approval or await self._needs_approval(request)
        return self._manifest(
            export_id, number, self._checked(replace(request, approval=approval), channels), channels, by
        )

    def _report_of(self, submission: Submission) -> Report:
        name = submission.folder or submission.name
        report = self._registry.resolve(name, submission.tenant, submission.options.report_version)
        if submission.has_only_params:
            definition = report.snapshot.definition
            if definition.repeated_lists or definition.table or definition.tables:
                raise InvalidInput(NO_DATA)
        return report

    async def _needs_approval(self, request: Request) -> bool:
        return request.approval or await asyncio.to_thread(
            self._registry.needs_approval, request.report, request.tenant
        )

    def _checked(self, request: Request, channels: dict[str, ChannelInfo]) -> Request:
        if request.deliver is not None:
            private = is_private(self._runs.temporal.cluster)
            check_deliver(request.deliver, channels, request, self._settings, is_private=private)
        return replace(request, held_retention=self._settings.max_retention)

    def _was_reissued(self, export_id: str, asked: Reissue) -> bool:
        """Whether this is a repeat of a request with the same idempotency key."""
        latest = self._exports.current(export_id).manifest.attempt if asked.key else 0
        for attempt in self._exports.attempts(export_id, latest):
            if (known := attempt.manifest.reissue) and known.key == asked.key:
                if known.fingerprint != asked.fingerprint:
                    raise Conflict("this idempotency key was used with another request")
                return True
        return False

    async def _begin(self, manifest: Manifest, stage: Callable[[Staging], Sent]) -> Attempt:
        """A request that is refused leaves nothing behind."""
        exports, deadline = self._exports, asyncio.get_running_loop().time() + PLANNING_SECONDS
        export_id, number, request = manifest.id, manifest.attempt, manifest.request

        def store_inputs() -> Sent:
            with Staging() as staging:
                sent = stage(staging)
                exports.announce(export_id, number)
                staging.save(Inputs(exports.store, export_id))
            return sent

        await self._preflight()
        try:
            manifest = _with_inputs(manifest, await write_in_thread(store_inputs))
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    manifest = await self._planned(manifest)
            if number > 1:
                await asyncio.to_thread(exports.current, export_id)  # It may have expired meanwhile.
        except BaseException:
            with suppress(Unavailable):
                await write_in_thread(exports.abandon, export_id, number)
            raise
        now = time.time()
        manifest = replace(
            manifest, accepted_at=now, request=replace(request, created_at=request.created_at or now)
        )
        await asyncio.to_thread(exports.begin, manifest)
        try:
            if (holder := await asyncio.to_thread(exports.admit, manifest)) != export_id:
                return await self._repeat(holder, request)
            await self._runs.launch(manifest)
        except Unavailable as error:
            raise Unavailable(
                f"{error}; export {export_id} is stored, and starts once that is fixed"
            ) from None
        metrics.count_accepted(manifest.key.owner)
        log_action(action_of(manifest), manifest, manifest.by)
        return Attempt(manifest, None)

    async def _planned(self, manifest: Manifest) -> Manifest:
        settings, request = self._settings, manifest.request
        # A tenant's streams may each take all the time that there is, so they wait for each other.
        is_stream = manifest.summary.sent.items or request.source
        turns = f"streams of {request.tenant} in {request.report}" if is_stream else manifest.id
        arguments = settings.store_location, manifest, settings.sources, settings.limits
        try:
            with working_for(manifest.key.owner):
                return replace(manifest, summary=await self._steps.accept(turns, plan_attempt, *arguments))
        except ReportError as error:
            raise InvalidInput.of(error.fault) from None

    async def _draft(self, submission: Submission) -> Manifest:
        """Plans work ahead of any export, under an id that identical calls share."""

        def store_inputs() -> Manifest:
            period = int(time.time() // _DRAFT_SECONDS)
            with Staging() as staging:
                sent = stage_submission(submission, self._report_of(submission), staging)
                name = digest(repr((submission.tenant, submission.name, submission.options, sent)).encode())
                draft = self._manifest(f"draft-{period}-{name[:32]}", 0, self._request(submission), {}, None)
                self._exports.remind((period + 2) * _DRAFT_SECONDS, draft.id)
                staging.save(Inputs(self._exports.store, draft.id))
            return _with_inputs(draft, sent)

        return await self._planned(await write_in_thread(store_inputs))

    def _request(self, submission: Submission) -> Request:
        return Request(
            report=submission.name,
            folder=str(submission.folder) if submission.folder else None,
            fingerprint="",
            created_at=0,
            tenant=submission.tenant,
            schedule=submission.schedule,
            started_by=submission.by,
            scheduled_by=list(submission.scheduled_by),
            **asdict(with_defaults(submission.options, self._settings)),
        )

    def _manifest(
        self, export_id: str, number: int, request: Request, channels: dict[str, ChannelInfo], by: str | None
    ) -> Manifest:
        return Manifest(
            id=export_id,
            attempt=number,
            request=request,
            summary=PlanSummary(sent=_NO_INPUTS, title=request.report, channels=channels),
            by=by,
            accepted_at=time.time(),
            cluster=self._runs.temporal.cluster,
        )

    async def _repeat(self, export_id: str, request: Request) -> Attempt:
        """The export that the request's idempotency key already has."""
        attempt = await asyncio.to_thread(self._exports.latest, export_id)
        if attempt is None:
            raise Conflict("the export with this idempotency key was deleted: use a new key")
        if attempt.manifest.damage:
            raise Conflict(f"{attempt.manifest.damage}: use a new idempotency key")
        if attempt.manifest.request.fingerprint != request.fingerprint:
            raise Conflict("this idempotency key was used with another request")
        # The first request may have died before these.
        await asyncio.to_thread(self._exports.index, attempt.manifest)
        if attempt.record is None:
            await self._runs.resolve(attempt.manifest)
        return attempt


def _with_inputs(manifest: Manifest, sent: Sent) -> Manifest:
    return replace(manifest, summary=replace(manifest.summary, sent=sent))
