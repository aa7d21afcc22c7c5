"""The commands that run one export from start to file."""

import asyncio
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from pressrun.cli.arguments import Output, Report, folder_or_name, with_export_options
from pressrun.errors import InvalidInput


def demo(
    accounts: Annotated[int, typer.Option(help="How many statements.")] = 12, output: Output = None
) -> None:
    """Export the sample combined report, first installing what is missing."""
    from pressrun.cli.serving import install_missing
    from pressrun.exports.options import check_count
    from pressrun.reports.catalog import SAMPLES
    from pressrun.samples.combined import combined_data
    from pressrun.settings import load_settings

    check_count("accounts", accounts, load_settings().max_sections - 1)
    asyncio.run(install_missing())
    asyncio.run(_export(SAMPLES / "combined", combined_data(accounts), output, reuse=False))


@with_export_options
def export(
    report: Report,
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A JSON, CSV, TSV or XLSX file, or - to read it.")
    ],
    output: Output = None,
    files: Annotated[
        Path | None, typer.Option(help="A folder whose files templates see as files/NAME.")
    ] = None,
    **options: Any,
) -> None:
    """Export a report with your data. Ctrl-C cancels it."""
    from pressrun.client import DataFile

    if output and output.is_file() and data.is_file() and output.samefile(data):
        raise InvalidInput(f"{output} is the data itself: choose another output")
    source = DataFile("standard input", sys.stdin.buffer.read()) if data == Path("-") else data
    asyncio.run(_export(folder_or_name(report), source, output, files=files, **options))


async def _export(report: Path | str, data: Any, output: Path | None, **options: Any) -> None:
    from pressrun.cli.following import follow, save
    from pressrun.client import connect

    async with connect(private=True) as press:
        job = await press.start(report, data, **options)
        await save(job, await follow(job, cancel_if_interrupted=True), output)
