"""The calls on a deployment's schedules, whichever way it is reached."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from datetime import date
from typing import Any

from pressrun.client.job import Job
from pressrun.models import Schedule


class Schedules(ABC):
    """The exports that a deployment starts by itself at set times. It is `press.schedules`."""

    @abstractmethod
    async def put(
        self,
        name: str,
        cron: str,
        export: Mapping[str, Any],
        *,
        timezone: str | None = None,
        paused: bool = False,
    ) -> Schedule:
        """Create or replace it. `export` has the fields of `POST /api/exports`. The default zone is UTC."""

    @abstractmethod
    async def get(self, name: str) -> Schedule: ...

    @abstractmethod
    async def list(self) -> list[Schedule]: ...

    @abstractmethod
    async def delete(self, name: str) -> None:
        """The exports that it has started stay."""

    @abstractmethod
    async def trigger(
        self, name: str, *, today: date | None = None, idempotency_key: str | None = None
    ) -> Job:
        """Start its export now, even if it is paused. Give `today` to make up for the run of another day."""

    @abstractmethod
    async def pause(self, name: str) -> Schedule: ...

    @abstractmethod
    async def resume(self, name: str) -> Schedule:
        """The runs that fell into the pause are not made up for."""
