"""Stands between the store and moto, to answer as S3 does on a bad day."""

import http.client
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)


def refusal(status: int, code: str) -> Answer:
    return Answer(status, f"<Error><Code>{code}</Code><Message>Refused.</Message></Error>".encode())


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def forward(self) -> Answer:
        upstream = http.client.HTTPConnection(self.server.upstream)
        try:
            headers = {name: value for name, value in self.headers.items() if name != "Expect"}
            upstream.request(self.command, self.path, self.body, headers)
            response = upstream.getresponse()
            return Answer(response.status, response.read(), dict(response.headers))
        finally:
            upstream.close()

    def do_GET(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.close_connection = True
        if (answer := self.server.answer(self)) is None:
            return
        self.send_response_only(answer.status)
        for name, value in {
            "Content-Length": len(answer.body),
            **answer.headers,
            "Connection": "close",
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_PUT = do_POST = do_DELETE = do_GET


class FaultyProxy(ThreadingHTTPServer):
    """Set `answer` to decide each request's fate; None hangs up."""

    def __init__(self, upstream: str) -> None:
        super().__init__(("127.0.0.1", 0), Request)
        self.upstream = upstream.removeprefix("http://")
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.answer: Callable[[Request], Answer | None] = Request.forward
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer_next(self, *answers: Callable[[Request], Answer | None]) -> None:
        left = list(answers)
        self.answer = lambda request: (left.pop(0) if left else Request.forward)(request)

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
