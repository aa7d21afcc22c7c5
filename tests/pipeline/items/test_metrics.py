"""The metrics of a run, from its first item to its last delivery."""

from pressrun.client.direct_press import DirectPress
from pressrun.settings import Caller
from tests.support.metrics import values_of
from tests.support.statements import accounts, write_bills
from tests.support.waiting import until


async def test_a_tenant_s_run_is_counted_as_it_goes(deployment, http):
    write_bills(deployment.reports / "counted")
    press = DirectPress(deployment.press.services, Caller(tenant="acme"))

    async def shows(name, value, **labels):
        return await values_of(http, name, report="counted", tenant="acme", **labels) == [value]

    elements = accounts(7)
    elements[0] |= {"stop": "no meter reading"}
    go_on = deployment.engine.hold("Holder5")
    options = {"split": True, "deliver": "out", "hold": True, "max_failed_items": 1, "reuse": False}
    job = await press.start("counted", items=elements, concurrency=1, **options)
    await until(lambda: shows("pressrun_items_remaining", 3), "the first shard to be counted")
    assert await shows("pressrun_held_exports", 0)

    go_on.set()
    await job.wait()
    await until(lambda: shows("pressrun_items_remaining", 0), "the end to be counted")
    assert await shows("pressrun_held_exports", 1)
    assert await shows("pressrun_items_failed_total", 1)
    assert await shows("pressrun_exports_accepted_total", 1)

    await job.release()
    await until(lambda: shows("pressrun_deliveries_total", 6, outcome="sent"), "the deliveries")
    assert await shows("pressrun_held_exports", 0)

    forgotten = await press.start("counted", items=accounts(1), **options)
    await forgotten.wait()
    assert f"held/{forgotten.id}" in deployment.keys("held/")
    await forgotten.delete()
    assert not {f"held/{job.id}", f"held/{forgotten.id}"} & set(deployment.keys("held/"))
