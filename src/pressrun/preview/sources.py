"""What a preview is made from."""

from dataclasses import dataclass
from pathlib import Path

from pressrun.errors import InvalidInput
from pressrun.reports.catalog import find_report

_SAMPLES = ("sample.json", "sample.csv")


@dataclass(frozen=True)
class Sources:
    report: Path
    data: Path
    files: Path | None = None


def find_sources(report: str | Path, data: Path | None, files: Path | None, reports: Path | None) -> Sources:
    """Checks only that they exist. What is wrong inside them shows in the page, to be mended there."""
    folder = find_report(report, reports).resolve()
    data = data or next((folder / name for name in _SAMPLES if (folder / name).is_file()), None)
    if data is None:
        raise InvalidInput(f"{folder} has no {' or '.join(_SAMPLES)}: add one, or name a data file")
    if not data.is_file():
        raise InvalidInput(f"{data} is not a file: a preview needs data that it can read again")
    if files and not files.is_dir():
        raise InvalidInput(f"{files} is not a folder of files")
    return Sources(folder, data.absolute(), files and files.resolve())
