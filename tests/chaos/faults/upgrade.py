"""A rolling upgrade from an earlier version, in the order that docs/operations.md gives."""

import asyncio
import sys

from tests.chaos.cluster import Instance
from tests.chaos.faults.target import Blow, Target
from tests.chaos.orders import DESTINATIONS, Order, item_run
from tests.support.waiting import until

_EXPORTS_BETWEEN_STEPS = 8
_LONG_EXPORT_CHAPTERS = 20


async def upgrade_worker(target: Target) -> Blow:
    return await _replace_next(target, target.cluster.workers)


async def upgrade_api(target: Target) -> Blow:
    return await _replace_next(target, target.cluster.apis)


async def reopen_earlier_exports(target: Target) -> Blow:
    """Whichever version made them, their idempotency keys, events and files are as they were."""
    callers = target.callers
    earlier = [each for each in callers.exports if each.over and not each.problem and each.attempts[0].file]
    for export in earlier:
        order, [attempt] = export.order, export.attempts
        assert await callers.start(order.body, order.name) == export.id, f"{order.name} has lost its key"
        assert await callers.whole_stream(export.id) == attempt.events, f"{order.name} has other events"
        download = await callers.ask("GET", f"{export.path}/download", 200)
        assert download.content == attempt.file, f"{order.name} has another file"
    return Blow(len(earlier), "exports")


async def use_new_options(target: Target) -> Blow:
    orders = [item_run(f"{target.name}-{to}", 6, to, target.chance) for to in DESTINATIONS]
    return Blow(len(await asyncio.gather(*map(target.callers.see_through, orders))), "exports")


async def _replace_next(target: Target, instances: list[Instance]) -> Blow:
    """Under a long export, and then the mix of versions that results must serve some more."""
    callers, instance = target.callers, next(each for each in instances if each.python != sys.executable)
    long = await callers.begin(Order(target.name, "charted", (2,) * _LONG_EXPORT_CHAPTERS, concurrency=1))
    finishing = asyncio.create_task(callers.finish(long))
    await target.until_at_work(long.id, kind="print_sections")
    in_flight = len(callers.in_flight())
    status = await instance.terminate()
    instance.python = sys.executable
    await instance.start()
    assert status == 0, f"{instance.name} exited with {status}"
    for _ in range(_EXPORTS_BETWEEN_STEPS):
        before = callers.ended()
        await until(lambda before=before: callers.ended() > before, "an export to end")
    await finishing
    return Blow(in_flight, "exports")


def steps(workers: int, apis: int) -> list[list]:
    return (
        [[upgrade_worker]] * workers + [[upgrade_api]] * apis + [[reopen_earlier_exports], [use_new_options]]
    )
