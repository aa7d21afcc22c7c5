"""A relay in front of the real server, which breaks the answers that a test names."""

import asyncio
from contextlib import asynccontextmanager, closing, suppress


class Network:
    def __init__(self, port):
        self.url = ""
        # The head of each request so far.
        self.requests = []
        self._port = port
        self._faults = []
        self._relays = []

    def spoil(self, request: str, change):
        """The next request whose first line has that text gets `change(answer)`, and its connection ends."""
        self._faults.append((request, change))

    def sent(self, request: str):
        return [head for head in self.requests if request in head.partition("\r\n")[0]]

    def accept(self, from_client, to_client):
        self._relays.append(asyncio.create_task(self._relay(from_client, to_client)))

    async def close(self):
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    async def _relay(self, from_client, to_client):
        with closing(to_client), suppress(OSError, asyncio.IncompleteReadError):
            head = await from_client.readuntil(b"\r\n\r\n")
            self.requests.append(head.decode("latin-1"))
            fault = next((each for each in self._faults if each[0].encode() in head.split(b"\r\n")[0]), None)
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
            with closing(to_server):
                # One request to a connection, so that an answer ends where its connection does.
                to_server.write(head.replace(b"keep-alive", b"close"))
                upload = asyncio.create_task(_copy(from_client, to_server))
                try:
                    if fault:
                        self._faults.remove(fault)
                        to_client.write(fault[1](await from_server.read()))
                    else:
                        await _copy(from_server, to_client)
                finally:
                    upload.cancel()


async def _copy(reader, writer):
    with suppress(OSError):
        while chunk := await reader.read(2**16):
            writer.write(chunk)
            await writer.drain()


def lost(answer):
    return b""


def answering(status: str, headers=""):
    return lambda _: f"HTTP/1.1 {status}\r\n{headers}Connection: close\r\nContent-Length: 0\r\n\r\n".encode()


@asynccontextmanager
async def unreliable_network(port):
    network = Network(port)
    async with await asyncio.start_server(network.accept, "127.0.0.1", 0) as server:
        network.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield network
        finally:
            await network.close()
