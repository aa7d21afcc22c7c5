"""Finds the folders beside a report whose files count as its own."""

import tomllib
from pathlib import Path
from typing import Any

from pressrun.errors import InvalidInput
from pressrun.reports.definition import BASE_ADVICE, FILE, FOLDER_NAME


def base_folders(folder: Path) -> list[Path]:
    """The report's `base`, then that one's base, and so on."""
    chain = [folder.absolute()]
    while (name := _keys(chain[-1], is_base=len(chain) > 1).get("base")) is not None:
        field = f"{chain[-1].name}/{FILE}: base" if len(chain) > 1 else f"{FILE}: base"
        if not isinstance(name, str) or not FOLDER_NAME.fullmatch(name):
            raise InvalidInput(f"{field}: {BASE_ADVICE}")
        # The report's folder may be a symbolic link, with its base beside either end.
        beside = (each.parent / name for each in (chain[-1], chain[-1].resolve()))
        base = next(filter(Path.is_dir, beside), None)
        if base is None:
            raise InvalidInput(f"{field}: there is no folder {name} beside {chain[-1].name}")
        if any(map(base.samefile, chain)):
            raise InvalidInput(f"{field}: {name} would be its own base")
        chain.append(base)
    return chain[1:]


def is_only_a_base(folder: Path) -> bool:
    """Whether its report.toml does no more than name a further base."""
    return _keys(folder, is_base=False).keys() == {"base"}


def _keys(folder: Path, *, is_base: bool) -> dict[str, Any]:
    try:
        return tomllib.loads((folder / FILE).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        if is_base and not isinstance(error, FileNotFoundError):
            raise InvalidInput(f"{folder.name}/{FILE} cannot be read: {error}") from None
        # A report's own faults are named when its definition is read.
        return {}
