"""Which exports exist and how each attempt began and ended. The store decides this, not Temporal."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from pressrun.errors import NotFound
from pressrun.store import keys
from pressrun.store.base import Store
from pressrun.store.formats import Expiry, Kind, Manifest, Record, Stored, Tombstone, decode


@dataclass(frozen=True)
class Attempt:
    manifest: Manifest
    record: Record | None

    @property
    def expired(self) -> bool:
        return self.record is not None and self.record.expires_at <= time.time()


def not_found(export_id: str) -> NotFound:
    return NotFound(f"there is no export {export_id[:100]}: it is unknown, was deleted or has expired")


class Ledger:
    """Blocking, like the store. Every method is safe to repeat after a crash."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def current(self, export_id: str) -> Attempt:
        """The latest attempt, as users see it."""
        attempt = self.latest(export_id)
        if attempt is None or attempt.expired:
            raise not_found(export_id)
        return attempt

    def latest(self, export_id: str) -> Attempt | None:
        """The latest attempt, even if it has expired; none if the export was deleted."""
        names = list(self.store.keys(keys.attempts(export_id)))
        manifests = [name for name in names if name.endswith(".manifest.json")]
        if not manifests or keys.tombstone(export_id) in names:
            return None
        manifest = self._read(manifests[-1], Manifest)
        if manifest is None:
            return None
        ended = keys.record(export_id, manifest.attempt) in names
        return Attempt(manifest, self.record(export_id, manifest.attempt) if ended else None)

    def manifest(self, export_id: str, attempt: int) -> Manifest | None:
        return self._read(keys.manifest(export_id, attempt), Manifest)

    def record(self, export_id: str, attempt: int) -> Record | None:
        return self._read(keys.record(export_id, attempt), Record)

    def tombstone(self, export_id: str) -> Tombstone | None:
        return self._read(keys.tombstone(export_id), Tombstone)

    def announce(self, export_id: str, attempt: int) -> None:
        """Call before an attempt's first write, so that the sweep finds whatever becomes of it."""
        self.store.put(keys.running(export_id, attempt), str(time.time()).encode())

    def begin(self, manifest: Manifest) -> bool:
        """False if that attempt has begun already."""
        return self._create(keys.manifest(manifest.id, manifest.attempt), manifest)

    def index(self, manifest: Manifest) -> None:
        self.store.put(keys.newest_first(keys.INDEX, manifest.request.created_at, manifest.id), b"")

    def end(self, manifest: Manifest, record: Record) -> Record:
        """Write the record unless there is one, and return the one that stands."""
        self.remind(record.expires_at, manifest.id)
        if record.state == "done" and (marker := _reference_marker(manifest)):
            # A marker counts only once its record exists, so the two take effect together.
            self.store.put(marker, b"")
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
        if self.tombstone(export_id):
            self.erase(export_id, keep_tombstone=True)
        elif record and record.state == "done":
            self._remove(keys.private_cache(export_id))

    def close(self, export_id: str, attempt: int) -> None:
        """The last step of an attempt, after its notification has begun: the sweep stops watching it."""
        self.tidy(export_id, attempt)
        self.store.delete([keys.running(export_id, attempt)])

    def remind(self, when: float, export_id: str) -> None:
        self.store.put(keys.expiry(when, export_id), msgspec.json.encode(Expiry(export_id=export_id)))

    def delete(self, manifest: Manifest) -> None:
        # The tombstone outlasts any activity that might still write.
        expires_at = max(manifest.deadline, time.time()) + manifest.request.retention
        self.remind(expires_at, manifest.id)
        self.remind(time.time(), manifest.id)
        self._create(keys.tombstone(manifest.id), Tombstone(expires_at=expires_at))
        self.erase(manifest.id, keep_tombstone=True)

    def erase(self, export_id: str, *, keep_tombstone: bool = False) -> None:
        names = list(self.store.keys(keys.export(export_id)))
        attempts = [name for name in names if name.startswith(keys.attempts(export_id))]
        if first := self.manifest(export_id, 1):
            self._unlist(first)
        self.store.discard_partial(keys.export(export_id))
        # Manifests before records, or a crash here would bring an ended attempt back to life.
        self.store.delete(name for name in attempts if name.endswith(".manifest.json"))
        kept = keys.tombstone(export_id) if keep_tombstone else None
        self.store.delete(name for name in names if name != kept and not name.endswith(".manifest.json"))

    def running(self) -> list[tuple[str, int]]:
        """The export and number of each attempt that has been announced and not closed."""
        return [keys.attempt_of_running(key) for key in self.store.keys(keys.RUNNING) if keys.is_running(key)]

    def markers(self, after: str = "") -> Iterator[str]:
        """One for each export, newest first."""
        return self.store.keys(keys.INDEX, after)

    def latest_done(self, reference: str) -> Attempt | None:
        for marker in self.store.keys(keys.references(reference)):
            attempt = self.latest(keys.id_of_marker(marker))
            if attempt and attempt.record and attempt.record.state == "done" and not attempt.expired:
                return attempt
        return None

    def _unlist(self, manifest: Manifest) -> None:
        listed = keys.newest_first(keys.INDEX, manifest.request.created_at, manifest.id)
        self.store.delete(filter(None, [listed, _reference_marker(manifest)]))

    def _remove(self, prefix: str, keep: str | None = None) -> None:
        self.store.delete([key for key in self.store.keys(prefix) if key != keep])
        self.store.discard_partial(prefix)

    def _read(self, key: str, kind: type[Kind]) -> Kind | None:
        content = self.store.get(key)
        return None if content is None else decode(content, kind)

    def _create(self, key: str, facts: Stored) -> bool:
        return self.store.create(key, msgspec.json.encode(facts))


def _reference_marker(manifest: Manifest) -> str | None:
    request = manifest.request
    if request.reference is None:
        return None
    return keys.newest_first(keys.references(request.reference), request.created_at, manifest.id)
