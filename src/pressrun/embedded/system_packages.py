"""Installs Debian packages where that needs no password, and words the command where it does."""

import asyncio
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence

_SUDO = ["sudo", "-n"]
_APT_GET = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=120"]


def has_apt() -> bool:
    return shutil.which("apt-get") is not None


def sudo_prefix() -> str:
    return "" if os.geteuid() == 0 else "sudo "


def apt_command(packages: Sequence[str]) -> str:
    """For the user to run."""
    sudo = sudo_prefix()
    return f"{sudo}apt-get update && {sudo}apt-get install -y --no-install-recommends {shlex.join(packages)}"


async def install_with_apt(packages: Sequence[str], say: Callable[[str], None]) -> bool:
    """False if this machine or user cannot, or if it fails. Never asks for a password."""
    if not has_apt():
        return False
    apt_get = _APT_GET if os.geteuid() == 0 else [*_SUDO, *_APT_GET]
    if os.geteuid() != 0 and await run([*apt_get, "--version"]) is not None:
        return False
    say(f"Installing system packages: {apt_command(packages)}")
    # One broken source fails the update, while the packages may well come from another.
    await run([*apt_get, "update"])
    failure = await run([*apt_get, "install", "-y", "--no-install-recommends", *packages])
    if failure is not None:
        say(f"apt-get failed: {failure}")
    return failure is None


async def run(command: Sequence[str]) -> str | None:
    """Run an installer to its end. Returns why it failed, or None."""
    try:
        # Not killed on cancellation: a package manager that is cut short leaves the system half configured.
        ended = await asyncio.to_thread(
            subprocess.run,
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        return str(error)
    if ended.returncode == 0:
        return None
    lines = [line.strip() for line in (ended.stderr.strip() or ended.stdout).splitlines()]
    lines = [line for line in lines if line and not line.startswith("at ")]  # Node's stack frames
    return " ".join(lines[-3:]) or f"exit status {ended.returncode}"
