"""`make chaos`: injects faults while exports run, and reports on them. See docs/internals/chaos.md."""

import argparse
import asyncio
import os
import random
import shutil
import sys
import tempfile
import time
from itertools import chain
from math import ceil
from pathlib import Path

from pressrun.errors import SetupError
from tests.chaos import hosts, production
from tests.chaos.cluster import DevelopmentTemporal, open_cluster
from tests.chaos.faults import damage, deliveries, mailing, neighbours, outages, partitions, starts, upgrade
from tests.chaos.scenario import Fault, Findings, Scenario, play
from tests.support.s3 import S3Server, SeaweedFS
from tests.support.waiting import PATIENCE

_RESUME_SECONDS = 15
_MOST_UNKNOWN = 0.01
# An API instance is killed during each of these too.
_WITH_API_KILL = [
    outages.kill_worker,
    outages.kill_temporal,
    outages.kill_store,
    outages.kill_during_delivery,
    deliveries.kill_during_release,
    mailing.kill_while_mailing,
]
_ALONE = [
    outages.kill_worker,
    outages.freeze_worker,
    outages.kill_browser,
    outages.kill_during_upload,
    outages.hang_store,
    deliveries.kill_at_index,
    deliveries.cancel_at_index,
    deliveries.collect_during_retries,
    deliveries.cancel_retry,
    deliveries.unmount_share,
    deliveries.fill_destination,
    deliveries.forbid_deletes,
    mailing.unruly_relay,
    partitions.freeze_while_mailing,
    partitions.freeze_while_releasing,
    starts.growing_source,
    starts.slow_starts,
    neighbours.endless_templates,
    neighbours.pages_never_ready,
    neighbours.crashing_page,
    neighbours.huge_image,
    neighbours.stalled_upload,
    neighbours.reuse_expired_key,
    damage.damage_manifest,
    damage.damage_result,
    damage.damage_cache,
]
_STEPS = [[fault, outages.kill_api] for fault in _WITH_API_KILL] + [[fault] for fault in _ALONE]
# These need the option of that name.
_STEPS_WITH = {
    "production": [[outages.kill_database, outages.kill_api], [outages.kill_database]],
    "hosts": [
        [partitions.cut_off_from_temporal],
        [partitions.cut_off_from_store],
        [partitions.cut_off_from_relay],
    ],
}
_BY_NAME = {fault.__name__: fault for step in chain(_STEPS, *_STEPS_WITH.values()) for fault in step}


def main() -> int:
    options, began = _parse_arguments(), time.monotonic()
    _forget_outside_settings()
    sys.stdout.reconfigure(line_buffering=True)
    try:
        if options.hosts:
            hosts.check_programs()
        if options.production:
            asyncio.run(production.install())
        if options.hosts:
            hosts.enter_own_network()
    except SetupError as error:
        sys.exit(str(error))
    folder, total = Path(tempfile.mkdtemp(prefix="chaos-")), Findings()
    print(f"Logs are in {folder}, and stay there if anything goes wrong.")
    with SeaweedFS(folder / "s3") as s3:
        for seed in options.seed:
            print(f"Seed {seed}")
            findings = asyncio.run(_play_seed(seed, options, folder / f"seed-{seed}", s3))
            if options.timed:
                findings.violations += _slow_resumptions(findings)
            if options.messages and findings.counts["messages unknown"] >= options.messages * _MOST_UNKNOWN:
                findings.violations.append(f"{_MOST_UNKNOWN:.0%} or more of the messages are unknown")
            total.exports += findings.exports
            total.counts += findings.counts
            total.blows += findings.blows
            total.violations += [f"seed {seed}: {violation}" for violation in findings.violations]
    _print_summary(total, options.seed, time.monotonic() - began)
    if not total.violations:
        shutil.rmtree(folder)
    return 1 if total.violations else 0


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.chaos.run", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, nargs="+", default=[1], help="one run for each; it fixes exports and faults")
    add("--exports", type=int, default=100, help="at least this many, over all the seeds")
    add("--callers", type=int, default=6, help="exports in flight at once")
    add("--rounds", type=int, default=1, help="how often each run goes through the faults")
    add("--fault", nargs="+", choices=_BY_NAME, metavar="NAME", help=f"only these of {', '.join(_BY_NAME)}")
    add("--timed", action="store_true", help=f"a killed worker's tasks must resume in {_RESUME_SECONDS} s")
    add("--production", action="store_true", help="use Temporal's real server, on PostgreSQL")
    add("--hosts", action="store_true", help="give each process a host of its own, and cut workers off")
    add(
        "--upgrade-from",
        type=_program,
        metavar="PYTHON",
        help="instead, upgrade from its Pressrun under load",
    )
    add(
        "--messages",
        type=int,
        metavar="N",
        help="instead, send one run of N e-mails while workers are killed",
    )
    add("--kills", type=int, default=50, help="how many, with --messages")
    options = parser.parse_args()
    for option, steps in _STEPS_WITH.items():
        for fault, *_ in steps:
            if fault.__name__ in (options.fault or ()) and not getattr(options, option):
                parser.error(f"{fault.__name__} needs --{option}")
    if options.messages and (options.fault or options.upgrade_from):
        parser.error("--messages takes no --fault and no --upgrade-from")
    if options.upgrade_from and (options.fault or options.upgrade_from == sys.executable):
        parser.error("--upgrade-from needs the Python of another environment, and takes no --fault")
    return options


