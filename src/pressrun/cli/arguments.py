"""Arguments that several commands share."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from pressrun.errors import InvalidInput
from pressrun.options import OPTIONS, Option


def _writable(output: Path | None) -> Path | None:
    """Checked first, so that a long export does not end with nowhere to go."""
    if output is not None and output != Path("-"):
        folder = output if output.is_dir() else output.parent
        if not folder.is_dir():
            raise InvalidInput(f"cannot write {output}: there is no folder {folder}")
        if not os.access(output if output.exists() else folder, os.W_OK):
            raise InvalidInput(f"cannot write {output}: permission denied")
    return output


Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        callback=_writable,
        help="A file, a folder, or -. By default, the report's file name.",
    ),
]
Report = Annotated[str, typer.Argument(metavar="REPORT", help="A report's folder, or its name.")]
ExportId = Annotated[str, typer.Argument(metavar="ID")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]


def folder_or_name(report: str) -> Path | str:
    path = Path(report)
    if path.name == "report.toml":
        return path.parent
    return path if (path / "report.toml").is_file() or os.sep in report or report == "." else report


def with_export_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command that takes `**options` a flag for each option of an export."""
    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    command.__signature__ = signature.replace(parameters=[*own, *map(_flag, OPTIONS)])  # type: ignore[attr-defined]
    return command


def _flag(option: Option) -> inspect.Parameter:
    name = option.name.replace("_", "-")
    flags = f"--{name}/--no-{name}" if option.default is True else f"--{name}"
    annotation = Annotated[option.kind, typer.Option(flags, help=option.meaning)]  # type: ignore[name-defined]
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation
    )
