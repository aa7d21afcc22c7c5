"""An export's stored inputs: its data, files, report and plan, each named by its digest."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from pressrun.errors import NotFound, ReportError
from pressrun.store import keys
from pressrun.store.base import Store

_GONE = "the export's input is no longer in the store"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Inputs:
    def __init__(self, store: Store, export_id: str) -> None:
        self._store = store
        self._export_id = export_id

    def save(self, contents: Iterable[bytes]) -> None:
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda content: self._store.put(self._key(digest(content)), content), contents))

    def load(self, name: str) -> bytes:
        content = self._store.get(self._key(name))
        if content is None:
            raise ReportError(_GONE)
        return content

    def load_part(self, name: str, start: int, stop: int) -> bytes:
        try:
            return b"".join(self._store.read(self._key(name), start, stop))
        except NotFound:
            raise ReportError(_GONE) from None

    def _key(self, name: str) -> str:
        return keys.input_blob(self._export_id, name)
