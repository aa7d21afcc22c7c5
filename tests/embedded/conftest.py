"""A bare Debian machine, whose only programs are those that a test gives it."""

import os
import platform
import shutil
import sys
from pathlib import Path

import pytest

from pressrun.embedded import chromium


class Machine:
    def __init__(self, folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        self.folder = folder
        self.bin = folder / "bin"
        self.playwright = folder / "cache/ms-playwright"
        self._monkeypatch = monkeypatch
        self._log = folder / "log"
        self._log.touch()
        self.bin.mkdir()
        for program in ("env", "cp"):
            (self.bin / program).symlink_to(shutil.which(program))

    def program(self, name: str | Path, script: str = "") -> Path:
        path = self.bin / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\necho "$ {path.name} $*" >> {self._log}\n{script}\n')
        path.chmod(0o755)
        return path

    def apt_get(self, **provides: str) -> None:
        """`provides` maps a part of a package's name to a program that installing it brings."""
        copies = (
            f'case "$*" in *{package}*) cp {self.program(self.folder / "packages" / name)} {self.bin};; esac'
            for package, name in provides.items()
        )
        self.program("apt-get", "\n".join(copies))

    def playwright_build(self, build: str, executable: str, script: str = "") -> Path:
        path = self.program(self.playwright / build / executable, script)
        (self.playwright / build / "INSTALLATION_COMPLETE").touch()
        return path

    def log_in_as_user(self) -> None:
        self._monkeypatch.setattr(os, "geteuid", lambda: 1000)

    def become(self, **release: str) -> None:
        self._monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)

    def say(self, line: str) -> None:
        with self._log.open("a") as log:
            print(line, file=log)

    @property
    def log(self) -> list[str]:
        """What was said and, after `$`, what was run, in order."""
        return [line.strip() for line in self._log.read_text().splitlines()]

    @property
    def said(self) -> list[str]:
        return [line for line in self.log if not line.startswith("$")]

    def runs_of(self, program: str) -> list[str]:
        return [line for line in self.log if line.startswith(f"$ {program}")]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path, monkeypatch)
    machine.become(ID="debian")
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setenv("PATH", str(machine.bin))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("PLAYWRIGHT_BROWSERS_PATH", raising=False)
    monkeypatch.setattr(chromium, "_SHELL_PLACES", ())
    monkeypatch.setattr(chromium, "_BROWSER_PLACES", ("~/Applications/Chromium",))
    # A Python whose modules are the machine's programs.
    monkeypatch.setattr(sys, "executable", str(machine.program("python", 'shift; exec "$@"')))
    machine.program("pip")
    machine.program("playwright", "echo 'Failed to download' >&2; exit 1")
    return machine
