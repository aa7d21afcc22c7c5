"""Erases what has expired, without touching a new export that has taken its id."""

import logging
import time
from contextlib import AbstractContextManager, nullcontext
from itertools import islice, takewhile

from pressrun.errors import Damaged
from pressrun.store import keys
from pressrun.store.base import pages
from pressrun.store.cache import expire_entries
from pressrun.store.formats import Expiry, Manifest, decode
from pressrun.store.ledger import Ledger
from pressrun.store.locks import locked

log = logging.getLogger(__name__)

_PAGE = 500
# Longer than any upload of inputs.
_ACCEPTANCE_SECONDS = 3600


class Eraser:
    """The store's side of the sweep, and of reusing an expired idempotency key. Blocking."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._store = ledger.store

    def due(self, now: float, after: str) -> list[str]:
        """The next page of reminders whose time has come."""
        reminders = filter(keys.is_expiry, self._store.keys(keys.EXPIRY, after))
        return list(islice(takewhile(lambda key: keys.time_of_expiry(key) <= now, reminders), _PAGE))

    def expire(self, reminder: str) -> None:
        name = keys.id_of_marker(reminder)
        if not name.startswith(keys.CACHE_REMINDER):
            with self._alone_with(name):
                self._erase_if_expired(name)
        elif (content := self._store.get(reminder)) is not None:
            try:
                expiry = decode(reminder, content, Expiry)
            except Damaged as damage:
                log.warning("%s, so the whole cache is searched for what has expired", damage)
                for page in pages(self._store.keys(keys.SHARED_CACHE)):
                    expire_entries(self._store, Expiry(export_id=name, cache_keys=page))
            else:
                if self._store.size(keys.running(expiry.export_id, expiry.attempt)) is not None:
                    return  # The attempt that wrote them has yet to merge them.
                expire_entries(self._store, expiry)
        self._store.delete([reminder])

    def make_way(self, export_id: str) -> None:
        """Call before the first write of an export whose id may have been used before."""
        if self._holds_anything(export_id):
            with locked(self._store, export_id):
                self._erase_if_expired(export_id)
                if self._ledger.latest(export_id) is None:
                    self._ledger.announce(export_id, 1)

    def close(self, manifest: Manifest) -> None:
        """Finish an ended attempt for its workflow, unless its id has passed to another export."""
        with self._alone_with(manifest.id):
            if manifest.damage or self._ledger.manifest(manifest.id, manifest.attempt) == manifest:
                self._ledger.index(manifest)
                self._ledger.close(manifest.id, manifest.attempt)

    def drop_if_abandoned(self, export_id: str, attempt: int) -> None:
        """For an attempt that was announced, and has no manifest."""

        def abandoned() -> bool:
            announced = self._ledger.announced_at(export_id, attempt)
            return announced is not None and announced + _ACCEPTANCE_SECONDS < time.time()

        if abandoned():
            with self._alone_with(export_id):
                if abandoned():
                    self._erase_if_expired(export_id)
                    self._ledger.close(export_id, attempt)

    def _erase_if_expired(self, export_id: str) -> None:
        ledger = self._ledger
        if not self._holds_anything(export_id):
            self._store.discard_partial(keys.export(export_id))
        elif tombstone := ledger.resume_deleting(export_id):
            if tombstone.expires_at <= time.time():
                ledger.erase(export_id)
        elif (attempt := ledger.latest(export_id)) and not attempt.expired:
            if attempt.record:
                # A damaged record's stand-in expires at another time than the reminder that it had.
                ledger.remind(attempt.record.expires_at, export_id)
        else:
            # An attempt that is being accepted keeps the export, and the sweep watches what becomes of it.
            announced = ledger.announced_at(export_id, attempt.manifest.attempt + 1 if attempt else 1)
            if announced is None or announced + _ACCEPTANCE_SECONDS < time.time():
                attempt = ledger.latest(export_id)
                if attempt is None or attempt.expired:
                    ledger.erase(export_id)

    def _holds_anything(self, export_id: str) -> bool:
        return any(self._store.keys(keys.export(export_id)))

    def _alone_with(self, export_id: str) -> AbstractContextManager[None]:
        if keys.is_from_idempotency_key(export_id):
            return locked(self._store, export_id, even_if_full=True)
        return nullcontext()
