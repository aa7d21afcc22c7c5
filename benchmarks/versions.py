"""This version beside another one, taking turns on the same data."""

from collections import Counter, defaultdict
from statistics import median

from benchmarks.memory import cpu_seconds
from benchmarks.server import Server, started_server
from benchmarks.speed import seeds
from pressrun.samples.assessment import assessment_data
from pressrun.samples.combined import combined_data


async def compare(ours: Server, rounds: int, other_python: str) -> None:
    """`other_python` is the interpreter of an environment that has the other version."""
    figures: dict[str, list[list[float]]] = defaultdict(lambda: [[], []])
    async with started_server(other_python) as other:
        await other.export("combined", combined_data(24))
        for _ in range(rounds):
            large, small = next(seeds), next(seeds)
            for column, server in enumerate((ours, other)):
                for name, figure in (await _measure(server, large, small)).items():
                    figures[name][column].append(figure)
    print(f"\n| median of {rounds} | this version | the other | ratio |\n| --- | --- | --- | --- |")
    for name, columns in figures.items():
        here, there = map(median, columns)
        print(f"| {name} | {here:.2f} | {there:.2f} | {here / there:.2f} |", flush=True)


async def _measure(server: Server, large_seed: int, small_seed: int) -> dict[str, float]:
    data, before = combined_data(200, large_seed), cpu_seconds(server.pid)
    seconds, status = await server.export("combined", data)
    await server.history(status)
    spent: Counter[str] = cpu_seconds(server.pid) - before
    data["accounts"][100]["holder"] += " Ltd"
    return {
        "200 accounts, s": seconds,
        "200 accounts, MB": status["bytes"] / 1e6,
        "CPU in Chromium, s": spent["browser"],
        "CPU outside Chromium, s": spent.total() - spent["browser"],
        "200 again with one changed, s": (await server.export("combined", data))[0],
        "the assessment, s": (await server.export("assessment", assessment_data(large_seed)))[0],
        "24 accounts, s": (await server.export("combined", combined_data(24, small_seed)))[0],
    }
