"""A small export beside one that behaves badly."""

import asyncio
import time
from statistics import median

from benchmarks.server import Server, request
from benchmarks.speed import seeds
from pressrun.samples.combined import combined_data

# The template of each bad export's 64 sections.
_BEHAVIOURS = {
    "endless templates": "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "slow templates": "{% for a in range(200) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    "pages that are never ready": "<script>window.pressrunReady = new Promise(() => {})</script>",
    "endless scripts": "<script>for (;;);</script>",
    "huge tables": "<table>{% for row in range(20000) %}<tr><td>{{ row }}<td>text{% endfor %}</table>",
}
_TOML = '[[section]]\ntemplate = "page.html"\neach = "pages"\ntitle = "Page"\nscripts = {}\n'
_SECONDS_TO_GET_GOING = 5


async def beside_bad_exports(server: Server, rounds: int) -> None:
    alone = median([(await _small_export(server))[1] for _ in range(rounds)])
    print(f"\n| 12 accounts ({alone:.2f} s alone) beside | accepted in, s | done in, s | ratio |")
    print("| --- " * 4 + "|")
    for behaviour, html in _BEHAVIOURS.items():
        toml = _TOML.format(str("<script>" in html).lower())
        server.write_report("bad", {"report.toml": toml, "page.html": html + "{{ item }}"})
        bad = await server.start(request("bad", {"pages": list(range(64))}, concurrency=64, reuse=False))
        await asyncio.sleep(_SECONDS_TO_GET_GOING)
        accepted, done = map(median, zip(*[await _small_export(server) for _ in range(rounds)], strict=True))
        assert (await server.status(bad))["state"] == "rendering", "the bad export ended too soon"
        await server.http.post(f"/api/exports/{bad['id']}/cancel")
        await server.http.get(bad["eventsUrl"])
        print(f"| {behaviour} | {accepted:.2f} | {done:.2f} | {done / alone:.1f}× |", flush=True)


async def _small_export(server: Server) -> tuple[float, float]:
    body, began = request("combined", combined_data(12, next(seeds))), time.perf_counter()
    status = await server.start(body)
    accepted = time.perf_counter() - began
    await server.finish(status)
    return accepted, time.perf_counter() - began
