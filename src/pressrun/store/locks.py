"""Keeps the erasing of an export apart from the start of another with the same id."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pressrun.errors import Unavailable
from pressrun.store import keys
from pressrun.store.base import Store

# A holder needs a few requests, so a lock this old is a dead process's.
_LEASE_SECONDS = 120
_WAIT_SECONDS = 10
_PAUSE_SECONDS = 0.05


@contextmanager
def locked(store: Store, export_id: str, *, even_if_full: bool = False) -> Iterator[None]:
    """With `even_if_full`, a store that takes no writes needs no lock, since nothing can start there."""
    key, give_up_at = keys.lock(export_id), time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            if held := store.create(key, str(time.time()).encode()):
                break
        except Unavailable:
            if not even_if_full:
                raise
            if not _is_taken(store, key):
                held = False
                break
        if _is_taken(store, key):
            if time.monotonic() > give_up_at:
                raise Unavailable(f"the expired export {export_id} is still being removed: try again")
            time.sleep(_PAUSE_SECONDS)
    try:
        yield
    finally:
        if held:
            store.delete([key])


def _is_taken(store: Store, key: str) -> bool:
    """Removes a lock that is stale or damaged."""
    if (taken_at := store.get(key)) is None:
        return False
    with suppress(ValueError):
        if abs(time.time() - float(taken_at)) < _LEASE_SECONDS:
            return True
    store.delete([key])
    return False
