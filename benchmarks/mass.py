"""Mass runs of one-page letters, from a source to delivered files, with every file checked."""

import asyncio
import gzip
import hashlib
import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks.letters import REPORT, check_letter, letter
from benchmarks.memory import MemoryWatch
from benchmarks.server import Server, started_server

_BAD_ITEMS = 10
_LOOKUPS = 40


@dataclass
class Figures:
    """What one run measured. Times are seconds."""

    count: int
    seconds: float
    first_file: float
    megabytes: float
    events: int
    page: float
    lookup: float
    retry: float
    reissue: float


async def mass_runs(counts: Sequence[int] = (1000, 10_000, 100_000)) -> None:
    """The last run is compared with the one before it, and its look-ups with those of the first."""
    runs = []
    for count in counts:
        runs.append(run := await _measure(count))
        print(
            f"\n{run.count:,} items, every file checked: {run.seconds:.0f} s, "
            f"{run.seconds / run.count * 1000:.1f} ms each\n"
            f"first file after {run.first_file:.1f} s ({run.first_file / run.seconds:.1%}); "
            f"retry of {_BAD_ITEMS} in {run.retry:.1f} s ({run.retry / run.seconds:.1%}); "
            f"one reissue in {run.reissue:.1f} s ({run.reissue / run.seconds:.1%})\n"
            f"largest Python process {run.megabytes:.0f} MB; longest history {run.events:,} events\n"
            f"a page of items {run.page * 1000:.1f} ms; a look-up by key {run.lookup * 1000:.1f} ms"
        )
    if len(runs) > 1:
        first, before, last = runs[0], runs[-2], runs[-1]
        slowing = (last.seconds / last.count) / (before.seconds / before.count)
        print(
            f"\nagainst {before.count:,} items: {slowing:.2f}× "
            f"the time for each, {last.megabytes / before.megabytes:.2f}× the memory\n"
            f"against {first.count:,} items: {last.page / first.page:.2f}× for a page, "
            f"{last.lookup / first.lookup:.2f}× for a look-up"
        )


async def _measure(count: int) -> Figures:
    """On a server of its own, so that the memory is this run's."""
    bad = [count * number // _BAD_ITEMS for number in range(1, _BAD_ITEMS + 1)]
    with tempfile.TemporaryDirectory() as scratch:
        (delivered := Path(scratch, "out")).mkdir()
        with gzip.open(Path(scratch, "letters.jsonl.gz"), "wt") as source:
            for index in range(1, count + 1):
                print(json.dumps(letter(index, whole=index not in bad)), file=source)
        async with started_server(sources=f"in={scratch}", destinations=f"out={delivered}") as server:
            server.write_report("letters", REPORT)
            await server.export("letters", {"letters": [letter(0)]})
            request = {"report": "letters", "split": True, "deliver": "out", "maxFailedItems": _BAD_ITEMS}
            request |= {"source": {"items": "in/letters.jsonl.gz"}, "timeout": 21600}
            with MemoryWatch(server.pid) as memory:
                began = time.perf_counter()
                status = await server.start(json.dumps(request).encode())
                while not any((delivered / status["id"]).glob("*.pdf")):
                    assert "reason" not in await server.status(status)
                    await asyncio.sleep(0.1)
                first_file = time.perf_counter() - began
                assert await _failed_items(server, status) == _BAD_ITEMS
                seconds = time.perf_counter() - began

                path, began = f"/api/exports/{status['id']}", time.perf_counter()
                corrected = {index: letter(index) for index in bad}
                (await server.http.post(f"{path}/retry", json={"items": corrected})).raise_for_status()
                assert await _failed_items(server, status) == 0
                retry = time.perf_counter() - began

            spread = [count * number // _LOOKUPS for number in range(_LOOKUPS)]
            page = await _time_of(server, [f"{path}/items?cursor={index}" for index in spread])
            lookup = await _time_of(server, [f"{path}/items?key={letter(n + 1)['number']}" for n in spread])
            await _check_files(server, path, delivered / status["id"], count)
            megabytes, events = memory.largest_python(), await server.longest_history()

            began, element = time.perf_counter(), letter(count // 2) | {"name": "Moved"}
            answer = await server.http.post(f"{path}/reissue", json={"keys": {element["number"]: element}})
            answer.raise_for_status()
            assert await _failed_items(server, status) == 0
            reissue = time.perf_counter() - began
            [second] = (delivered / status["id"]).glob("*-v2.pdf")
            check_letter(second.read_bytes(), element)
            return Figures(count, seconds, first_file, megabytes, events, page, lookup, retry, reissue)


async def _failed_items(server: Server, status: dict) -> int:
    """Follows the events to the end, as a caller would, without keeping them."""
    async with server.http.stream("GET", status["eventsUrl"]) as events:
        async for _ in events.aiter_bytes():
            pass
    status = await server.status(status)
    assert status["state"] == "done", status
    return status["failedItems"]


async def _time_of(server: Server, urls: list[str]) -> float:
    times = []
    for url in urls:
        began = time.perf_counter()
        assert (await server.http.get(url)).json()["items"]
        times.append(time.perf_counter() - began)
    return median(times)


async def _check_files(server: Server, path: str, folder: Path, count: int) -> None:
    seen, cursor = 0, ""
    # A million files take a quarter of an hour on one core.
    with get_context("spawn").Pool() as pool:
        while cursor is not None:
            page = (await server.http.get(f"{path}/items", params={"limit": 1000, "cursor": cursor})).json()
            pool.starmap(partial(_check_file, folder), enumerate(page["items"], seen + 1))
            seen, cursor = seen + len(page["items"]), page["nextCursor"]
    listed = len((folder / "index.csv").read_bytes().splitlines()) - 1
    assert seen == listed == sum(1 for _ in folder.iterdir()) - 1 == count


def _check_file(folder: Path, index: int, item: dict) -> None:
    expected, pdf = letter(index), (folder / item["filename"]).read_bytes()
    assert (item["index"], item["key"]) == (index, expected["number"]), item
    assert hashlib.sha256(pdf).hexdigest() == item["sha256"], item
    check_letter(pdf, expected)
