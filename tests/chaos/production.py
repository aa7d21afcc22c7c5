"""Temporal's real server on PostgreSQL, set up by the scripts and settings that deploy/compose.yaml uses."""

import asyncio
import json
import os
import pwd
import random
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs
import psutil
from temporalio.client import Client

from pressrun.embedded.conda import CondaProgram
from pressrun.embedded.temporal import ensure_temporal
from pressrun.errors import SetupError
from tests.support.programs import signal_each, still_running
from tests.support.project import ROOT
from tests.support.waiting import until

# Compose runs a later patch of this release, which has the same schema.
_VERSION = "1.31.0"
_SERVER = platformdirs.user_cache_path("pressrun") / "programs" / f"temporal-server-{_VERSION}"
_SCRIPTS = ROOT / "deploy" / "temporal"
_NAMESPACE = "pressrun"
_USER = "temporal"
_SERVICES = ("FRONTEND", "MATCHING", "HISTORY", "WORKER")


class _Unprivileged(CondaProgram):
    """A program that refuses to run as root. Root's own cache folder is closed to every other user."""

    @property
    def folder(self) -> Path:
        usual = super().folder
        return usual if os.geteuid() else platformdirs.site_cache_path("pressrun") / usual.name


_POSTGRES = _Unprivileged("postgresql", "16.14", "postgres", remedy="Temporal's server needs it")


async def install():
    await _POSTGRES.ensure(print)
    if (_SERVER / "schema").exists():
        return
    if not shutil.which("go"):
        raise SetupError("Temporal's server is built from its source, so install Go: https://go.dev/dl/")
    print(f"Building Temporal's server {_VERSION} into {_SERVER}, which takes some minutes")
    _SERVER.mkdir(parents=True, exist_ok=True)
    module, environment = "go.temporal.io/server", {"GOBIN": str(_SERVER)}
    for program in ("cmd/server", "cmd/tools/sql"):
        await _run(["go", "install", f"{module}/{program}@v{_VERSION}"], environment, cwd=_SERVER)
    (_SERVER / "sql").rename(_SERVER / "temporal-sql-tool")
    source = json.loads(await _run(["go", "mod", "download", "-json", f"{module}@v{_VERSION}"], cwd=_SERVER))
    # Last, since it marks the build as whole. The link breaks if Go's cache is cleared, and is made again.
    (_SERVER / "schema").unlink(missing_ok=True)
    (_SERVER / "schema").symlink_to(Path(source["Dir"], "schema"))


class Daemon:
    """A server that is only ever killed, together with its children."""

    def __init__(self, command: list, log: Path, **options):
        self._command = command
        self._log = log
        self._options = options
        self._process: subprocess.Popen | None = None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    async def start(self, ready):
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )

        async def started():
            assert self.running, f"it did not start:\n{self._log.read_text()[-3000:]}"
            return await ready()

        await until(started, f"{self._log.stem} to start")

    async def kill(self):
        if not self.running:
            return
        parent = psutil.Process(self._process.pid)
        parent.suspend()
        family = [parent, *parent.children(recursive=True)]
        signal_each(family, signal.SIGKILL)
        self._process.wait()
        await until(lambda: not still_running(family), f"{self._log.stem} to end")


class Postgres:
    """One database server on loopback."""

    def __init__(self, port: int, log: Path):
        self.port = port
        self.password = secrets.token_hex(16)
        self._folder = Path(tempfile.mkdtemp(prefix="chaos-postgres-"))
        self._programs = _POSTGRES.folder / "bin"
        self._options = {"cwd": self._folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            shutil.chown(self._folder, nobody.pw_uid)
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        listening = ["-h", "127.0.0.1", "-p", str(port), "-k", "", "-c", "max_connections=200"]
        self._daemon = Daemon([self._programs / "postgres", "-D", "data", *listening], log, **self._options)

    async def create(self):
        (self._folder / "password").write_text(self.password)
        options = [f"--username={_USER}", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
        await _run([self._programs / "initdb", "--no-locale", *options, "data"], **self._options)

    async def start(self):
        async def ready():
            with suppress(AssertionError):
                return await _run([self._programs / "pg_isready", "-h", "127.0.0.1", "-p", str(self.port)])
            return False

        await self._daemon.start(ready)

    async def kill(self):
        await self._daemon.kill()

    async def remove(self):
        await self.kill()
        shutil.rmtree(self._folder)


class ProductionTemporal:
    """Stands in for `DevelopmentTemporal`, and has a database that can be killed by itself."""

    def __init__(self, folder: Path):
        names = [f"{service}_{kind}_PORT" for service in _SERVICES for kind in ("GRPC", "MEMBERSHIP")]
        names += ["FRONTEND_HTTP_PORT", "DB_PORT"]
        ports = dict(zip(names, _low_ports(len(names)), strict=True))
        self.database = Postgres(ports["DB_PORT"], folder / "postgres.log")
        self.port = ports["FRONTEND_GRPC_PORT"]
        self._address = f"127.0.0.1:{self.port}"
        self.environment = {"TEMPORAL_ADDRESS": self._address, "TEMPORAL_NAMESPACE": _NAMESPACE}
        settings = {
            **{name: str(port) for name, port in ports.items()},
            "DB": "postgres12",
            "POSTGRES_SEEDS": "127.0.0.1",
            "POSTGRES_USER": _USER,
            "POSTGRES_PWD": self.database.password,
            "BIND_ON_IP": "127.0.0.1",
            "DYNAMIC_CONFIG_FILE_PATH": str(_SCRIPTS / "dynamic.yaml"),
            "NUM_HISTORY_SHARDS": "512",
            "LOG_LEVEL": "warn",
            "TEMPORAL_VERSION_CHECK_DISABLED": "1",
        }
        command = [_SERVER / "server", "--allow-no-auth", "start"]
        self.server = Daemon(command, folder / "temporal.log", env=settings, cwd=folder)

    async def open(self):
        """Each script runs twice, as it does when Compose is started again."""
        await self.database.create()
        await self.database.start()
        path = [_SERVER, (await ensure_temporal(print)).parent, os.environ["PATH"]]
        settings = self.environment | {
            "PATH": os.pathsep.join(map(str, path)),
            "SQL_HOST": "127.0.0.1",
            "SQL_PORT": str(self.database.port),
            "SQL_PASSWORD": self.database.password,
            "SCHEMAS": str(_SERVER / "schema"),
        }
        for _ in range(2):
            await _run(["sh", _SCRIPTS / "schema.sh"], settings)
        await self.start()
        for _ in range(2):
            await _run(["sh", _SCRIPTS / "namespace.sh"], settings)

    async def start(self):
        async def ready():
            with suppress(RuntimeError):
                self.client = await Client.connect(self._address, namespace=_NAMESPACE)
                return True
            return False

        await self.server.start(ready)

    async def kill(self):
        await self.server.kill()

    async def close(self):
        await self.kill()
        await self.database.remove()


async def _run(command: list, environment: dict[str, str] | None = None, **options) -> str:
    environment = os.environ | (environment or {})
    done = await asyncio.to_thread(
        subprocess.run, command, env=environment, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
    return done.stdout


def _low_ports(count: int) -> list[int]:
    """Free ones. Temporal keeps its membership ports in a SMALLINT, which the system's choice may not fit."""
    free = []
    for port in random.sample(range(20_000, 32_000), 1000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            free.append(port)
        if len(free) == count:
            break
    return free
