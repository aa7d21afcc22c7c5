"""One worker against two, each held to a core of its own."""

import os
import sys
from statistics import median

from benchmarks.server import Server, running, started_server
from benchmarks.speed import seeds
from pressrun.samples.combined import combined_data

_EXPORTS = {
    "200 accounts in one PDF": {},
    "200 accounts as a mass run": {"split": True, "maxFailedItems": 1},
}


async def one_against_two(rounds: int) -> None:
    """The API and Temporal may use any core, so a lone worker has more of its own core than each of two."""
    first, second, *_ = sorted(os.sched_getaffinity(0))
    async with started_server(command="api") as server, _worker(server, first):
        alone = await _times(server, rounds)
        async with _worker(server, second):
            together = await _times(server, rounds)
    print(f"\n| seconds, median of {rounds} | one worker | two workers | gain |\n| --- | --- | --- | --- |")
    for name, one, two in zip(_EXPORTS, alone, together, strict=True):
        print(f"| {name} | {one:.2f} | {two:.2f} | {one / two:.2f}× |", flush=True)


def _worker(server: Server, core: int):
    command = ["taskset", "--cpu-list", str(core), sys.executable, "-m", "pressrun", "worker"]
    return running(command, server.environment, server.home.with_name(f"worker-{core}"), "worker is serving")


async def _times(server: Server, rounds: int) -> list[float]:
    async def seconds(options: dict) -> float:
        return (await server.export("combined", combined_data(200, next(seeds)), **options))[0]

    await seconds({})
    return [median([await seconds(options) for _ in range(rounds)]) for options in _EXPORTS.values()]
