"""What the client and the routes work through."""

import asyncio

from pressrun.engines.base import Engine
from pressrun.exports.intake import Intake
from pressrun.exports.tracker import Tracker
from pressrun.pipeline.steps import StepRunner
from pressrun.store.ledger import Ledger
from pressrun.temporal.connection import Temporal
from pressrun.temporal.runs import Runs


class Services:
    """The connections of one process, and the parts that accept and read back exports over them."""

    def __init__(self, temporal: Temporal, steps: StepRunner, engine: Engine | None) -> None:
        """`engine` is given where this process prints."""
        self.settings = steps.settings
        self.temporal = temporal
        self.ledger = Ledger(steps.store)
        self.runs = Runs(temporal, self.ledger, self.settings)
        self.tracker = Tracker(self.ledger, self.runs)
        self.intake = Intake(steps, self.ledger, self.runs, self._preflight)
        self._engine = engine
        self._engine_has_answered = False

    async def check(self) -> None:
        """Raises `Unavailable`, naming what cannot be reached."""
        await self.temporal.check()
        await asyncio.to_thread(self.ledger.store.check)
        if self._engine:
            await self._engine.version()

    async def _preflight(self) -> None:
        await self.temporal.check()
        # An engine that has worked is waited for. One that never has is more likely a wrong setting.
        if self._engine and not self._engine_has_answered:
            await self._engine.version()
            self._engine_has_answered = True
