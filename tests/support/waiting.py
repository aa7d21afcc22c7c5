"""Waiting on conditions. The limits only end a test that has already failed, so they are generous."""

import asyncio
import inspect
import time

PATIENCE = 90


async def until(condition, what="the condition", seconds=PATIENCE):
    """Returns the first true value that `condition` (plain or async) gives."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        await asyncio.sleep(0.03)
