"""Real API instances, workers and Temporal, which share nothing but a bucket, a source and destinations."""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack, asynccontextmanager, closing, contextmanager
from pathlib import Path

import psutil
from temporalio.client import Client

from pressrun.embedded.temporal import ensure_temporal
from pressrun.embedded.temporal_server import Server, free_ports, run_server
from pressrun.temporal.runs import REPORT_ATTRIBUTE
from tests.chaos.destinations import Destinations
from tests.chaos.hosts import Host
from tests.chaos.mail import MoodyRelay
from tests.chaos.orders import write_reports
from tests.support.programs import Program, matching, signal_each, still_running
from tests.support.s3 import S3Server


class Instance:
    """One `pressrun` process and its replacements. Each gets a fresh disk, as a container would."""

    def __init__(self, folder: Path, command: str, environment: dict[str, str], host: Host | None = None):
        self.host = host
        self.name = folder.name
        self.folder = folder
        self.address = None
        # Whose Pressrun its next life runs.
        self.python = sys.executable
        # What an earlier version gets instead of settings that it would refuse.
        self.earlier_settings: dict[str, str] = {}
        # Every process that it was seen to start. Only these are ever signalled.
        self.offspring: set[psutil.Process] = set()
        self._command = command
        self._environment = environment
        self._lives: list[Program] = []

    @property
    def program(self) -> Program:
        return self._lives[-1]

    @property
    def pid(self) -> int:
        return self.program.process.pid

    @property
    def is_current(self) -> bool:
        return self.python == sys.executable

    @property
    def running(self) -> bool:
        return bool(self._lives) and self.program.process.poll() is None

    async def start(self):
        disk = self.folder / f"life-{len(self._lives) + 1}"
        (disk / "tmp").mkdir(parents=True)
        own = {"PRESSRUN_HOME": str(disk / "home"), "TMPDIR": str(disk / "tmp")}
        environment = self._environment | own | ({} if self.is_current else self.earlier_settings)
        address, launcher = (self.host.address, self.host.launcher) if self.host else ("127.0.0.1", ())
        arguments = ["api", f"--host={address}", "--port=0"] if self._command == "api" else ["worker"]
        self._lives.append(Program(arguments, environment, disk / "log", disk, self.python, launcher))
        if self._command == "api":
            self.address = await self.program.address()
        else:
            await self.program.says("The worker is serving")

    def descendants(self) -> list[psutil.Process]:
        found = self.program.descendants() if self.running else []
        self.offspring.update(found)
        return found

    def signal_all(self, number: int):
        """The process and its descendants, as when their machine is paused or resumed."""
        self.program.process.send_signal(number)
        signal_each(self.descendants(), number)

    def kill(self):
        """The process alone: its children must go by themselves."""
        self.descendants()
        self.address = None
        self.program.kill()

    async def terminate(self) -> int:
        self.descendants()
        self.address = None
        self.program.process.terminate()
        return await self.program.exit_status()

    def files_left(self) -> list[Path]:
        return [*self.folder.glob("life-*/tmp/*"), *self.folder.glob("life-*/home/*")]

    def destroy(self):
        if self.running:
            self.signal_all(signal.SIGCONT)
            self.kill()
        # A watcher that is killed cannot do its job, and it ends by itself.
        left = matching(
            still_running([*self.offspring]), lambda each: "pressrun-watcher" not in each.cmdline()
        )
        signal_each(left, signal.SIGKILL)
        if self.host:
            self.host.remove()


class DevelopmentTemporal:
    """The development server on an SQLite file, so that it comes back with what it knew."""

    def __init__(self, folder: Path):
        self.server = Server(*free_ports(0))
        self.environment = {"TEMPORAL_ADDRESS": self.server.address}
        self.port = int(self.server.address.rpartition(":")[2])
        self._database = folder / "temporal.db"
        self._running = AsyncExitStack()

    async def start(self):
        program, keywords = await ensure_temporal(print), [REPORT_ATTRIBUTE.name]
        await self._running.enter_async_context(
            run_server(program, self.server, database=self._database, keywords=keywords)
        )
        self.client = await Client.connect(self.server.address)

    async def kill(self):
        """Leaving `run_server` sends SIGKILL."""
        await self._running.aclose()

    open, close = start, kill


