"""A client as the docs advise one: it repeats a start under its key, and resumes a stream elsewhere."""

import asyncio
import itertools
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import httpx

from tests.chaos.cluster import Instance
from tests.chaos.orders import Order
from tests.support.sse import Sent, all_events, read_events

_RETRY_SECONDS = 0.3
_MOST_TRIES = 1000
_HANG_UP_CHANCE = 0.1


class Refused(Exception):
    """An answer that no fault excuses."""


@dataclass
class Export:
    """What a caller saw of one order."""

    order: Order
    id: str | None = None
    events: list[Sent] = field(default_factory=list)
    file: bytes | None = None
    problem: str | None = None

    @property
    def ended(self) -> bool:
        return bool(self.events) and self.events[-1].name in ("done", "failed")


class Callers:
    def __init__(self, http: httpx.AsyncClient, apis: list[Instance], seed: int):
        self.exports: list[Export] = []
        self.counts: Counter[str] = Counter()
        self.open_streams: Counter[Instance] = Counter()
        self._http = http
        self._apis = apis
        self._seed = seed

    def in_flight(self) -> list[str]:
        return [export.id for export in self.exports if export.id and not export.ended]

    def ended(self) -> int:
        return sum(export.ended for export in self.exports)

    async def see_through(self, order: Order):
        export, chance = Export(order), random.Random(f"{self._seed} caller {order.name}")
        self.exports.append(export)
        turns = itertools.cycle(chance.sample(self._apis, len(self._apis)))
        try:
            export.id = await self._persist("start", turns, self._start, order)
            if await self._persist("start", turns, self._start, order) != export.id:
                raise Refused("its idempotency key gave a second export")
            while not export.ended:
                await self._persist("stream", turns, self._follow, export, chance)
            if export.events[-1].name == "done":
                export.file = await self._persist("download", turns, self._download, export)
        except Refused as error:
            export.problem = str(error)

    async def replay(self, export: Export) -> list[Sent]:
        """The whole stream in one piece."""
        return await all_events(self._http, f"{self._apis[0].address}/api/exports/{export.id}/events")

    async def _persist(self, what, turns, request, *arguments):
        for api in itertools.islice(turns, _MOST_TRIES):
            if api.address:
                with suppress(httpx.TransportError, httpx.HTTPStatusError):
                    return await request(api, *arguments)
                self.counts[f"{what}s repeated"] += 1
            await asyncio.sleep(_RETRY_SECONDS)
        raise Refused(f"its {what} failed {_MOST_TRIES} times")

    async def _start(self, api: Instance, order: Order) -> str:
        headers = {"Idempotency-Key": order.name}
        response = await self._http.post(f"{api.address}/api/exports", json=order.body, headers=headers)
        await _expect(202, response)
        return response.json()["id"]

    async def _follow(self, api: Instance, export: Export, chance: random.Random):
        headers = {"Last-Event-ID": export.events[-1].id} if export.events else {}
        url = f"{api.address}/api/exports/{export.id}/events"
        async with self._http.stream("GET", url, headers=headers) as response:
            await _expect(200, response)
            self.counts["streams resumed"] += bool(headers)
            self.open_streams[api] += 1
            try:
                async for event in read_events(response):
                    export.events.append(event)
                    if chance.random() < _HANG_UP_CHANCE:
                        return
            finally:
                self.open_streams[api] -= 1

    async def _download(self, api: Instance, export: Export) -> bytes:
        response = await self._http.get(f"{api.address}{export.events[-1].data['downloadUrl']}")
        await _expect(200, response)
        return response.content


async def _expect(status: int, response: httpx.Response):
    if response.status_code == 503:
        response.raise_for_status()
    if response.status_code != status:
        await response.aread()
        raise Refused(f"{response.request.url.path} answered {response.status_code}: {response.text}")
