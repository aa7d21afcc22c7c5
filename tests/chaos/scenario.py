"""One chaos run: callers keep exports in flight until the faults are over, and then all is checked."""

import asyncio
import itertools
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from tests.chaos.callers import Callers, Export
from tests.chaos.checks import check_file, check_shutdown, check_store, check_stream
from tests.chaos.cluster import open_cluster
from tests.chaos.faults import Blow, Faults
from tests.chaos.orders import seeded_order
from tests.support.s3 import S3Server
from tests.support.waiting import PATIENCE, until

_MOST_EXTRA_EXPORTS = 5000
_SECONDS_PER_FAULT = 3 * PATIENCE
_SECONDS_PER_EXPORT = 10


@dataclass(frozen=True)
class Scenario:
    seed: int
    # At least: more are started for as long as the faults go on.
    exports: int
    callers: int
    # Names of `Faults` methods. These strike one after another, in a seeded order.
    faults: list[str]
    # Each strikes during one of the other faults.
    api_kills: int


@dataclass
class Findings:
    exports: list[Export]
    counts: Counter[str]
    blows: list[tuple[str, Blow]] = field(default_factory=list)
    violations: list[str] = field(default_factory=list)
    seconds: float = 0


async def play(scenario: Scenario, folder: Path, s3: S3Server, say=print) -> Findings:
    async with open_cluster(folder, s3) as cluster, httpx.AsyncClient(timeout=PATIENCE) as http:
        await cluster.start_missing()
        callers = Callers(http, cluster.apis, scenario.seed)
        findings, began = Findings(callers.exports, callers.counts), time.monotonic()
        limit = len(scenario.faults) * _SECONDS_PER_FAULT + scenario.exports * _SECONDS_PER_EXPORT
        async with asyncio.timeout(limit), asyncio.TaskGroup() as tasks:
            striking = tasks.create_task(_strike(scenario, Faults(cluster, callers), callers, findings, say))
            numbers = itertools.takewhile(
                lambda number: number < scenario.exports or not striking.done(),
                range(scenario.exports + _MOST_EXTRA_EXPORTS),
            )
            for _ in range(scenario.callers):
                tasks.create_task(_call(callers, scenario.seed, numbers))
        findings.seconds = time.monotonic() - began

        findings.violations += [f"{name} hit no work" for name, blow in findings.blows if not blow.hit]
        for export in callers.exports:
            findings.violations += await _check_export(callers, export)
        findings.violations += await check_store(cluster, [each.id for each in callers.exports if each.id])
        findings.violations += await check_shutdown(cluster)
        return findings


async def _call(callers: Callers, seed: int, numbers):
    for number in numbers:
        await callers.see_through(seeded_order(seed, number))


async def _strike(scenario: Scenario, faults: Faults, callers: Callers, findings: Findings, say):
    async def strike(name, victim, delay):
        await asyncio.sleep(delay)
        blow = await getattr(faults, name)(victim)
        findings.blows.append((name, blow))
        resumed = f", resumed in {blow.resumed_seconds:.1f} s" if blow.resumed_seconds else ""
        say(f"{name}: hit {blow.hit} {blow.unit}{resumed}; {callers.ended()} exports have ended")

    chance = random.Random(f"{scenario.seed} faults")
    steps = [[name] for name in chance.sample(scenario.faults, len(scenario.faults))]
    for step in chance.sample(steps, scenario.api_kills):
        step.append("kill_api")
    for step in steps:
        # Exports must flow again first, or a fault would be blamed for the one before.
        before = callers.ended()
        await until(lambda before=before: callers.ended() > before, "an export to end")
        await asyncio.gather(*(strike(name, chance.randrange(2), chance.random()) for name in step))


async def _check_export(callers: Callers, export: Export) -> list[str]:
    if export.problem:
        return [f"{export.order.name}: {export.problem}"]
    if violations := check_stream(export.order, export.events):
        return violations
    if await callers.replay(export) != export.events:
        return [f"{export.order.name}: its resumed stream differs from an unbroken one"]
    return check_file(export.order, export.file)
