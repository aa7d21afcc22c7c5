"""JasperReports as a peer: one warm JVM that fills and exports the same statements. Needs a JDK and Maven."""

import asyncio
import os
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

from benchmarks.server import Server
from benchmarks.speed import seeds
from pressrun.reports.catalog import SAMPLES
from pressrun.reports.data.json_text import encode_json
from pressrun.samples.combined import combined_data

_REPORT = Path(__file__).with_name("jasper_report")
_WARMING_RUNS = 5


async def compare(server: Server, rounds: int) -> None:
    ours, theirs = [], []
    async with warm_jasper() as jasper:
        for _ in range(rounds):
            data = combined_data(200, next(seeds))
            seconds, status = await server.export("combined", data)
            await server.history(status)
            ours.append(seconds)
            theirs.append(await jasper.seconds(data))
    print(
        f"\n200 accounts: {median(ours):.2f} s, against {median(theirs):.2f} s for warm JasperReports "
        f"({median(ours) / median(theirs):.1f} times its time)"
    )


class Jasper:
    def __init__(self, jvm: asyncio.subprocess.Process, scratch: Path) -> None:
        self._jvm = jvm
        self._data = scratch / "data.json"

    async def seconds(self, data: dict) -> float:
        """From the JSON file to the PDF file."""
        self._data.write_bytes(encode_json(data))
        began = time.perf_counter()
        self._jvm.stdin.write(f"{self._data}\n".encode())
        pages = int(await self._jvm.stdout.readline())
        assert pages >= 2 * len(data["accounts"]), pages
        return time.perf_counter() - began


@asynccontextmanager
async def warm_jasper() -> AsyncIterator[Jasper]:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        fetch = ["dependency:copy-dependencies", f"-DoutputDirectory={scratch}"]
        subprocess.run(["mvn", "--quiet", "--file", _REPORT / "pom.xml", *fetch], check=True)
        places = [*scratch.glob("*.jar"), _REPORT, SAMPLES / "combined/assets/fonts"]
        jvm = await asyncio.create_subprocess_exec(
            *("java", "-Djava.awt.headless=true", "-cp", os.pathsep.join(map(str, places))),
            *(_REPORT / "Statements.java", _REPORT / "statements.jrxml"),
            cwd=scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        try:
            jasper = Jasper(jvm, scratch)
            for _ in range(_WARMING_RUNS):
                await jasper.seconds(combined_data(200))
            yield jasper
        finally:
            jvm.stdin.close()
            await jvm.wait()
