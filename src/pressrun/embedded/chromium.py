"""Finds or installs a Chromium. A headless shell is preferred: it starts and prints faster."""

import os
import platform
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from pressrun.embedded import playwright
from pressrun.embedded.system_packages import apt_command, has_apt, install_with_apt, run, sudo_prefix
from pressrun.errors import SetupError

DEBIAN_PACKAGE = "chromium-headless-shell"

_SHELL_NAMES = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_SHELL_PLACES = ("/usr/lib/chromium/chromium-headless-shell", "/usr/lib64/chromium-browser/headless_shell")
_SHELLS_OF_PLAYWRIGHT = ("chrome-*/chrome-headless-shell", "chrome-*/headless_shell")

_BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "microsoft-edge")
_BROWSER_PLACES = (
    "/usr/lib/chromium/chromium",
    "/opt/google/chrome/chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "~/Applications/Chromium.app/Contents/MacOS/Chromium",
    "~/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_BROWSERS_OF_PLAYWRIGHT = ("chrome-*/chrome", "chrome-*/*.app/Contents/MacOS/*")


def find_chromium(setting: str | None = None) -> Path:
    """`setting` is the value of PRESSRUN_CHROMIUM: a path, or a name on PATH."""
    if setting:
        if found := shutil.which(os.path.expanduser(setting)):  # noqa: PTH111 (Path would drop a leading ./)
            return Path(found).absolute()
        raise SetupError(
            f"PRESSRUN_CHROMIUM is {setting}, which is not a program that can be run. "
            "Correct it, or unset it and run `pressrun setup`"
        )
    if installed := _installed():
        return installed
    raise SetupError(f"no Chromium was found. Run `pressrun setup`, or {_remedy()}")


async def ensure_chromium(setting: str | None, say: Callable[[str], None]) -> Path:
    chromium = find_chromium(setting) if setting else _installed() or await _install(say)
    # Playwright's build does not bring the system libraries that it needs.
    if chromium.is_relative_to(playwright.browsers_folder()) and (
        failure := await run([str(chromium), "--version"])
    ):
        command = playwright.command_for_user("install-deps", "chromium")
        raise SetupError(f"{chromium} does not start ({failure}). Install its libraries with `{command}`")
    return chromium


async def _install(say: Callable[[str], None]) -> Path:
    if _has_debian_package():
        await install_with_apt([DEBIAN_PACKAGE], say)
        if installed := _installed():
            return installed

    failure = await playwright.download_chromium(say)
    if installed := _installed():
        return installed
    cause = failure or "the download left no browser"
    raise SetupError(f"Chromium could not be installed ({cause}). To go on, {_remedy()}")


def _installed() -> Path | None:
    return next((path for path in _candidates() if _is_usable(path)), None)


def _candidates() -> Iterator[Path]:
    for names, places, build, patterns in (
        (_SHELL_NAMES, _SHELL_PLACES, "chromium_headless_shell", _SHELLS_OF_PLAYWRIGHT),
        (_BROWSER_NAMES, _BROWSER_PLACES, "chromium", _BROWSERS_OF_PLAYWRIGHT),
    ):
        yield from (Path(found) for name in names if (found := shutil.which(name)))
        yield from (Path(place).expanduser() for place in places)
        for folder in playwright.builds(build):
            for pattern in patterns:
                yield from folder.glob(pattern)


def _is_usable(path: Path) -> bool:
    if not (os.access(path, os.X_OK) and path.is_file()):
        return False
    # Ubuntu's Chromium is a snap, or a script that asks for one. A snap cannot see our temporary files.
    if path.resolve().name == "snap":
        return False
    return not (os.access(path, os.R_OK) and _is_script_that_mentions(path, b"/snap/bin/chromium"))


def _is_script_that_mentions(path: Path, words: bytes) -> bool:
    with path.open("rb") as file:
        head = file.read(4096)
    return head.startswith(b"#!") and words in head


def _has_debian_package() -> bool:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return False
    return has_apt() and "ubuntu" not in f"{release['ID']} {release.get('ID_LIKE', '')}"


def _remedy() -> str:
    if _has_debian_package():
        command = apt_command([DEBIAN_PACKAGE])
    elif shutil.which("dnf"):
        command = f"{sudo_prefix()}dnf install -y chromium-headless"
    else:
        command = playwright.command_for_user("install", "--with-deps", "--only-shell", "chromium")
    return f"install it with `{command}`, or set PRESSRUN_CHROMIUM to a Chrome or Chromium"
