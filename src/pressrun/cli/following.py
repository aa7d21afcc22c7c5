"""Follows an export in the terminal, and saves its file."""

import asyncio
import sys
from contextlib import aclosing, suppress
from pathlib import Path

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from pressrun.cli.console import console, say
from pressrun.client import Failed, File, Job, Merging, Preparing, Queued, Rendering, Status
from pressrun.client.job import failure_of
from pressrun.errors import PressrunError

_PATIENCE_SECONDS = 5
_MOST_LISTED = 100
_INCOMPLETE = 3


async def follow(job: Job, *, cancel_if_interrupted: bool) -> Status:
    """Shows progress until the export ends. Raises `ExportFailed` unless it is done."""
    try:
        await _show_progress(job)
    except asyncio.CancelledError:
        if cancel_if_interrupted:
            with suppress(PressrunError):
                await job.cancel("interrupted")
                say(f"Cancelled. `pressrun retry {job.id}` goes on from here.")
        raise
    status = await job.status()
    for warning in status.warnings:
        say(f"warning: {warning}", style="yellow")
    return status


async def write(file: File, output: Path | None) -> Path | None:
    """`-` is standard output."""
    if output == Path("-"):
        sys.stdout.buffer.writelines(file.read())
        return None
    return await file.save(output)


async def save(job: Job, status: Status, output: Path | None) -> Path | None:
    if (path := await write(await job.file(), output)) is None:
        return None
    reused = f", {status.sections_reused} reused" if status.sections_reused else ""
    say(
        f"Wrote {path}: {_counted(status.pages or 0, 'page')}, {(status.bytes or 0) / 1000:,.0f} kB, "
        f"{_counted(status.total, 'section')}{reused}, in {(status.elapsed_millis or 0) / 1000:.1f} s"
    )
    return path


def say_delivery(job: Job, status: Status) -> None:
    if status.totals:
        say(f"Totals: {', '.join(f'{name} {total}' for name, total in status.totals.items())}")
    if (delivery := status.delivery) is None:
        return
    if delivery.state == "held":
        say(f"Held. Look at `pressrun samples {job.id} -o DIR`, and then run `pressrun release {job.id}`.")
    for name, counts in delivery.channels.items():
        say(f"{name}: {', '.join(f'{count:,} {state}' for state, count in counts if count) or 'nothing'}")


async def exit_if_incomplete(job: Job, status: Status) -> None:
    """Lists what needs a person: the items that failed, and those that may not have reached anyone."""
    unresolved = status.delivery.unresolved if status.delivery else 0
    if unresolved and status.matches("held"):
        say(
            f"A release leaves out {_counted(unresolved, 'message')}. "
            f"`pressrun items {job.id} --delivery refused` and `--delivery unknown` say why, "
            f"and `pressrun reissue {job.id} --key KEY=FILE` corrects an item.",
            style="red",
        )
    elif unresolved:
        say(
            f"{_counted(unresolved, 'message')} may not have arrived. "
            f"`pressrun items {job.id} --delivery refused` and `--delivery unknown` list them, "
            f"and `pressrun send {job.id} --key KEY --channel NAME` sends one.",
            style="red",
        )
    if status.failed_items:
        await _list_failed_items(job, status)
    if unresolved or status.failed_items:
        raise typer.Exit(_INCOMPLETE)


async def _list_failed_items(job: Job, status: Status) -> None:
    failed = (await job.item_page(state="failed", limit=_MOST_LISTED)).items
    for item in failed:
        say(f"item {item.index}{f' ({item.key})' if item.key else ''} failed: {item.reason}", style="red")
    if status.failed_items > _MOST_LISTED:
        say(f"`pressrun items {job.id} --state failed` lists them all.")
    flag = "--key KEY=FILE" if all(item.key for item in failed) else "--item INDEX=FILE"
    say(f"{_counted(status.failed_items, 'item')} failed. To correct one: pressrun retry {job.id} {flag}")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


async def _show_progress(job: Job) -> None:
    columns = TextColumn("{task.description:<9}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    hint = asyncio.create_task(_hint_if_queued(job))
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, stage = bar.add_task("queued", total=None), ""
        try:
            async with aclosing(job.events()) as events:
                async for event in events:
                    if isinstance(event, Failed):
                        raise failure_of(event, f"export {job.id} failed")
                    if isinstance(event, Preparing | Rendering):
                        bar.update(task, description=event.name, completed=event.completed, total=event.total)
                    elif isinstance(event, Merging):
                        bar.update(task, description=event.name)
                    if not console.is_terminal and event.name not in (stage, "done"):
                        stage = event.name
                        say(f"queued as {job.id}" if isinstance(event, Queued) else stage)
        finally:
            hint.cancel()


async def _hint_if_queued(job: Job) -> None:
    await asyncio.sleep(_PATIENCE_SECONDS)
    with suppress(PressrunError):
        if (status := await job.status()).waiting_for:
            say(f"Waiting: {status.waiting_for}")
        elif status.state == "queued":
            doing = (
                "No worker has taken it yet" if status.total else "It is being planned, or waits for a worker"
            )
            say(f"{doing}. If none is running, start `pressrun worker`.")
