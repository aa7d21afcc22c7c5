"""Arguments that several commands share."""

import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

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


def chosen_options(flags: dict[str, Any]) -> dict[str, Any]:
    """From what `with_export_options` gives a command."""
    from pressrun.exports.options import object_from_pairs

    objects = {
        option.name: object_from_pairs(f"--{option.name}", map(_member, flags[option.name] or [])) or None
        for option in OPTIONS
        if option.is_object
    }
    return flags | objects


def _member(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    return (key, value) if equals and not text.lstrip().startswith("{") else ("", text)


def _flag(option: Option) -> inspect.Parameter:
    name = option.name.replace("_", "-")
    flags = f"--{name}/--no-{name}" if option.default is True else f"--{name}"
    kind, metavar = (list[str] | None, "KEY=VALUE") if option.is_object else (option.kind, None)
    annotation = Annotated[kind, typer.Option(flags, help=option.meaning, metavar=metavar)]  # type: ignore[valid-type]
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation
    )
