"""The real `pressrun` program, in processes of its own."""

import asyncio
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.waiting import PATIENCE, until


class Program:
    """A running command, with its standard error in a file."""

    def __init__(self, arguments, environment, log: Path, cwd=None, python=sys.executable, launcher=()):
        # A shell's background job ignores SIGINT, and the command would inherit that.
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        self.log = log
        with log.open("wb") as errors:
            self.process = subprocess.Popen(
                [*launcher, python, "-m", "pressrun", *map(str, arguments)],
                env=os.environ | environment,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=errors,
                stderr=errors,
            )

    @property
    def output(self) -> str:
        return self.log.read_text()

    async def says(self, pattern: str) -> re.Match:
        def found():
            exited = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not exited, f"it exited without saying {pattern!r}:\n{self.output}"
            return match

        return await until(found, repr(pattern))

    async def address(self) -> str:
        return (await self.says(r"Pressrun is at (http://[\w.:]+)"))[1]

    def descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    async def exit_status(self) -> int:
        return await asyncio.to_thread(self.process.wait, PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait()


def command_of(process: psutil.Process) -> str:
    """Empty if it has ended since it was listed."""
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:
        return ""


def matching(
    processes: list[psutil.Process], holds: Callable[[psutil.Process], bool]
) -> list[psutil.Process]:
    """Leaves out any that has ended since it was listed."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if holds(process):
                found.append(process)
    return found


def still_running(processes: list[psutil.Process]) -> list[psutil.Process]:
    return matching(processes, lambda each: each.is_running() and each.status() != psutil.STATUS_ZOMBIE)


def signal_each(processes: list[psutil.Process], number: int) -> None:
    """One may end before its turn, as a parent does when its child is killed."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


async def run(*arguments, environment=None, cwd=None, stdin=b"") -> subprocess.CompletedProcess:
    """Run a command to its end. Its output is bytes, and its standard error text."""
    done = await asyncio.to_thread(
        subprocess.run,
        [sys.executable, "-m", "pressrun", *map(str, arguments)],
        env=os.environ | (environment or {}),
        cwd=cwd,
        input=stdin,
        capture_output=True,
        timeout=PATIENCE * 2,
    )
    done.stderr = done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done
