from tests.chaos.scenario import Scenario, play


async def test_every_export_survives_one_of_each_fault(real_s3, tmp_path):
    # The store is frozen rather than killed: it is shared with other tests, and is slow to start.
    faults = ["kill_worker", "kill_browser", "kill_temporal", "freeze_worker", "freeze_store"]

    findings = await play(
        Scenario(seed=1, exports=12, callers=3, faults=faults, api_kills=1), tmp_path, real_s3
    )

    assert findings.violations == []
    assert {name for name, blow in findings.blows if blow.hit} == {*faults, "kill_api"}
    assert sum(export.file is not None for export in findings.exports) >= 12
    assert findings.counts["streams resumed"] > 0
