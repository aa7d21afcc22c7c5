"""Reads Server-Sent Events as a browser would."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Sent:
    name: str
    id: str
    data: dict


async def read_events(response):
    """From an open httpx stream."""
    fields = {}
    async for line in response.aiter_lines():
        if line:
            name, _, value = line.partition(":")
            fields[name] = value.removeprefix(" ")
            continue
        if "data" in fields:
            yield Sent(fields["event"], fields["id"], json.loads(fields["data"]))
        fields = {}


async def all_events(http, url, **options) -> list[Sent]:
    async with http.stream("GET", url, **options) as response:
        assert response.status_code == 200, await response.aread()
        return [event async for event in read_events(response)]
