"""Notices changes to a preview's inputs.

It compares what the paths lead to now with what they led to a moment ago. The system's file events would
miss changes: they follow a folder rather than its name, do not follow links, and never come on some mounts.
"""

import asyncio
import os
import re
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pressrun.preview.inputs import PreviewInputs

_SHORTEST_PAUSE_SECONDS = 0.08
# Large folders are looked at less often, so that watching takes at most this share of a core.
_SHARE_OF_A_CORE = 0.05
_LONGEST_READ = 2**20
_LOG_NAME = re.compile(r".*\.log(\.\d+)?")
_USE_OF_A_LOG = re.compile(rb"""\.log(\.\d+)?\\?["']""")

# Each file's inode, size and times. Its `ctime` tells even of a change that kept the size and the date.
Stamps = dict[str, tuple[int, ...]]


class InputWatcher:
    """Tells whether a preview's inputs have changed since it last looked. Logs do not count."""

    def __init__(self, inputs: PreviewInputs, greeting: str) -> None:
        """`greeting` is the first line that the preview prints, which marks its own log under any name."""
        self._inputs = inputs
        self._greeting = greeting.encode()
        self._stamps = self._take_stamps()
        self._uses_logs: bool | None = None
        self._pause = _SHORTEST_PAUSE_SECONDS

    async def watch(self, on_change: Callable[[], None]) -> None:
        """Runs until it is cancelled."""
        while True:
            await asyncio.sleep(self._pause)
            if await asyncio.to_thread(self.has_changed):
                on_change()

    def has_changed(self) -> bool:
        """Blocking."""
        began = time.thread_time()
        before, self._stamps = self._stamps, self._take_stamps()
        self._pause = max((time.thread_time() - began) / _SHARE_OF_A_CORE, _SHORTEST_PAUSE_SECONDS)
        if all(self._is_log(path) for path, _ in before.items() ^ self._stamps.items()):
            return False
        self._uses_logs = None
        return True

    def _take_stamps(self) -> Stamps:
        inputs = self._inputs
        roots = filter(None, [*inputs.report_folders(), *inputs.data_files(), inputs.files])
        return {path: stamp for root in roots for path, stamp in _stamps(str(root), os.path.realpath(root))}

    def _is_log(self, path: str) -> bool:
        if path in map(str, self._inputs.data_files()):
            return False
        if self._greeting in _ends_of(path):
            return True
        if not _LOG_NAME.fullmatch(path):
            return False
        if self._uses_logs is None:
            others = (other for other in self._stamps if not _LOG_NAME.fullmatch(other))
            self._uses_logs = any(_USE_OF_A_LOG.search(_ends_of(other)) for other in others)
        return not self._uses_logs


def _stamps(path: str, root: str, above: tuple[int, ...] = ()) -> Iterator[tuple[str, tuple[int, ...]]]:
    """As an export reads them: without hidden files, and through the links that stay inside `root`."""
    try:
        facts = os.stat(path)  # noqa: PTH116 (Path would double the cost)
        if not stat.S_ISDIR(facts.st_mode):
            yield path, (facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
            return
        # Not a folder's times, which a hidden file or a log changes too.
        yield path, (facts.st_ino, facts.st_mode)
        with os.scandir(path) as listing:
            entries = [] if facts.st_ino in above else [each for each in listing if each.name[0] != "."]
    except OSError as error:
        yield path, (error.errno or 0,)
        return
    for entry in entries:
        if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(root):
            yield entry.path, (0,)
        else:
            yield from _stamps(entry.path, root, (*above, facts.st_ino))


def _ends_of(path: str) -> bytes:
    """All of a small file, and the start and end of a large one."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                start = file.read(_LONGEST_READ)
                file.seek(max(file.seek(0, os.SEEK_END) - _LONGEST_READ, len(start)))
                return start + file.read(_LONGEST_READ)
    return b""
