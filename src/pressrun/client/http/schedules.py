"""A deployment's schedules, reached over HTTP."""

from collections.abc import Awaitable, Callable, Mapping
from datetime import date
from typing import Any, TypeVar

import httpx

from pressrun.client.http.api import Api, segment
from pressrun.client.job import Job
from pressrun.client.schedules import Schedules
from pressrun.exports.schedules.fields import check_name
from pressrun.exports.uploads import as_json
from pressrun.models import Schedule, ScheduleList
from pressrun.reports.data.json_text import decode_json

Answer = TypeVar("Answer", Schedule, ScheduleList)


class HttpSchedules(Schedules):
    """`Schedules` whose calls are the routes of the API."""

    def __init__(
        self, api: Api, start_at: Callable[[str, dict[str, Any], str | None], Awaitable[Job]]
    ) -> None:
        """`start_at` starts an export with a path, a query and an idempotency key."""
        self._api = api
        self._start_at = start_at

    async def put(
        self,
        name: str,
        cron: str,
        export: Mapping[str, Any],
        *,
        timezone: str | None = None,
        paused: bool = False,
    ) -> Schedule:
        body = as_json(
            {"cron": cron, "timezone": timezone, "paused": paused, "export": export}, "the schedule"
        )
        headers = {"Content-Type": "application/json"}
        return self._read(await self._api.call("PUT", _path(name), content=body, headers=headers), Schedule)

    async def get(self, name: str) -> Schedule:
        return self._read(await self._api.call("GET", _path(name)), Schedule)

    async def list(self) -> list[Schedule]:
        return self._read(await self._api.call("GET", "/api/schedules"), ScheduleList).items

    async def pause(self, name: str) -> Schedule:
        return self._read(await self._api.call("POST", f"{_path(name)}/pause"), Schedule)

    async def resume(self, name: str) -> Schedule:
        return self._read(await self._api.call("POST", f"{_path(name)}/resume"), Schedule)

    async def delete(self, name: str) -> None:
        await self._api.call("DELETE", _path(name))

    async def trigger(
        self, name: str, *, today: date | None = None, idempotency_key: str | None = None
    ) -> Job:
        return await self._start_at(f"{_path(name)}/trigger", {"today": today}, idempotency_key)

    def _read(self, response: httpx.Response, kind: type[Answer]) -> Answer:
        """Pydantic would read the decimals of an `export` as floats, and a caller may put them back."""
        try:
            return kind.model_validate(decode_json(response.content))
        except ValueError:
            raise self._api.not_pressrun(response) from None


def _path(name: str) -> str:
    check_name(name)
    return f"/api/schedules/{segment(name)}"
