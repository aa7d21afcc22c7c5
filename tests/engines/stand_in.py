"""A server that speaks Gotenberg's protocol, prints with a local Chromium, and misbehaves when told to."""

import asyncio
import base64
from contextlib import asynccontextmanager, suppress
from email import message_from_bytes, policy

from pressrun.embedded.chromium import find_chromium
from pressrun.engines.chromium import ChromiumEngine
from pressrun.reports.page import Page
from tests.support.waiting import PATIENCE

USER, PASSWORD = "press", "s3cr@t-word"
DISCONNECT, CUT_SHORT, HANG = "disconnect", "cut short", "hang"


class StandIn:
    def __init__(self, engine):
        self._engine = engine
        self.port = 0
        self.reset()

    def reset(self):
        # For the next conversions: a status with its body, or one of the faults above.
        self.answers = []
        self.password = PASSWORD
        # The headers and form fields of each conversion.
        self.requests = []
        self.hang_ups = 0

    @property
    def url(self):
        return f"http://{USER}:{PASSWORD.replace('@', '%40')}@127.0.0.1:{self.port}/pdf"

    async def serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            line, _, head = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
            headers = message_from_bytes(head)
            body = await reader.readexactly(int(headers.get("Content-Length", 0)))
            answer = await self._answer(line.decode().rpartition(" ")[0], headers, head + body)
            if answer == HANG:
                await reader.read()
                self.hang_ups += 1
            elif answer == CUT_SHORT:
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n%PDF-1.4")
            elif answer != DISCONNECT:
                status, content = answer
                opening = (
                    f"HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {len(content)}\r\n\r\n"
                )
                writer.write(opening.encode() + content)
        writer.close()

    async def _answer(self, route, headers, message):
        if (
            headers["Authorization"]
            != f"Basic {base64.b64encode(f'{USER}:{self.password}'.encode()).decode()}"
        ):
            return 401, b"Unauthorized"
        if route == "GET /pdf/version":
            return 200, b"8.36.0"
        if route != "POST /pdf/forms/chromium/convert/html":
            return 404, b"Not Found"
        form = {
            part.get_filename() or part.get_param("name", header="Content-Disposition"): part.get_payload(
                decode=True
            ).decode()
            for part in message_from_bytes(message, policy=policy.HTTP).iter_parts()
        }
        self.requests.append((headers, form))
        if self.answers:
            return self.answers.pop(0)
        return 200, (await self._engine.print(Page(form["index.html"]), "stand-in")).pdf


@asynccontextmanager
async def standing_in():
    # A browser of its own: the policy in the pages that it is sent stays with a warm tab.
    engine = ChromiumEngine(find_chromium, tabs=1, print_timeout=PATIENCE)
    stand_in = StandIn(engine)
    async with await asyncio.start_server(stand_in.serve, "127.0.0.1", 0) as server:
        stand_in.port = server.sockets[0].getsockname()[1]
        yield stand_in
    await engine.close()
