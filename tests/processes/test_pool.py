import asyncio
import os
import time

import psutil
import pytest

from pressrun.errors import Crashed, InvalidInput, TooLarge
from pressrun.processes.pool import Pool
from pressrun.reports.definition import parse_definition
from tests.support.waiting import until


@pytest.fixture
async def pool():
    pool = Pool(1)
    yield pool
    await pool.close()


async def test_a_child_is_kept_between_calls_and_after_an_error(pool):
    child = await pool.call(os.getpid)

    with pytest.raises(InvalidInput, match="not valid TOML"):
        await pool.call(parse_definition, "=")
    with pytest.raises(RuntimeError, match="ValueError"):
        await pool.call(int, "x")

    assert await pool.call(os.getpid) == child != os.getpid()


async def test_the_time_limit_kills_native_code_and_spares_a_wait(pool):
    child = await pool.call(os.getpid)

    await pool.call(time.sleep, 0.3, cpu_seconds=0.1)
    with pytest.raises(TimeoutError):
        await pool.call(sum, range(10**15), cpu_seconds=0.1)

    await until(lambda: not psutil.pid_exists(child), "the child to end")
    assert await pool.call(abs, -1) == 1


async def test_a_spare_is_started_while_every_child_is_busy(pool):
    pool.keep_a_spare(os.getpid)
    endless = asyncio.create_task(pool.call(time.sleep, 3600))

    await until(lambda: pool._idle, "a spare")

    assert endless.cancel()


async def test_no_spare_is_wanted_once_a_child_has_come_free(pool, monkeypatch):
    monkeypatch.setattr("pressrun.processes.pool._BUSY_SECONDS_BEFORE_A_SPARE", 3600)
    pool.keep_a_spare(os.getpid)
    call = asyncio.create_task(pool.call(time.sleep, 0))
    while not pool._all_busy:
        assert not call.done()
        await asyncio.sleep(0)
    timer = pool._all_busy

    await call

    assert timer.cancelled()


async def test_a_child_that_dies_is_a_crash_and_is_replaced(pool):
    with pytest.raises(Crashed):
        await pool.call(os._exit, 1)

    assert await pool.call(abs, -1) == 1


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces the limit")
async def test_the_memory_limit_is_named(pool):
    with pytest.raises(TooLarge, match="PRESSRUN_MAX_MEMORY"):
        await pool.call(bytearray, 2**31, memory=2**29)
