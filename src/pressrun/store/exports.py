"""Which exports exist and how each attempt began and ended. The store decides this, not Temporal."""

import dataclasses
import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, product

from msgspec.structs import replace

from pressrun.batches import AttemptKey
from pressrun.errors import Conflict, Damaged, NotFound, Unavailable
from pressrun.store import keys, released
from pressrun.store.base import Store
from pressrun.store.cache import erase_unreadable, erase_used
from pressrun.store.checksums import damaged, from_json, to_json
from pressrun.store.formats import (
    VERSION,
    Cancellation,
    Deliver,
    Dispatch,
    DispatchEnd,
    Expiry,
    Kind,
    Manifest,
    PlanSummary,
    Record,
    Stored,
    Successor,
    Tombstone,
    decode,
    version_of,
)
from pressrun.store.idempotency import IdempotencyKeys
from pressrun.store.stand_ins import manifest_stand_in, record_stand_in

log = logging.getLogger(__name__)

_CLOCK_SKEW_SECONDS = 86400


@dataclass(frozen=True)
class Attempt:
    """One attempt of an export: how it began and, once it has, how it ended."""

    manifest: Manifest
    record: Record | None
    # Its latest dispatch, and how that ended.
    dispatch: Dispatch | None = None
    dispatch_end: DispatchEnd | None = None

    @property
    def key(self) -> AttemptKey:
        return dataclasses.replace(self.manifest.key, dispatch=self.dispatch.number if self.dispatch else 0)

    @property
    def deliver(self) -> Deliver | None:
        return self.dispatch.deliver if self.dispatch else self.manifest.request.deliver

    @property
    def is_held(self) -> bool:
        is_done = self.record is not None and self.record.state == "done"
        return is_done and self.manifest.request.is_held and self.dispatch is None

    @property
    def is_sending(self) -> bool:
        return self.dispatch is not None and self.dispatch_end is None

    @property
    def expires_at(self) -> float | None:
        """None while anything of it is running."""
        ending = self.dispatch_end if self.dispatch else self.record
        return ending.expires_at if ending else None

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= time.time()


def not_found(export_id: str) -> NotFound:
    return NotFound(f"there is no export {export_id[:100]}: it is unknown, was deleted or has expired")


