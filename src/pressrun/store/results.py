"""Finished files in the store."""

import secrets
from pathlib import Path

from pressrun.progress import Result
from pressrun.store import keys
from pressrun.store.base import Store


def save_result(store: Store, export_id: str, attempt: int, source: Path, pages: int) -> Result:
    # Never the same name twice, so that a stale try cannot overwrite the file that the record names.
    key = f"{keys.results(export_id, attempt)}{secrets.token_hex(8)}{source.suffix}"
    store.put_file(key, source)
    return Result(key, source.stat().st_size, pages)
