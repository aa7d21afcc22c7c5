"""The routes of the combined report, the sample that needs no data."""

from fastapi import APIRouter, Request, Response

from pressrun.api.dependencies import IdempotencyKey, LastEventId, ThePress
from pressrun.api.downloads import DOWNLOAD, send_file
from pressrun.api.streams import STREAM, stream_events
from pressrun.exports.events import export_of_event
from pressrun.exports.links import LinkSigner
from pressrun.models import Status

router = APIRouter(prefix="/api/combined-reports", tags=["combined report"])


@router.post("", status_code=202)
async def start_combined_report(
    press: ThePress,
    response: Response,
    accounts: int | None = None,
    concurrency: int | None = None,
    idempotency_key: IdempotencyKey = None,
) -> Status:
    """Start the sample report as an export that outlives this connection."""
    job = await press.start_combined(accounts, concurrency, idempotency_key=idempotency_key)
    response.headers["Location"] = f"/api/exports/{job.id}"
    return LinkSigner(press.settings).in_status(await job.status_when_accepted())


@router.get("/stream", response_class=Response, responses=STREAM)
async def stream_combined_report(
    press: ThePress,
    accounts: int | None = None,
    concurrency: int | None = None,
    last_event_id: LastEventId = None,
) -> Response:
    """Start the sample report (by default 12 accounts, 4 at a time) and follow it. Closing cancels it."""
    if last_event_id:
        job = press.get(export_of_event(last_event_id))
    else:
        job = await press.start_combined(accounts, concurrency)
    download = f"{router.prefix}/{job.id}/pdf"
    return await stream_events(job, last_event_id, press.settings, download=download, cancel_on_close=True)


@router.get("/{job_id}/pdf", response_class=Response, responses=DOWNLOAD)
async def download_combined_report(press: ThePress, job_id: str, request: Request) -> Response:
    return await send_file(await press.get(job_id).file(), request)
