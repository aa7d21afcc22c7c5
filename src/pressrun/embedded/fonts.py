"""System fonts, which Chromium falls back on for characters that a report's own fonts lack."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pressrun.embedded.system_packages import apt_command, install_with_apt, sudo_prefix


@dataclass(frozen=True)
class Script:
    """A writing system, and the packages that have a font for it."""

    name: str
    pattern: str
    """Fontconfig's way to ask for a font that can write it."""
    debian_package: str
    fedora_package: str


SCRIPTS = (
    Script("Latin", ":lang=en", "fonts-liberation", "liberation-fonts"),
    Script("Greek", ":lang=el", "fonts-liberation", "liberation-fonts"),
    Script("Cyrillic", ":lang=ru", "fonts-liberation", "liberation-fonts"),
    Script("Arabic", ":lang=ar", "fonts-noto-core", "google-noto-sans-arabic-fonts"),
    Script("Hebrew", ":lang=he", "fonts-noto-core", "google-noto-sans-hebrew-fonts"),
    Script("Devanagari", ":lang=hi", "fonts-noto-core", "google-noto-sans-devanagari-fonts"),
    Script("Bengali", ":lang=bn", "fonts-noto-core", "google-noto-sans-bengali-fonts"),
    Script("Tamil", ":lang=ta", "fonts-noto-core", "google-noto-sans-tamil-fonts"),
    Script("Thai", ":lang=th", "fonts-noto-core", "google-noto-sans-thai-fonts"),
    Script("Chinese", ":lang=zh-cn", "fonts-noto-cjk", "google-noto-sans-cjk-fonts"),
    Script("Japanese", ":lang=ja", "fonts-noto-cjk", "google-noto-sans-cjk-fonts"),
    Script("Korean", ":lang=ko", "fonts-noto-cjk", "google-noto-sans-cjk-fonts"),
    # By one character, a rocket: text fonts with a few smileys do not have it.
    Script("emoji", ":charset=1f680", "fonts-noto-color-emoji", "google-noto-color-emoji-fonts"),
)


def missing_scripts() -> list[Script]:
    if sys.platform == "darwin":
        return []  # macOS comes with all of them.
    return [script for script in SCRIPTS if not _has_font(script)]


async def ensure_fonts(say: Callable[[str], None]) -> None:
    """Fonts that cannot be installed are a notice, since most reports bring their own or need few."""
    missing = missing_scripts()
    if missing and await install_with_apt(_debian_packages(missing), say):
        missing = missing_scripts()
    if not missing:
        say(f"Fonts: {_names(SCRIPTS)}")
        return
    say(
        f"Fonts: none found for {_names(missing)}. Such text prints as empty boxes unless the report "
        f"brings a font for it. Install them with `{_install_command(missing)}`"
    )


def _has_font(script: Script) -> bool:
    try:
        listed = subprocess.run(["fc-list", "--quiet", script.pattern], capture_output=True)
    except OSError:
        return False
    return listed.returncode == 0


def _names(scripts: Sequence[Script]) -> str:
    return ", ".join(script.name for script in scripts)


def _debian_packages(scripts: Sequence[Script]) -> list[str]:
    fontconfig = [] if shutil.which("fc-list") else ["fontconfig"]
    return fontconfig + sorted({script.debian_package for script in scripts})


def _install_command(scripts: Sequence[Script]) -> str:
    if shutil.which("dnf"):
        packages = sorted({script.fedora_package for script in scripts})
        return f"{sudo_prefix()}dnf install -y fontconfig {' '.join(packages)}"
    if shutil.which("pacman"):
        return (
            f"{sudo_prefix()}pacman -S fontconfig ttf-liberation noto-fonts noto-fonts-cjk noto-fonts-emoji"
        )
    if shutil.which("apk"):
        return (
            f"{sudo_prefix()}apk add fontconfig font-liberation font-noto-all font-noto-cjk font-noto-emoji"
        )
    return apt_command(_debian_packages(scripts))
