"""A child process that cannot outlive this one, even after `kill -9`."""

import asyncio
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

# The watcher reads a pipe that only we hold, so it wakes when we close it or die.
_WATCHER = 'read -r group && { read -r _; kill -9 "-$group"; }; rm -rf "$1" || { sleep 1; rm -rf "$1"; }'


class Tethered:
    """Runs a command in a process group of its own, with a scratch folder that goes when it does."""

    def __init__(self, name: str) -> None:
        self.scratch = Path(tempfile.gettempdir(), f"pressrun-{name}-{secrets.token_hex(4)}")
        self._reaper = threading.Thread(target=self._reap)

    def start(
        self, command: Sequence[str], *, env: Mapping[str, str] = {}, channel: socket.socket | None = None
    ) -> None:
        """`channel` becomes the child's standard input."""
        # First, so that there is no moment at which our death would leave the folder behind.
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "pressrun-watcher", str(self.scratch)],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )
        try:
            self.scratch.mkdir(mode=0o700)
            with (self.scratch / "output.log").open("wb") as output:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL if channel is None else channel.fileno(),
                    stdout=output,
                    stderr=output,
                    env={**os.environ, "TMPDIR": str(self.scratch), **env},
                    start_new_session=True,
                )
        except BaseException:
            self._watcher.communicate()
            raise
        assert self._watcher.stdin is not None
        self._watcher.stdin.write(b"%d\n" % self._process.pid)

    async def start_connected(
        self, command: Sequence[str], *, env: Mapping[str, str] = {}
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Start it with a two-way socket for standard input, and return our end."""
        ours, theirs = socket.socketpair()
        with theirs:
            self.start(command, env=env, channel=theirs)
        try:
            return await asyncio.open_connection(sock=ours, limit=2**30)
        except BaseException:
            self.kill()
            raise

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def last_output(self) -> str:
        try:
            return (self.scratch / "output.log").read_text(errors="replace")[-600:].strip()
        except FileNotFoundError:
            return ""

    def kill(self) -> None:
        """Returns at once, so that it is safe in a task that is being cancelled."""
        if self._reaper.ident is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._reaper.start()

    async def stop(self) -> None:
        self.kill()
        await asyncio.to_thread(self._reaper.join)

    def _reap(self) -> None:
        self._watcher.communicate()
        self._process.wait()
