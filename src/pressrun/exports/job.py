"""A handle on one export."""

import asyncio
import os
import secrets
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pressrun.errors import Conflict, ExportFailed, InvalidInput, NotFound, Unavailable
from pressrun.exports.items import LONGEST_PAGE, Items, file_of_item, page_of_items
from pressrun.exports.services import Services
from pressrun.exports.submission import read_corrections
from pressrun.models import Done, Event, Failed, ItemPage, ItemState, Status
from pressrun.store.items import read_item_file
from pressrun.store.results import check_size, read_result

DISCONNECTED = "client disconnected"
_LONGEST_REASON = 500


@dataclass(frozen=True)
class File:
    """An export's finished PDF or ZIP, or one item's PDF."""

    name: str
    size: int
    # Changes whenever the content may.
    tag: str
    _read: Callable[[int, int | None], Iterator[bytes]]

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        """Blocking. Raises `Damaged` before a short or altered file, or range of it, is complete."""
        return self._read(start, stop)


class Job:
    """Follows, fetches, cancels, retries or deletes one export."""

    def __init__(
        self, export_id: str, services: Services, tied: set["Job"], first: Status | None = None
    ) -> None:
        """`tied` collects the jobs that must be cancelled when their connection closes."""
        self.id = export_id
        self._services = services
        self._tracker = services.tracker
        self._tied = tied
        self._first = first

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    async def status(self) -> Status:
        return await self._tracker.status(await self._tracker.current(self.id))

    async def status_when_accepted(self) -> Status:
        """The status that starting it gave, which costs no further request."""
        return self._first or await self.status()

    async def events(
        self, *, after: str | None = None, cancel_on_exit: bool = False
    ) -> AsyncGenerator[Event, None]:
        """From the first event, or from the one after the id `after`, to the final one."""
        if cancel_on_exit:
            self._tied.add(self)
        try:
            if bursts := await self.bursts(after=after):
                async with aclosing(bursts):
                    async for burst in bursts:
                        for event in burst:
                            if isinstance(event, Done | Failed):
                                self._tied.discard(self)
                            yield event
        finally:
            if cancel_on_exit:
                await self.cancel_if_tied()

    async def bursts(self, *, after: str | None = None) -> AsyncGenerator[list[Event], None] | None:
        """The events, several at a time. None if `after` is the final one."""
        watcher = await self._tracker.watcher(self.id)
        position = watcher.log.position_after(after)
        return None if position is None else watcher.bursts(position)

    async def wait(self) -> Status:
        """The status once it has ended. Raises `ExportFailed` unless it is done."""
        async with aclosing(self.events()) as events:
            async for event in events:
                if isinstance(event, Failed):
                    raise ExportFailed(event.reason)
        return await self.status()

    async def file(self) -> File:
        attempt = await self._tracker.current(self.id)
        result = attempt.record and attempt.record.result
        if not result:
            why = attempt.record.reason if attempt.record else "it is still running"
            raise NotFound(f"export {self.id} has no file: {why}")
        store, tag = self._services.ledger.store, result.key.rpartition("/")[2]
        await asyncio.to_thread(check_size, store, result)
        return File(attempt.manifest.summary.filename, result.size, tag, partial(read_result, store, result))

    def items(self, *, state: ItemState | None = None, key: str | None = None) -> Items:
        return Items(lambda cursor: self.item_page(state=state, key=key, limit=LONGEST_PAGE, cursor=cursor))

    async def item_page(
        self,
        *,
        state: ItemState | None = None,
        key: str | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> ItemPage:
        attempt, store = await self._tracker.current(self.id), self._services.ledger.store
        return await asyncio.to_thread(page_of_items, store, attempt, state, key, limit, cursor)

    async def item_file(self, index: int) -> File:
        """One item's PDF, in a split export."""
        attempt, store = await self._tracker.current(self.id), self._services.ledger.store
        file = await asyncio.to_thread(file_of_item, store, attempt, index)
        return File(file.name, file.size, file.sha256, partial(read_item_file, store, file))

    async def download(self, path: str | os.PathLike[str] | None = None) -> Path:
        """Wait for the export, then save its file. In a folder, it gets the report's file name."""
        await self.wait()
        file, target = await self.file(), Path(path or ".")
        return await asyncio.to_thread(_save, file, target / file.name if target.is_dir() else target)

    async def cancel(self, reason: str | None = None) -> None:
        attempt = await self._tracker.current(self.id)
        if attempt.record is None:
            text = (reason or "").encode(errors="replace").decode().strip()[:_LONGEST_REASON]
            await self._services.runs.cancel(attempt.manifest, text or "cancelled")

    async def cancel_if_tied(self) -> None:
        if self in self._tied:
            with suppress(NotFound):
                await self.cancel(DISCONNECTED)
            self._tied.discard(self)

    async def retry(self, items: Mapping[Any, Any] | None = None) -> Status:
        """`items` has corrected elements by their index, each as a value or as the Path of its JSON."""
        corrected = await asyncio.to_thread(read_corrections, items or {})
        attempt = await self._tracker.current(self.id)
        status = await self._tracker.status(attempt)
        if not status.ended or (status.state == "done" and not status.failed_items):
            raise Conflict(
                "only a failed or cancelled export, or one with failed items, can be retried, "
                f"and this one is {status.state}"
            )
        return self._tracker.status_from(await self._services.intake.retry(attempt.manifest, corrected))

    async def delete(self) -> None:
        attempt = await self._tracker.current(self.id)
        # If the cancel does not arrive, the workflow ends when it finds its input gone.
        with suppress(Conflict, Unavailable):
            if attempt.manifest.damage:
                await self._services.runs.cancel_by_number(
                    attempt.manifest.id, attempt.manifest.attempt, "deleted"
                )
            else:
                await self.cancel("deleted")
        await asyncio.to_thread(self._services.ledger.delete, attempt.manifest)


def _save(file: File, target: Path) -> Path:
    """An earlier file of that name stays whole until the new one is."""
    is_special = target.exists() and not target.is_file()
    real = target.resolve()
    unfinished = target if is_special else real.with_name(f".pressrun-{secrets.token_hex(8)}")
    try:
        with unfinished.open("wb") as output:
            output.writelines(file.read())
        if not is_special:
            unfinished.replace(real)
    except OSError as error:
        raise InvalidInput(f"cannot write {target}: {error.strerror}") from None
    finally:
        if not is_special:
            with suppress(OSError):
                unfinished.unlink()
    return target