def _program(path: str) -> str:
    if not shutil.which(path):
        raise argparse.ArgumentTypeError(f"{path} is not a program")
    # Not resolved: a virtual environment's Python is a link to one that lacks its packages.
    return str(Path(shutil.which(path)).absolute())


async def _play_seed(seed: int, options: argparse.Namespace, folder: Path, s3: S3Server) -> Findings:
    temporal = production.ProductionTemporal if options.production else DevelopmentTemporal
    exports = ceil(options.exports / len(options.seed))
    async with open_cluster(folder, s3, temporal=temporal, hosts=options.hosts) as cluster:
        if options.messages:
            steps = [[mailing.many_messages(options.messages, options.kills)]]
            return await play(
                Scenario(seed, 0, 0, steps, options.messages + options.kills * PATIENCE), cluster
            )
        if not options.upgrade_from:
            return await play(Scenario(seed, exports, options.callers, _steps(seed, options)), cluster)
        for instance in cluster.instances:
            instance.python = options.upgrade_from
        steps = upgrade.steps(len(cluster.apis))
        return await play(Scenario(seed, exports, options.callers, steps), cluster)


def _steps(seed: int, options: argparse.Namespace) -> list[list[Fault]]:
    every = _STEPS + [step for name, more in _STEPS_WITH.items() if getattr(options, name) for step in more]
    steps = ([[_BY_NAME[name]] for name in options.fault] if options.fault else every) * options.rounds
    return random.Random(f"{seed} faults").sample(steps, len(steps))


def _slow_resumptions(findings: Findings) -> list[str]:
    return [
        f"work resumed {blow.resumed_seconds:.1f} s after a worker's death; the target is {_RESUME_SECONDS} s"
        for name, blow in findings.blows
        if name == "kill_worker" and blow.resumed_seconds > _RESUME_SECONDS
    ]


def _forget_outside_settings():
    """The developer's own deployment must never be what this runs against."""
    for name in list(os.environ):
        if name.startswith(("PRESSRUN_", "TEMPORAL_", "AWS_")) and name != "PRESSRUN_CHROMIUM":
            del os.environ[name]
    os.environ["TEMPORAL_CONFIG_FILE"] = os.devnull


def _print_summary(findings: Findings, seeds: list[int], seconds: float):
    orders = [export.order for export in findings.exports]
    figures = {
        "seeds": ", ".join(map(str, seeds)),
        "seconds": f"{seconds:.0f}",
        "load average": f"{os.getloadavg()[0]:.1f} on {os.cpu_count()} cores",
        "exports": len(orders),
        "exports done": sum(bool(each.attempts and each.attempts[-1].file) for each in findings.exports),
        "sections": sum(len(order.titles) for order in orders),
        "pages": sum(len(document) for order in orders for document in order.fixed.documents().values()),
        "PDFs delivered": sum(len(order.chapters) for order in orders if order.deliver),
        "items corrected": sum(len(order.broken) for order in orders),
        **dict(sorted(findings.counts.items())),
    }
    for fault in sorted({name for name, _ in findings.blows}):
        blows = [blow for name, blow in findings.blows if name == fault]
        figures[fault] = f"{len(blows)}, hitting {sum(blow.hit for blow in blows)} {blows[0].unit}"
        if waits := [blow.resumed_seconds for blow in blows if blow.resumed_seconds]:
            figures[fault] += f"; resumed in {min(waits):.1f} to {max(waits):.1f} s"
    figures["violations"] = len(findings.violations)
    print()
    for name, figure in figures.items():
        print(f"{name:<24} {figure}")
    for violation in findings.violations:
        print(f"- {violation[:1000]}")


if __name__ == "__main__":
    sys.exit(main())
