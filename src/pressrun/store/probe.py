"""Finds out whether a store does what Pressrun depends on. Some S3-compatible servers do not."""

import secrets
import time

import msgspec

from pressrun.store import keys
from pressrun.store.base import Store, unfit_store
from pressrun.store.formats import Expiry

_UNSORTED_NAMES = "dbfaec"
_LEFTOVER_SECONDS = 600


def probe(store: Store) -> None:
    """Raises `UnfitStore`, naming what is lacking. It writes a few small objects, and removes them."""
    name = f"probe-{secrets.token_hex(8)}"
    prefix, reminder = keys.export(name), keys.expiry(time.time() + _LEFTOVER_SECONDS, name)
    written = [prefix + each for each in _UNSORTED_NAMES]
    store.put(reminder, msgspec.json.encode(Expiry(export_id=name)), durable=False)
    try:
        if not store.create(written[0], b"first") or store.create(written[0], b"second"):
            raise unfit_store("create-only writes (If-None-Match: *)")
        for key in written[1:]:
            store.put(key, b"", durable=False)
        ordered = sorted(written)
        if list(store.keys(prefix)) != ordered or list(store.keys(prefix, ordered[2])) != ordered[3:]:
            raise unfit_store("ordered listing (keys in order, from StartAfter)")
    finally:
        store.delete([*written, reminder])
