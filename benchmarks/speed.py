"""Pressrun beside the usual pipeline, taking turns."""

import shutil
import tempfile
from contextlib import AsyncExitStack
from itertools import count
from pathlib import Path
from statistics import median

import httpx

from benchmarks.baselines import BarePrints, Gotenberg, NewTabs, merge_with_qpdf
from benchmarks.server import Server
from benchmarks.workload import rendered_pages
from pressrun.embedded.chromium import find_chromium
from pressrun.engines.browser import Browser
from pressrun.engines.chromium import ChromiumEngine
from pressrun.samples.combined import combined_data
from pressrun.settings import Settings

# Every export gets data of its own, so that nothing is reused.
seeds = count(1)


async def compare(server: Server, rounds: int, full_browser: str | None, gotenberg_url: str | None) -> None:
    async with AsyncExitStack() as stack:
        others = await _other_pipelines(stack, full_browser, gotenberg_url)
        print(f"\n| seconds, median of {rounds} | Pressrun | {' | '.join(others)} |")
        print("| --- " * (len(others) + 2) + "|")
        await _times(server, others, 4, 1)
        for accounts in (200, 24, 1):
            times = await _times(server, others, accounts, rounds if accounts > 1 else rounds * 3)
            ours = median(times.pop("Pressrun"))
            cells = [f"{median(each):.2f} ({median(each) / ours:.1f}×)" for each in times.values()]
            label = f"{accounts} accounts" if accounts > 1 else "one section"
            print(f"| {label} | {ours:.2f} | {' | '.join(cells)} |", flush=True)
        await _sizes(server, others["bare prints"])


async def reuse(server: Server, rounds: int) -> None:
    first, again = [], []
    for _ in range(rounds):
        data = combined_data(200, next(seeds))
        first.append((await server.export("combined", data))[0])
        # A change that reaches the statement, its running header and the summary's index.
        data["accounts"][100]["holder"] += " Ltd"
        seconds, status = await server.export("combined", data)
        again.append(seconds)
    print(
        f"\n200 accounts again with one changed: {median(again):.2f} s after {median(first):.2f} s, "
        f"{median(again) / median(first):.0%}; {status['sectionsPrinted']} sections printed"
    )


async def _times(server: Server, others: dict, accounts: int, rounds: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in ("Pressrun", *others)}
    for _ in range(rounds):
        data = combined_data(accounts, next(seeds))
        pages = rendered_pages(data)[accounts == 1 :]
        seconds, status = await server.export("combined" if accounts > 1 else "statements", data)
        assert (status["sectionsPrinted"], status["chartsReused"]) == (len(pages), 0), status
        times["Pressrun"].append(seconds)
        await server.history(status)
        for name, pipeline in others.items():
            times[name].append(await pipeline.seconds(pages))
    return times


async def _other_pipelines(
    stack: AsyncExitStack, full_browser: str | None, gotenberg_url: str | None
) -> dict:
    settings, others = Settings(), {}
    ours = find_chromium(settings.chromium)
    full = full_browser or shutil.which("chromium") or shutil.which("google-chrome")
    if full is None:
        print("No full Chromium was found, so that baseline is left out: give --full-browser.")
    for name, path in (("baseline, full browser", full), ("baseline, headless shell", ours)):
        if path:
            browser = await Browser.launch(Path(path), settings.chromium_sandbox)
            stack.push_async_callback(browser.close)
            print(f"{name}: {browser.version}")
            others[name] = NewTabs(browser)
    if gotenberg_url:
        http = await stack.enter_async_context(httpx.AsyncClient(base_url=gotenberg_url, timeout=120))
        print(f"Gotenberg: {(await http.get('/version')).text}")
        others["Gotenberg"] = Gotenberg(http)
    engine = ChromiumEngine(
        lambda: ours, tabs=settings.cores, print_timeout=120, sandbox=settings.chromium_sandbox
    )
    stack.push_async_callback(engine.close)
    return others | {"bare prints": BarePrints(engine)}


async def _sizes(server: Server, floor: BarePrints) -> None:
    data = combined_data(200, next(seeds))
    _, status = await server.export("no-overlay", data)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{number}.pdf") for number in range(201)]
        for path, pdf in zip(paths, await floor.pdfs(rendered_pages(data)), strict=True):
            path.write_bytes(pdf)
        merge_with_qpdf(paths, Path(scratch, "merged.pdf"))
        plain = Path(scratch, "merged.pdf").stat().st_size
    ours = status["bytes"]
    print(
        f"\n200 accounts with no overlay: {ours / 1e6:.2f} MB; by qpdf {plain / 1e6:.2f} MB; "
        f"{ours / plain:.0%}"
    )
