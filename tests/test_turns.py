import asyncio
from contextlib import AsyncExitStack

from pressrun.concurrency import Turns


async def is_free(turns, owner):
    async def take():
        async with turns.take(owner):
            pass

    taking = asyncio.create_task(take())
    for _ in range(10):
        await asyncio.sleep(0)
    return not taking.cancel()


async def test_one_export_never_holds_the_last_place():
    turns = Turns(2, long=3600)
    async with turns.take("wide"), turns.take("wide"):
        assert not await is_free(turns, "wide")
        assert await is_free(turns, "small")
        async with turns.take("second"):
            assert not await is_free(turns, "third")


async def test_long_holders_stop_counting_up_to_a_bound():
    turns = Turns(1, long=0)
    async with AsyncExitStack() as holding:
        for owner in "abcd":
            await holding.enter_async_context(turns.take(owner))

        assert not await is_free(turns, "e")
    assert await is_free(turns, "e")
