"""Samples the resident memory of a server and all its descendants."""

import threading
from collections import defaultdict
from contextlib import suppress

import psutil

_KINDS = {"pressrun.processes.child": "children", "start-dev": "Temporal", "chrom": "browser"}


def megabytes_now(pid: int) -> dict[str, list[float]]:
    """For each kind of process, the size of each."""
    server, sizes = psutil.Process(pid), defaultdict(list)
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            kind = next((kind for word, kind in _KINDS.items() if word in command), None)
            if process is server or kind:
                sizes[kind or "worker"].append(process.memory_info().rss / 2**20)
    return sizes


class MemoryWatch:
    def __init__(self, pid: int, every: float = 0.5) -> None:
        self.samples: list[dict[str, list[float]]] = []
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample, args=(pid, every))

    def __enter__(self) -> "MemoryWatch":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def largest_processes(self) -> str:
        peaks: dict[str, float] = defaultdict(float)
        for sample in self.samples:
            for kind, sizes in sample.items():
                peaks[kind] = max(peaks[kind], *sizes)
        return ", ".join(f"{kind} {size:,.0f} MB" for kind, size in peaks.items())

    def _sample(self, pid: int, every: float) -> None:
        while not self._done.wait(every):
            self.samples.append(megabytes_now(pid))
