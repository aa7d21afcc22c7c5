"""Playwright's builds of Chromium, for systems that have no usable package of their own.

Only its downloader is needed, and only once, so it goes into the cache folder rather than into every install.
"""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import platformdirs

from pressrun.embedded.system_packages import run

_REQUIREMENT = "playwright>=1.50"


def browsers_folder() -> Path:
    if (chosen := os.environ.get("PLAYWRIGHT_BROWSERS_PATH", "0")) not in ("", "0"):
        return Path(chosen).absolute()
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches/ms-playwright"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ms-playwright"


def builds(name: str) -> list[Path]:
    """The finished downloads, newest first."""
    folders = (mark.parent for mark in browsers_folder().glob(f"{name}-[0-9]*/INSTALLATION_COMPLETE"))
    return sorted(folders, key=lambda folder: (len(folder.name), folder.name), reverse=True)


async def download_chromium(say: Callable[[str], None]) -> str | None:
    """Returns why it failed, or None."""
    say(f"Downloading Playwright's build of Chromium into {browsers_folder()}")
    return await run(_getting_playwright()) or await run(_playwright("install", "--only-shell", "chromium"))


def command_for_user(*arguments: str) -> str:
    """A shell command that gets Playwright and runs it. It asks for a password itself where it needs one."""
    return f"{shlex.join(_getting_playwright())} && {shlex.join(_playwright(*arguments))}"


def _folder() -> Path:
    return platformdirs.user_cache_path("pressrun") / "programs" / "playwright"


def _getting_playwright() -> list[str]:
    # An environment that uv made has no pip.
    with_uv = ["uv", "pip", "install", "--python", sys.executable]
    install = with_uv if shutil.which("uv") else [sys.executable, "-m", "pip", "install"]
    return [*install, "--quiet", "--upgrade", "--target", str(_folder()), _REQUIREMENT]


def _playwright(*arguments: str) -> list[str]:
    return ["env", f"PYTHONPATH={_folder()}", sys.executable, "-m", "playwright", *arguments]
