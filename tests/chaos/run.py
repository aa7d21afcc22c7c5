"""`make chaos`: kills and freezes processes while exports run, then prints what came of it."""

import argparse
import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.chaos.scenario import Findings, Scenario, play
from tests.support.s3 import SeaweedFS

_RESUME_SECONDS = 15
_ROUND = [
    *["kill_worker"] * 3,
    *["kill_browser"] * 3,
    "kill_temporal",
    "freeze_worker",
    "kill_store",
    "freeze_store",
]
_API_KILLS_PER_ROUND = 4


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.chaos.run", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="fixes the exports and the order of the faults")
    parser.add_argument("--exports", type=int, default=100, help="at least this many")
    parser.add_argument("--callers", type=int, default=6, help="exports in flight at once")
    parser.add_argument("--rounds", type=int, default=1, help="how often to go through the faults")
    options = parser.parse_args()
    faults, api_kills = _ROUND * options.rounds, _API_KILLS_PER_ROUND * options.rounds
    scenario = Scenario(options.seed, options.exports, options.callers, faults, api_kills)

    _forget_outside_settings()
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    print(f"Seed {options.seed}. Logs are in {folder}, and stay there if anything goes wrong.", flush=True)
    with SeaweedFS(folder / "s3") as s3:
        findings = asyncio.run(play(scenario, folder, s3, lambda line: print(line, flush=True)))
    findings.violations += [
        f"work resumed {blow.resumed_seconds:.1f} s after a worker's death; the target is {_RESUME_SECONDS} s"
        for name, blow in findings.blows
        if name == "kill_worker" and blow.resumed_seconds > _RESUME_SECONDS
    ]
    _print_figures(findings)
    if not findings.violations:
        shutil.rmtree(folder)
    return 1 if findings.violations else 0


def _forget_outside_settings():
    """The developer's own deployment must never be what this runs against."""
    for name in list(os.environ):
        if name.startswith(("PRESSRUN_", "TEMPORAL_", "AWS_")) and name != "PRESSRUN_CHROMIUM":
            del os.environ[name]
    os.environ["TEMPORAL_CONFIG_FILE"] = os.devnull


def _print_figures(findings: Findings):
    orders = [export.order for export in findings.exports]
    figures = {
        "seconds": f"{findings.seconds:.0f}",
        "load average": f"{os.getloadavg()[0]:.1f} on {os.cpu_count()} cores",
        "exports": len(orders),
        "exports done": sum(export.file is not None for export in findings.exports),
        "sections": sum(len(order.titles) for order in orders),
        "pages": sum(len(document) for order in orders for document in order.documents()),
        **dict(sorted(findings.counts.items())),
    }
    for fault in sorted({name for name, _ in findings.blows}):
        blows = [blow for name, blow in findings.blows if name == fault]
        figures[fault] = f"{len(blows)}, hitting {sum(blow.hit for blow in blows)} {blows[0].unit}"
        if seconds := [f"{blow.resumed_seconds:.1f}" for blow in blows if blow.resumed_seconds]:
            figures[fault] += f"; resumed in {', '.join(seconds)} s"
    figures["violations"] = len(findings.violations)
    print()
    for name, figure in figures.items():
        print(f"{name:<20}{figure}")
    for violation in findings.violations:
        print(f"- {violation[:1000]}")


if __name__ == "__main__":
    sys.exit(main())
