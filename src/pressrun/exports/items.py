"""An export's items as callers see them: a page, one by its key, and one's PDF."""

from itertools import islice
from typing import get_args

from pressrun.errors import Conflict, InvalidInput, NotFound
from pressrun.exports.links import item_download_path
from pressrun.exports.options import check_count
from pressrun.limits import ITEMS_PER_PAGE
from pressrun.models import Item, ItemPage, ItemState
from pressrun.pipeline.register import Register, open_register
from pressrun.store.base import Store
from pressrun.store.items import ItemFacts, ItemFile
from pressrun.store.ledger import Attempt


def page_of_items(
    store: Store, attempt: Attempt, state: ItemState | None, key: str | None, limit: int, cursor: str | None
) -> ItemPage:
    """Blocking."""
    check_count("limit", limit, ITEMS_PER_PAGE)
    if state is not None and state not in get_args(ItemState):
        raise InvalidInput(f"state must be one of {', '.join(get_args(ItemState))}")
    if cursor and not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 12):
        raise InvalidInput("cursor is not one that a listing gave")
    register, after = _register(store, attempt), int(cursor or 0)
    if key is None:
        found = list(islice(register.after(after, state), limit + 1))
    else:
        item = register.find(str(key))
        found = [item] if item and item.index > after and state in (None, item.state) else []
    items = [_described(register.with_file(item), attempt.manifest.id) for item in found[:limit]]
    return ItemPage(items=items, next_cursor=str(items[-1].index) if len(found) > limit else None)


def file_of_item(store: Store, attempt: Attempt, index: int) -> ItemFile:
    """Blocking."""
    register, name = _register(store, attempt), f"item {index} of export {attempt.manifest.id}"
    if (item := register.get(index)) is None:
        raise NotFound(f"there is no {name}")
    if file := register.with_file(item).file:
        return file
    if not attempt.manifest.request.split:
        raise NotFound(f"{name} has no file of its own, as the export is not split")
    raise NotFound(f"{name} has no file: {item.reason or 'it is not finished'}")


def _register(store: Store, attempt: Attempt) -> Register:
    if attempt.manifest.damage:
        raise Conflict(attempt.manifest.damage)
    return open_register(store, attempt.manifest, attempt.record)


def _described(item: ItemFacts, export_id: str) -> Item:
    described = Item(
        index=item.index,
        key=item.key,
        title=item.title,
        state=item.state,
        warnings=item.warnings,
        reason=item.reason,
    )
    if file := item.file:
        described.filename, described.pages, described.bytes = file.name, file.pages, file.size
        described.sha256, described.download_url = file.sha256, item_download_path(export_id, item.index)
    return described
