"""What PDF/A and PDF/UA cost, against the same export without them."""

import shutil
from statistics import median

from benchmarks.memory import MemoryWatch
from benchmarks.server import Server
from benchmarks.speed import seeds
from pressrun.reports.catalog import SAMPLES
from pressrun.samples.combined import combined_data

_VARIANTS = {"plain": [], "archival": ["PDF/A-2b"], "accessible": ["PDF/UA-1"]}


async def standards(server: Server, rounds: int, sections: int = 200) -> None:
    """The variants take turns, so that a change in the machine's speed touches them alike."""
    runs: dict[str, list[tuple[float, int]]] = {name: [] for name in _VARIANTS}
    for name in _VARIANTS:
        await server.export(_write_variant(server, name), combined_data(4, next(seeds)))
    for _ in range(rounds):
        for name, measured in runs.items():
            seconds, status = await server.export(name, combined_data(sections, next(seeds)))
            measured.append((seconds, status["bytes"]))
    medians = {name: tuple(map(median, zip(*measured, strict=True))) for name, measured in runs.items()}
    plain_seconds, plain_size = medians["plain"]
    print()
    for name, (seconds, size) in medians.items():
        print(
            f"{sections:,} accounts, {' and '.join(_VARIANTS[name]) or 'no standard'}: "
            f"{seconds:.1f} s ({seconds / plain_seconds:.2f}×), "
            f"{size / 1e6:.2f} MB ({size / plain_size:.2f}×)"
        )


async def many_tagged_sections(server: Server, sections: int = 10_000) -> None:
    report, tenth = _write_variant(server, "accessible"), max(sections // 10, 1)
    await server.export(report, combined_data(4, next(seeds)))
    shorter, _ = await server.export(report, combined_data(tenth, next(seeds)))
    with MemoryWatch(server.pid) as memory:
        seconds, status = await server.export(report, combined_data(sections, next(seeds)))
    each, each_of_fewer = 1000 * seconds / sections, 1000 * shorter / tenth
    print(
        f"\n{sections:,} tagged accounts: {status['pages']:,} pages, {status['bytes'] / 1e6:.0f} MB, "
        f"{seconds:.0f} s\n"
        f"time per section: {each:.1f} ms, against {each_of_fewer:.1f} ms for {tenth:,} "
        f"({each / each_of_fewer:.2f}×)\n"
        f"largest processes: {memory.largest_processes()}"
    )


def _write_variant(server: Server, name: str) -> str:
    """Of the combined sample."""
    sample = SAMPLES / "combined"
    shutil.copytree(sample, server.home.with_name("reports") / name, dirs_exist_ok=True)
    toml = (sample / "report.toml").read_text()
    server.write_report(name, {"report.toml": f"standards = {_VARIANTS[name]}\n{toml}"})
    return name