class Cluster:
    """One deployment, and the test's own way into its store."""

    def __init__(self, folder: Path, s3: S3Server, temporal, relay, apis: int, workers: int, hosts: bool):
        self.s3 = s3
        self.store_port = int(s3.endpoint.rpartition(":")[2])
        self.temporal = temporal
        self.relay = relay
        self.destinations = destinations = Destinations(folder / "delivered", s3)
        self.inbox = folder / "inbox"
        self.inbox.mkdir()
        self._folder = folder
        targets = [*destinations.plain, *destinations.gated, f"relay={relay.target}"]
        shared = s3.new_store_environment() | {
            **temporal.environment,
            "PRESSRUN_CLEANUP_INTERVAL": "5",
            "PRESSRUN_UPLOAD_IDLE_TIMEOUT": "3",
            "PRESSRUN_DESTINATIONS": ",".join(targets),
            "PRESSRUN_SOURCES": f"inbox={self.inbox}",
            "AWS_CONFIG_FILE": str(destinations.profiles),
        }
        self.bucket, _, self._prefix = shared["PRESSRUN_STORE"].removeprefix("s3://").partition("/")
        # Workers get no reports: they work from the snapshot in the store.
        self.reports = write_reports(folder / "reports")
        self._of_apis = shared | {"PRESSRUN_REPORTS": str(self.reports)}
        self.apis = [Instance(folder / f"api-{n + 1}", "api", self._of_apis) for n in range(apis)]
        self.workers = [Instance(folder / f"worker-{n + 1}", "worker", shared) for n in range(workers)]
        self.instances = [*self.apis, *self.workers]
        for number, instance in enumerate(self.instances, 1):
            instance.earlier_settings = {"PRESSRUN_DESTINATIONS": ",".join(destinations.plain)}
            instance.host = Host(number) if hosts else None

    @property
    def has_earlier_version(self) -> bool:
        return not all(instance.is_current for instance in self.instances)

    @asynccontextmanager
    async def another_api(self, name: str, **settings: str):
        """The callers know nothing of it."""
        api = Instance(self._folder / f"api-{name}", "api", self._of_apis | settings)
        try:
            await api.start()
            yield api
            await api.terminate()
        finally:
            api.destroy()

    async def start_missing(self, instances=None):
        await asyncio.gather(*(each.start() for each in instances or self.instances if not each.running))

    def stored_keys(self, under: str = "") -> list[str]:
        listing = self.s3.client.get_paginator("list_objects_v2")
        pages = listing.paginate(Bucket=self.bucket, Prefix=f"{self._prefix}/{under}")
        names = [entry["Key"] for page in pages for entry in page.get("Contents", [])]
        return [name.removeprefix(f"{self._prefix}/") for name in names if not name.endswith("/")]

    def alter(self, key: str, change):
        """Replaces a stored object by what `change` makes of its bytes."""
        place = {"Bucket": self.bucket, "Key": f"{self._prefix}/{key}"}
        with closing(self.s3.client.get_object(**place)["Body"]) as body:
            self.s3.client.put_object(**place, Body=change(body.read()))

    @contextmanager
    def frozen_store(self):
        """It then accepts connections, and answers none."""
        self.s3._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.s3._process.send_signal(signal.SIGCONT)


@asynccontextmanager
async def open_cluster(
    folder: Path, s3: S3Server, *, apis=2, workers=2, temporal=DevelopmentTemporal, hosts=False
):
    """With Temporal running. The instances start when they are asked to."""
    async with MoodyRelay() as relay, AsyncExitStack() as stack:
        cluster = Cluster(folder, s3, temporal(folder), relay, apis, workers, hosts)
        stack.enter_context(cluster.destinations.gate)
        stack.push_async_callback(cluster.temporal.close)
        for instance in cluster.instances:
            stack.callback(instance.destroy)
        await cluster.temporal.open()
        yield cluster