class ExportStore:
    """Reads and writes manifests, records and markers. Blocking, and safe to repeat after a crash.

    An attempt whose manifest or record is damaged reads as failed, with the damage as its reason.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.idempotency = IdempotencyKeys(store, self.holds_its_key)

    def current(self, export_id: str) -> Attempt:
        """The latest attempt, as users see it."""
        attempt = self.latest(export_id)
        if attempt is None or attempt.expired:
            raise not_found(export_id)
        return attempt

    def latest(self, export_id: str) -> Attempt | None:
        """The latest attempt, even if it has expired; none if the export was deleted."""
        names = list(self.store.keys(keys.attempts(export_id)))
        numbers = [int(found[1]) for found in map(keys.is_manifest, names) if found]
        if not numbers or keys.tombstone(export_id) in names:
            return None
        dispatch = _last_dispatch(names, numbers[-1])
        last = export_id, numbers[-1], dispatch
        if keys.successor(*last) in names:
            # Its request is about to begin it, or has died first.
            with suppress(Damaged):
                self._begin_successor(*last)
                return self.latest(export_id)
        manifest = self.manifest(export_id, numbers[-1])
        if manifest is None:
            return None
        record = self.record(export_id, numbers[-1]) if keys.record(export_id, numbers[-1]) in names else None
        if manifest.damage:
            return Attempt(manifest, record_stand_in(manifest, manifest.damage, record))
        return self.with_dispatch(Attempt(manifest, record), dispatch)

    def with_dispatch(self, attempt: Attempt, number: int) -> Attempt:
        """A dispatch that is damaged makes its export read as failed, since nobody can say what has left."""
        names = attempt.manifest.id, attempt.manifest.attempt, number
        try:
            dispatch = self._read(keys.dispatch(*names), Dispatch) if number else None
            end = self._read(keys.dispatch_end(*names), DispatchEnd) if dispatch else None
        except Damaged as damage:
            return Attempt(attempt.manifest, record_stand_in(attempt.manifest, str(damage), attempt.record))
        return dataclasses.replace(attempt, dispatch=dispatch, dispatch_end=end)

    def dispatch(self, key: AttemptKey) -> Dispatch:
        if dispatch := self._read(keys.dispatch(key.export_id, key.number, key.dispatch), Dispatch):
            return dispatch
        raise not_found(key.export_id)

    def dispatches(self, export_id: str) -> Iterator[tuple[AttemptKey, Dispatch]]:
        """Those of all its attempts, oldest first."""
        for found in filter(None, map(keys.is_dispatch, self.store.keys(keys.attempts(export_id)))):
            key = AttemptKey(export_id, int(found[1]), "", reuse=False, dispatch=int(found[2]))
            yield key, self.dispatch(key)

    def begin_dispatch(self, attempt: Attempt) -> bool:
        """False if the one with its number has begun already."""
        assert attempt.dispatch
        export_id, number = attempt.manifest.id, attempt.manifest.attempt
        last = export_id, number, attempt.dispatch.number - 1
        marker = keys.dispatching(export_id, number, attempt.dispatch.number)
        self.store.put(marker, str(time.time()).encode())
        created = self._create(keys.successor(*last), Successor(dispatch=attempt.dispatch))
        if self._begin_successor(*last).manifest:
            self.store.delete([marker])
            raise Conflict("a retry or a reissue of the export has just begun: review that")
        return created

    def end_dispatch(self, key: AttemptKey, end: DispatchEnd) -> DispatchEnd:
        """Writes its end unless there is one, and returns the one that stands."""
        self.remind(end.expires_at, key.export_id)
        name = keys.dispatch_end(key.export_id, key.number, key.dispatch)
        return end if self._create(name, end) else self._read(name, DispatchEnd) or end

    def close_dispatch(self, key: AttemptKey) -> None:
        """The sweep stops watching it."""
        if self.tombstone(key.export_id):
            self.erase(key.export_id, keep_tombstone=True)
        self.store.delete([keys.dispatching(key.export_id, key.number, key.dispatch)])

    def dispatching(self) -> list[AttemptKey]:
        """Each dispatch that has been announced and not closed."""
        found = filter(None, map(keys.is_dispatching, self.store.keys(keys.RUNNING)))
        return [AttemptKey(each[1], int(each[2]), "", reuse=False, dispatch=int(each[3])) for each in found]

    def has_ended(self, key: AttemptKey) -> bool:
        names = key.export_id, key.number
        name = keys.dispatch_end(*names, key.dispatch) if key.dispatch else keys.record(*names)
        return self.store.size(name) is not None

    def attempts(self, export_id: str, latest: int) -> Iterator[Attempt]:
        """From the one with that number back to the first."""
        for number in range(latest, 0, -1):
            if manifest := self.manifest(export_id, number):
                yield Attempt(manifest, self.record(export_id, number))

    def last_done(self, latest: Attempt) -> Attempt | None:
        """The attempt whose result stands. A retry replaces it only once it is done too."""
        attempts = chain([latest], self.attempts(latest.manifest.id, latest.manifest.attempt - 1))
        return next((each for each in attempts if each.record and each.record.state == "done"), None)

    def last_planned(self, latest: Manifest) -> Manifest | None:
        earlier = (each.manifest for each in self.attempts(latest.id, latest.attempt - 1))
        return next((each for each in chain([latest], earlier) if each.summary.plan), None)

    def require(self, export_id: str, attempt: int) -> Manifest:
        if (manifest := self.manifest(export_id, attempt)) is None:
            raise not_found(export_id)
        if manifest.damage:
            raise Damaged(manifest.damage)
        return manifest

    def manifest(self, export_id: str, attempt: int) -> Manifest | None:
        key = keys.manifest(export_id, attempt)
        if (content := self.store.get(key)) is None:
            return None
        try:
            if version_of(key, content) < VERSION:
                manifest = from_json(key, content, released.ReleasedManifest).as_current()
            else:
                manifest = from_json(key, content, Manifest)
            if (manifest.id, manifest.attempt) != (export_id, attempt):
                raise damaged(key)
            if not manifest.summary.plan and (
                summary := self._read(keys.summary(export_id, attempt), PlanSummary)
            ):
                return replace(manifest, summary=summary)
        except Damaged as damage:
            log.warning("%s", damage)
            return manifest_stand_in(export_id, attempt, str(damage), self._about_when(export_id, attempt))
        return manifest

    def record(self, export_id: str, attempt: int) -> Record | None:
        key = keys.record(export_id, attempt)
        if (content := self.store.get(key)) is None:
            return None
        try:
            if version_of(key, content) < VERSION and (manifest := self.manifest(export_id, attempt)):
                return released.read_record(key, content, manifest)
            return from_json(key, content, Record)
        except Damaged as damage:
            log.warning("%s", damage)
            manifest = self.manifest(export_id, attempt)
            return record_stand_in(manifest, str(damage)) if manifest else None

    def tombstone(self, export_id: str) -> Tombstone | None:
        try:
            return self._read(keys.tombstone(export_id), Tombstone)
        except Damaged:
            return Tombstone(expires_at=0)

    def announce(self, export_id: str, attempt: int) -> None:
        """Call before an attempt's first write, so that the sweep finds whatever becomes of it."""
        self.store.put(keys.running(export_id, attempt), str(time.time()).encode())

    def announced_at(self, export_id: str, attempt: int) -> float | None:
        """None once it is closed. A damaged marker is written again, and counts from now."""
        key = keys.running(export_id, attempt)
        if (content := self.store.get(key)) is None:
            return None
        with suppress(ValueError):
            if 0 <= (when := float(content)) < time.time() + _CLOCK_SKEW_SECONDS:
                return when
        log.warning("%s", damaged(key))
        self.announce(export_id, attempt)
        return time.time()

    def begin(self, manifest: Manifest) -> None:
        """Refuses a later attempt if a rival or a dispatch was first."""
        export_id, number = manifest.id, manifest.attempt
        if number == 1:
            self._create(keys.manifest(export_id, number), manifest)
            return
        names = list(self.store.keys(keys.attempts(export_id)))
        dispatch = _last_dispatch(names, number - 1)
        last, name = (export_id, number - 1, dispatch), keys.manifest(export_id, number)
        is_idle = name not in names and (not dispatch or keys.dispatch_end(*last) in names)
        created = is_idle and self._create(keys.successor(*last), Successor(manifest=manifest))
        standing = self._begin_successor(*last)
        if not created:
            self.abandon(export_id, number)
            if standing.manifest or name in names:
                raise Conflict("the export is already being retried or reissued")
            raise Conflict("a delivery of the export has just begun: wait until that has finished")

    def _begin_successor(self, export_id: str, attempt: int, dispatch: int) -> Successor:
        """Stores what has been decided. Whoever comes across the decision does so, as its maker may die."""
        successor = self._read(keys.successor(export_id, attempt, dispatch), Successor) or Successor()
        if successor.manifest:
            name = keys.manifest(export_id, attempt + 1)
            if self.store.size(name) is None:
                self.announce(export_id, attempt + 1)  # A refused rival may have taken that back.
                self._create(name, successor.manifest)
        elif successor.dispatch:
            name = keys.dispatch(export_id, attempt, dispatch + 1)
            if self._create(name, successor.dispatch):
                self.store.delete([keys.HELD + export_id])
        return successor

    def add_summary(self, manifest: Manifest, summary: PlanSummary) -> Manifest:
        """For an attempt that began unplanned. Returns it with the plan that stands."""
        self._create(keys.summary(manifest.id, manifest.attempt), summary)
        return self.require(manifest.id, manifest.attempt)

    def cancel(self, key: AttemptKey, reason: str, by: str | None) -> bool:
        """False unless it is the first, whose reason wins."""
        cancellation = Cancellation(at=time.time(), reason=reason, by=by)
        return self._create(keys.cancellation(key.export_id, key.number, key.dispatch), cancellation)

    def cancellation(self, key: AttemptKey) -> Cancellation | None:
        with suppress(Damaged):
            return self._read(keys.cancellation(key.export_id, key.number, key.dispatch), Cancellation)
        return None

    def admit(self, manifest: Manifest) -> str:
        """Lists an attempt that has begun, or erases it if another export has its key. Returns the winner."""
        key = manifest.request.key if manifest.attempt == 1 else None
        winner = self.idempotency.claim(key, manifest.id) if key else manifest.id
        if winner == manifest.id:
            self.index(manifest)
        else:
            self.abandon(manifest.id, 1)
        return winner

    def abandon(self, export_id: str, attempt: int) -> None:
        """Takes back the announcement of an attempt that was refused, and a first attempt's inputs."""
        if attempt == 1:
            self.erase(export_id)
        if self.store.size(keys.manifest(export_id, attempt)) is None:
            self.store.delete([keys.running(export_id, attempt)])

    def holds_its_key(self, export_id: str) -> bool:
        if not keys.is_export_id(export_id):
            return False
        attempt = self.latest(export_id)
        return not attempt.expired if attempt else self.tombstone(export_id) is not None

    def index(self, manifest: Manifest) -> None:
        if not manifest.damage:
            for marker in _markers_of(manifest):
                self.store.put(marker, b"")

    def end(self, manifest: Manifest, record: Record) -> Record:
        """Write the record unless there is one, and return the one that stands."""
        self.remind(record.expires_at, manifest.id)
        if record.state == "done" and manifest.request.reference is not None:
            # Whoever accepted it may have died first, and `latest` must find it as soon as it is done.
            self.index(manifest)
        if record.state == "done" and manifest.request.is_held:
            self.store.put(keys.HELD + manifest.id, b"")
        created = self._create(keys.record(manifest.id, manifest.attempt), record)
        standing = record if created else self.record(manifest.id, manifest.attempt)
        if standing is None or self.tombstone(manifest.id):
            self._unlist(manifest)
            self.erase(manifest.id, keep_tombstone=True)
            raise not_found(manifest.id)
        return standing

    def discard_work(self, export_id: str, attempt: int, keep: str | None = None) -> None:
        """Remove an attempt's temporary objects and partial uploads, and any result but `keep`."""
        for prefix in (keys.work(export_id, attempt), keys.results(export_id, attempt)):
            self._remove(prefix, keep)

    def tidy(self, export_id: str, attempt: int) -> None:
        """Remove all that an ended attempt no longer needs."""
        record = self.record(export_id, attempt)
        self.discard_work(export_id, attempt, keep=record.result.key if record and record.result else None)
        if tombstone := self.tombstone(export_id):
            if tombstone.purge:
                erase_used(self.store, export_id)
            self.erase(export_id, keep_tombstone=True)
        elif record and record.state == "done":
            self._remove(keys.private_cache(export_id))
        elif record:
            self._remove(keys.reasons(export_id, attempt))

    def close(self, export_id: str, attempt: int) -> None:
        """The last step of an attempt, after its notification has begun: the sweep stops watching it."""
        self.tidy(export_id, attempt)
        self.store.delete([keys.running(export_id, attempt)])

    def remind(self, when: float, export_id: str) -> None:
        self.store.put(keys.expiry(when, export_id), to_json(Expiry(export_id=export_id)))

    def delete(self, manifest: Manifest, *, purge: bool) -> None:
        try:
            self._write_tombstone(manifest, purge)
        except Unavailable:
            # A full store takes no tombstone until there is room, and the room matters more.
            self._finish_deleting(manifest.id, purge=purge)
            with suppress(Unavailable):
                self._write_tombstone(manifest, purge)
        else:
            self._finish_deleting(manifest.id, purge=purge)

    def resume_deleting(self, export_id: str) -> Tombstone | None:
        """Finish a delete that may have been interrupted. None if the export was not deleted."""
        if tombstone := self.tombstone(export_id):
            self._finish_deleting(
                export_id, purge=tombstone.purge and self.manifest(export_id, 1) is not None
            )
        return tombstone

    def erase(self, export_id: str, *, keep_tombstone: bool = False) -> None:
        names = list(self.store.keys(keys.export(export_id)))
        attempts = [name for name in names if name.startswith(keys.attempts(export_id))]
        first, tombstone = self.manifest(export_id, 1), self.tombstone(export_id)
        if first:
            self._unlist(first)
        if not keep_tombstone and (key := tombstone.key if tombstone else first and first.request.key):
            self.idempotency.release(key, export_id)
        self.store.discard_partial(keys.export(export_id))
        # Manifests before records, or a crash here would bring an ended attempt back to life.
        self.store.delete(name for name in attempts if name.endswith(".manifest.json"))
        kept = [keys.tombstone(export_id)] if keep_tombstone else []
        if keep_tombstone and tombstone and tombstone.purge:
            # An activity that is still running may yet write the entries that these name.
            kept.append(keys.cache_uses(export_id))
        self.store.delete(
            name for name in names if not (name.startswith(tuple(kept)) or name.endswith(".manifest.json"))
        )

    def running(self) -> list[tuple[str, int]]:
        """The export and number of each attempt that has been announced and not closed."""
        return [keys.attempt_of_running(key) for key in self.store.keys(keys.RUNNING) if keys.is_running(key)]

    def maybe_held(self) -> list[str]:
        """The id of each export that was held when its last attempt was done, and has not been released."""
        ids = (key.removeprefix(keys.HELD) for key in self.store.keys(keys.HELD))
        return list(filter(keys.is_export_id, ids))

    def markers(self, listing: str = keys.INDEX, after: str = "") -> Iterator[str]:
        """One for each export in that listing, newest first."""
        return filter(keys.is_marker, self.store.keys(listing, after))

    def latest_done(self, reference: str, tenant: str | None = None) -> Attempt | None:
        """Without a tenant, it is a tenant's only if no other export has the reference."""
        of_a_tenant = None
        for marker in self.markers(keys.listing(tenant, reference)):
            attempt = self.latest(keys.id_of_marker(marker))
            if attempt and not attempt.expired and (done := self.last_done(attempt)):
                if done.manifest.request.tenant == tenant:
                    return done
                of_a_tenant = of_a_tenant or done
        return None if tenant else of_a_tenant

    def _write_tombstone(self, manifest: Manifest, purge: bool) -> None:
        # The tombstone outlasts any activity that might still write.
        expires_at = max(manifest.deadline, time.time()) + manifest.request.retention
        self.remind(expires_at, manifest.id)
        self.remind(time.time(), manifest.id)
        tombstone = Tombstone(expires_at=expires_at, purge=purge, key=manifest.request.key)
        self._create(keys.tombstone(manifest.id), tombstone)

    def _finish_deleting(self, export_id: str, *, purge: bool) -> None:
        """The cache goes before the manifests, so that these tell of a purge that was interrupted."""
        if purge:
            erase_used(self.store, export_id)
            if (first := self.manifest(export_id, 1)) and first.version == 1:
                erase_unreadable(self.store)  # Format 1 has no lists of what an export used.
        self.erase(export_id, keep_tombstone=True)

    def _about_when(self, export_id: str, attempt: int) -> float:
        """When an attempt began, as near as can be told without its manifest."""
        with suppress(Damaged):
            if record := self._read(keys.record(export_id, attempt), Record):
                return record.ended_at
        return self.announced_at(export_id, attempt) or time.time()

    def _unlist(self, manifest: Manifest) -> None:
        if manifest.damage:
            # Its markers' names are lost with it, so they have to be searched for.
            for prefix in (keys.INDEX, keys.REFERENCES, keys.TENANTS):
                self.store.delete([key for key in self.store.keys(prefix) if key.endswith(f".{manifest.id}")])
        self.store.delete([*([] if manifest.damage else _markers_of(manifest)), keys.HELD + manifest.id])

    def _remove(self, prefix: str, keep: str | None = None) -> None:
        self.store.delete([key for key in self.store.keys(prefix) if key != keep])
        self.store.discard_partial(prefix)

    def _read(self, key: str, kind: type[Kind]) -> Kind | None:
        content = self.store.get(key)
        return None if content is None else decode(key, content, kind)

    def _create(self, key: str, facts: Stored) -> bool:
        return self.store.create(key, to_json(facts))


def _last_dispatch(names: Iterable[str], attempt: int) -> int:
    """The number of the attempt's latest dispatch, or 0."""
    found = filter(None, map(keys.is_dispatch, names))
    return max((int(each[2]) for each in found if int(each[1]) == attempt), default=0)


def _markers_of(manifest: Manifest) -> list[str]:
    """One in each listing that has the export."""
    request = manifest.request
    listings = {keys.listing(*each) for each in product((None, request.tenant), (None, request.reference))}
    return [keys.newest_first(listing, request.created_at, manifest.id) for listing in sorted(listings)]
