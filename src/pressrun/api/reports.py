"""The routes under /api/reports."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from pressrun.api.bodies import DraftFields, describe_body, read_body
from pressrun.api.dependencies import ThePress
from pressrun.errors import NotFound, UnknownReport
from pressrun.models import Prepared, Reports

router = APIRouter(prefix="/api/reports", tags=["reports"])


@contextmanager
def _named_in_path() -> Iterator[None]:
    try:
        yield
    except UnknownReport as error:
        raise NotFound(str(error)) from None


@router.get("")
async def list_reports(press: ThePress) -> Reports:
    return Reports(items=await press.reports())


@router.post("/{name}/prepare", status_code=202, openapi_extra=describe_body(DraftFields))
async def prepare_report(press: ThePress, name: str, request: Request) -> Prepared:
    """Draw the charts ahead of any export."""
    body = await read_body(request, DraftFields, press.settings.max_body)
    with _named_in_path():
        return Prepared(
            charts=await press.prepare(
                name, body.data, tables=body.tables, files=body.files, params=body.fields.params
            )
        )


@router.post("/{name}/preview", response_class=HTMLResponse, openapi_extra=describe_body(DraftFields))
async def preview_report(press: ThePress, name: str, request: Request, section: int = 1) -> HTMLResponse:
    """Self-contained HTML of one section, counted from 1. Also starts preparing the charts."""
    body = await read_body(request, DraftFields, press.settings.max_body)
    with _named_in_path():
        html = await press.preview(
            name, body.data, section, tables=body.tables, files=body.files, params=body.fields.params
        )
    # A report's scripts must not run as this server's own.
    return HTMLResponse(html, headers={"Content-Security-Policy": "sandbox allow-scripts"})
