"""The routes under /api/exports/{id}/items."""

from uuid import UUID

from fastapi import APIRouter, Request, Response

from pressrun.api.dependencies import ThePress
from pressrun.api.downloads import DOWNLOAD, send_file
from pressrun.exports.links import LinkSigner
from pressrun.models import ItemPage, ItemState

router = APIRouter(prefix="/api/exports/{id}/items", tags=["items"])


@router.get("")
async def list_items(
    press: ThePress,
    id: str,
    state: ItemState | None = None,
    key: str | None = None,
    limit: int = 50,
    cursor: str | None = None,
) -> ItemPage:
    """In the order of the list. Go on with `nextCursor` until it is null."""
    job, links = press.get(id), LinkSigner(press.settings)
    page = await job.item_page(state=state, key=key, limit=limit, cursor=cursor)
    for item in page.items:
        item.download_url = item.download_url and links.to(item.download_url, str(UUID(id)))
    return page


@router.head("/{index}/download", include_in_schema=False)
@router.get("/{index}/download", response_class=Response, responses=DOWNLOAD)
async def download_item(press: ThePress, id: str, index: int, request: Request) -> Response:
    """One item's PDF, in a split export."""
    return await send_file(await press.get(id).item_file(index), request)
