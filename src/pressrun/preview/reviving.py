"""Keeps a Temporal running for the preview, and starts another when it dies."""

import asyncio
from collections.abc import Callable

from pressrun.client.direct_press import DirectPress, connect_directly
from pressrun.errors import Unavailable
from pressrun.preview.refreshing import Refresher, leave_a_removed_folder, temporal_answers
from pressrun.settings import Settings

_CHECK_SECONDS = 1
# One missed answer may only mean a busy machine.
_MISSED_ANSWERS = 3


async def keep_refreshing(refresher: Refresher, settings: Settings, say: Callable[[str], None]) -> None:
    """Runs until it is cancelled. Only a failure of the first start is raised."""
    has_run = False
    while True:
        try:
            async with connect_directly(settings, private=True) as press:
                has_run = True
                await _refresh_while_it_answers(refresher, press)
                refresher.view.update(state="starting", fault=None)
                say("The preview's own Temporal has stopped. Starting another.")
        except Unavailable as error:
            if not has_run:
                raise
            await refresher.show_fault(error)
        leave_a_removed_folder()


async def _refresh_while_it_answers(refresher: Refresher, press: DirectPress) -> None:
    async with asyncio.TaskGroup() as tasks:
        refreshing, missed = tasks.create_task(refresher.run(press)), 0
        while missed < _MISSED_ANSWERS:
            await asyncio.sleep(0 if missed else _CHECK_SECONDS)
            missed = 0 if await temporal_answers(press) else missed + 1
        refreshing.cancel()
