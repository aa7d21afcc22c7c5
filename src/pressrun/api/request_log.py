"""One log line for each request. It leaves out the query, which may hold a link's signature."""

import logging
import re

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pressrun.logs import about_export

log = logging.getLogger(__name__)

_EXPORT_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PROBES = ("/healthz", "/readyz", "/metrics")


class RequestLog:
    """Middleware that logs each request with its status."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def log_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                log.info("%s %s %d", scope["method"], path[:200], message["status"])
            await send(message)

        path = scope.get("path", "")
        about = _EXPORT_ID.search(path)
        with about_export(about and about[0]):
            await self._app(scope, receive, send if path in _PROBES else log_and_send)
