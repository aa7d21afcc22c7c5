"""The preview's HTTP routes: its page, the stream of views, and the PDF with its pictures."""

import asyncio
from pathlib import Path
from typing import Annotated

import msgspec
from fastapi import FastAPI, Query, Response
from fastapi.responses import FileResponse
from sse_starlette import EventSourceResponse

from pressrun.api import web_page
from pressrun.api.access import Access
from pressrun.api.problems import answer_errors_as_problems
from pressrun.errors import NotFound
from pressrun.preview.pictures import draw_page
from pressrun.preview.refreshing import pdf_of
from pressrun.preview.view import LiveView
from pressrun.settings import Settings

_PAGE = [
    *(Path(__file__).parent / "web").iterdir(),
    web_page.FOLDER / "theme.css",
    web_page.FOLDER / "icon.svg",
]
_UNCACHED = {"Cache-Control": "no-store"}
_RECONNECT_MILLIS = 1000


def create_app(view: LiveView, folder: Path, settings: Settings) -> FastAPI:
    app = FastAPI(openapi_url=None)
    # Pictures wait their turn here, where they hold none of the threads that exports need.
    drawing = asyncio.Semaphore(2)

    @app.get("/views")
    async def stream_views() -> Response:
        return EventSourceResponse(
            {"data": msgspec.json.encode(each).decode(), "retry": _RECONNECT_MILLIS}
            async for each in view.follow()
        )

    @app.get("/pdf")
    async def latest_pdf() -> Response:
        proof = view.current.proof
        if proof is None:
            raise NotFound("there is no PDF yet")
        return FileResponse(
            pdf_of(folder, proof.id),
            headers=_UNCACHED,
            media_type="application/pdf",
            filename=proof.filename,
            content_disposition_type="inline",
        )

    @app.get("/pages/{proof_id}/{number}")
    async def picture(proof_id: str, number: int, width: Annotated[int, Query(ge=50, le=4000)]) -> Response:
        gone = NotFound("the latest PDF has no such page")
        async with drawing:
            proof = view.current.proof
            if proof is None or proof.id != proof_id or not 1 <= number <= len(proof.pages):
                raise gone
            try:
                png = await asyncio.to_thread(draw_page, pdf_of(folder, proof.id), number - 1, width)
            except FileNotFoundError:
                raise gone from None
        return Response(png, headers=_UNCACHED, media_type="image/png")

    app.include_router(web_page.page_router(_PAGE))
    answer_errors_as_problems(app)
    app.add_middleware(Access, settings=settings)
    return app
