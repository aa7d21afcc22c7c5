"""Releases a done export, and sends some of its items again. Each such request is one dispatch."""

import asyncio
import time
from dataclasses import replace
from typing import Literal

from pressrun.errors import Conflict, InvalidInput
from pressrun.exports.delivering import check_approver, check_deliver
from pressrun.exports.history import log_action
from pressrun.exports.items import ItemReader
from pressrun.exports.options import check_text
from pressrun.exports.registry import Registry
from pressrun.pipeline.review import load_review
from pressrun.settings import Settings
from pressrun.store.exports import Attempt, ExportStore
from pressrun.store.formats import Deliver, Dispatch, SendAgain
from pressrun.store.idempotency import key_digest
from pressrun.temporal.clusters import is_private
from pressrun.temporal.dispatches import DispatchRuns
from pressrun.temporal.runs import Runs

# One thing is done to an export at a time, so a request waits this long for a delivery that is under way.
_WAIT_SECONDS = 10
_PAUSE_SECONDS = 0.2
_MOST_DISPATCHES = 10**6


class Dispatcher:
    """Of two requests at once only one begins a delivery, and the store decides which."""

    def __init__(self, exports: ExportStore, runs: Runs, settings: Settings) -> None:
        self._exports = exports
        self._settings = settings
        self._registry = Registry(exports.store, settings)
        self._cluster = runs.temporal.cluster
        self._temporal = runs.temporal
        self.runs = DispatchRuns(runs, exports)

    async def release(
        self, attempt: Attempt, reviewed: int | None, deliver: Deliver | None, by: str | None
    ) -> Attempt:
        manifest, known = attempt.manifest, attempt.deliver
        if reviewed not in (None, manifest.attempt):
            raise Conflict(
                f"attempt {reviewed} was reviewed, and the export is now at attempt {manifest.attempt}"
            )
        _check_done(attempt, "released")
        if None not in (deliver, known) and deliver != known:
            raise Conflict("the export has its own `deliver`, and a release cannot change that")
        if (deliver := deliver or known) is None:
            raise Conflict("the export is not held, as it has no `deliver`: give one to deliver it now")
        if known and not (manifest.request.is_held or attempt.dispatch):
            raise Conflict("the export is not held: it was delivered as it was made")
        await asyncio.to_thread(self._check_release, attempt, deliver, by)
        if attempt.is_sending:
            attempt, _ = await self.runs.resolve(attempt)
        last, end = attempt.dispatch, attempt.dispatch_end
        if last and not (end and end.state == "failed"):
            return attempt
        # A delivery that failed is resumed, with any items that it was to send again.
        dispatch = self._next(attempt, "released", deliver, by, again=last.again if last else None)
        return await self._begin(attempt, dispatch) or await asyncio.to_thread(
            self._exports.current, manifest.id
        )

    async def send(
        self, attempt: Attempt, keys: list[str], channel: str | None, key: str | None, by: str | None
    ) -> Attempt:
        check_text("the idempotency key", key)
        digest, manifest = key_digest(key) if key else None, attempt.manifest
        channels = list(manifest.summary.delivery_channels)
        channel = channels[0] if channel is None and len(channels) == 1 else channel
        if channel is None or channel not in channels:
            raise InvalidInput(f"channel must be one of {', '.join(channels)}")
        if digest is not None and await asyncio.to_thread(self._is_repeat, attempt, digest, keys, channel):
            return attempt
        attempt = await self.once_idle(attempt)
        _check_done(attempt, "sent from")
        if attempt.is_held or (deliver := attempt.deliver) is None:
            raise Conflict("the export has not been released, so none of its items can be sent again")
        self._check_deliver(attempt, deliver)
        items = await asyncio.to_thread(lambda: ItemReader(self._exports, attempt).finished(keys))
        round_ = manifest.attempt * _MOST_DISPATCHES + attempt.key.dispatch + 1
        again = SendAgain(channel, {item.key or "": item.index for item in items}, round_, digest)
        begun = await self._begin(attempt, self._next(attempt, "sent", deliver, by, again))
        return begun or await self.send(
            await asyncio.to_thread(self._exports.current, manifest.id), keys, channel, key, by
        )

    async def once_idle(self, attempt: Attempt) -> Attempt:
        """The export, once no dispatch of it is under way."""
        give_up_at = time.monotonic() + _WAIT_SECONDS
        while attempt.is_sending and (attempt := (await self.runs.resolve(attempt))[0]).is_sending:
            if time.monotonic() > give_up_at:
                raise Conflict("the export is being delivered: wait until that has finished, or cancel it")
            await asyncio.sleep(_PAUSE_SECONDS)
            attempt = await asyncio.to_thread(self._exports.current, attempt.manifest.id)
        return attempt

    def _check_release(self, attempt: Attempt, deliver: Deliver, by: str | None) -> None:
        manifest, request = attempt.manifest, attempt.manifest.request
        if request.approval or self._registry.needs_approval(request.report, request.tenant):
            check_approver(
                by, (each.manifest for each in self._exports.attempts(manifest.id, manifest.attempt))
            )
        self._check_deliver(attempt, deliver)
        if (review := load_review(self._exports.store, manifest.key)) and review.unroutable:
            raise InvalidInput.of(review.unroutable.within("the export cannot be delivered"))

    def _check_deliver(self, attempt: Attempt, deliver: Deliver) -> None:
        manifest, private = attempt.manifest, is_private(self._cluster)
        check_deliver(
            deliver, manifest.summary.channels, manifest.request, self._settings, is_private=private
        )

    def _is_repeat(self, attempt: Attempt, digest: str, keys: list[str], channel: str) -> bool:
        for _, dispatch in self._exports.dispatches(attempt.manifest.id):
            if dispatch.again and dispatch.again.key == digest:
                if (set(dispatch.again.items), dispatch.again.channel) != (set(keys), channel):
                    raise Conflict("this idempotency key was used with another request")
                return True
        return False

    def _next(
        self,
        attempt: Attempt,
        action: Literal["released", "sent"],
        deliver: Deliver,
        by: str | None,
        again: SendAgain | None,
    ) -> Dispatch:
        last = attempt.dispatch
        return Dispatch(
            number=attempt.key.dispatch + 1,
            action=action,
            at=time.time(),
            by=by,
            released_by=last.released_by if last else by if action == "released" else None,
            deliver=deliver,
            again=again,
            cluster=self._cluster,
        )

    async def _begin(self, attempt: Attempt, dispatch: Dispatch) -> Attempt | None:
        """None if another dispatch was first."""
        await self._temporal.check()
        attempt = replace(attempt, dispatch=dispatch, dispatch_end=None)
        if not await asyncio.to_thread(self._exports.begin_dispatch, attempt):
            return None
        await self.runs.launch(attempt)
        log_action(dispatch.action, attempt.manifest, dispatch.by)
        return attempt


def _check_done(attempt: Attempt, verb: str) -> None:
    if not (attempt.record and attempt.record.state == "done"):
        state = attempt.record.state if attempt.record else "still running"
        raise Conflict(f"only a done export can be {verb}, and this one is {state}")
