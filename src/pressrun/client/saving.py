"""Writes a downloaded file to disk, whole or not at all."""

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pressrun.errors import InvalidInput


def check_writable(target: Path) -> None:
    """Worth asking first, so that a long export does not end with nowhere to go."""
    folder = target if target.is_dir() else target.parent
    if not folder.is_dir():
        raise InvalidInput(f"cannot write {target}: there is no folder {folder}")
    if not os.access(target if target.exists() else folder, os.W_OK):
        raise InvalidInput(f"cannot write {target}: permission denied")


def write_whole(chunks: Iterable[bytes], target: Path) -> None:
    """An earlier file of that name stays whole until the new one is."""
    is_special = target.exists() and not target.is_file()
    real = target.resolve()
    unfinished = target if is_special else real.with_name(f".pressrun-{secrets.token_hex(8)}")
    try:
        with unfinished.open("wb") as output:
            output.writelines(chunks)
        if not is_special:
            unfinished.replace(real)
    except OSError as error:
        raise InvalidInput(f"cannot write {target}: {error.strerror}") from None
    finally:
        if not is_special:
            with suppress(OSError):
                unfinished.unlink()
