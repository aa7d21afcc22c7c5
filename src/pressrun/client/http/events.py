"""Follows an export's Server-Sent Events, and goes on from the last one when the stream breaks."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import get_args
from urllib.parse import quote

import httpx
import msgspec

from pressrun.client.http.api import Api, Interruption
from pressrun.models import Done, Event, Failed

_KINDS = {kind.name: kind for kind in get_args(Event)}


async def follow_events(api: Api, path: str, after: str | None) -> AsyncGenerator[Event, None]:
    backoff = api.backoff()
    while True:
        try:
            headers = {"Last-Event-ID": quote(after, safe=":")} if after else {}
            async with aclosing(await api.send("GET", path, headers=headers, stream=True)) as response:
                if response.status_code == httpx.codes.NO_CONTENT:
                    return
                if not response.headers.get("content-type", "").startswith("text/event-stream"):
                    raise api.not_pressrun(response)
                backoff = api.backoff()
                with api.interruptions():
                    async for event in _parsed(response.aiter_lines()):
                        after = event.id
                        yield event
                        if isinstance(event, Done | Failed):
                            return
            # An instance that is stopping ends its streams, and another takes over.
            raise Interruption(f"{api.url} ended the events early")
        except Interruption as interruption:
            await asyncio.sleep(backoff.pause_after(interruption))


async def _parsed(lines: AsyncIterator[str]) -> AsyncIterator[Event]:
    """An event counts only once its blank line has come. A newer server's other events are skipped."""
    fields: dict[str, str] = {}
    async for line in lines:
        if line:
            name, _, value = line.partition(":")
            fields[name] = value.removeprefix(" ")
            continue
        if kind := _KINDS.get(fields.get("event", "")):
            yield msgspec.convert(msgspec.json.decode(fields["data"]) | {"id": fields["id"]}, kind)
        fields = {}
