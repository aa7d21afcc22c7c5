"""Notices saved changes to a preview's sources."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from watchfiles import awatch

from pressrun.errors import Unavailable
from pressrun.preview.sources import Sources

# Changes count as one save until this long passes without any.
_QUIET_MILLIS = 30
_LONGEST_BURST_MILLIS = 500


async def watch(sources: Sources, on_change: Callable[[], None]) -> None:
    """Runs until it is cancelled."""
    trees = {folder for folder in (sources.report, sources.files) if folder}
    data = {sources.data.parent.resolve() / sources.data.name, sources.data.resolve()}

    def is_source(path: Path) -> bool:
        # An export leaves out hidden files, such as .git and an editor's swap file.
        inside = (path.relative_to(tree) for tree in trees if path.is_relative_to(tree))
        return path in data or any(not any(part.startswith(".") for part in each.parts) for each in inside)

    async def watch_folders(folders: set[Path], *, recursive: bool) -> None:
        try:
            async for _ in awatch(
                *folders,
                watch_filter=lambda _, path: is_source(Path(path)),
                step=_QUIET_MILLIS,
                debounce=_LONGEST_BURST_MILLIS,
                recursive=recursive,
                ignore_permission_denied=True,
            ):
                on_change()
        except OSError as error:
            raise Unavailable(f"cannot watch for changes (try WATCHFILES_FORCE_POLLING=1): {error}") from None

    # The data's folder and not the file, which is another file after an editor saves by renaming.
    beside = {file.parent for file in data if not any(map(file.is_relative_to, trees))}
    async with asyncio.TaskGroup() as watchers:
        watchers.create_task(watch_folders(trees, recursive=True))
        if beside:
            watchers.create_task(watch_folders(beside, recursive=False))
