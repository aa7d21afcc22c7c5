"""The main loop of a pool's child: read a pickled call, make it, and answer."""

import gc
import importlib
import pickle
import resource
import signal
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from pressrun.errors import ChildFailed, PressrunError, TooLarge, trace_of

LENGTH = struct.Struct("!Q")


def frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(body)) + body


@contextmanager
def _memory_limit(limit: int | None) -> Iterator[None]:
    if limit is None or sys.platform != "linux":
        yield
        return
    before = resource.getrlimit(resource.RLIMIT_DATA)
    ceiling = limit if before[1] == resource.RLIM_INFINITY else min(limit, before[1])
    resource.setrlimit(resource.RLIMIT_DATA, (ceiling, before[1]))
    try:
        yield
    except MemoryError:
        raise TooLarge(f"the work needs more than {limit >> 20} MB of memory (PRESSRUN_MAX_MEMORY)") from None
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


@contextmanager
def _cpu_limit(seconds: float | None) -> Iterator[None]:
    """SIGPROF has no handler here, so it ends the process even inside native code."""
    signal.setitimer(signal.ITIMER_PROF, seconds or 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def shorten_cpu_limit(seconds: float) -> None:
    """Leaves the running call at most this much more CPU time, if it has a limit."""
    if signal.getitimer(signal.ITIMER_PROF)[0] > seconds:
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _answer(request: bytes) -> tuple[object, Exception | None]:
    try:
        function, arguments, cpu_seconds, memory = pickle.loads(request)
        with _cpu_limit(cpu_seconds), _memory_limit(memory):
            return function(*arguments), None
    except PressrunError as error:
        return None, error.with_traceback(None)
    except Exception as error:
        # A library's own exception may not survive pickling.
        unexpected = ChildFailed(f"{type(error).__name__}: {error}")
        unexpected.trace = trace_of(error)
        return None, unexpected


def main() -> None:
    # What the imports make lives for good, so the collector need not look at it, now or later.
    gc.disable()
    for module in sys.argv[1:]:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    this_process = psutil.Process()
    with socket.socket(fileno=0) as channel, channel.makefile("rb") as requests:
        while header := requests.read(LENGTH.size):
            answer = _answer(requests.read(LENGTH.unpack(header)[0]))
            channel.sendall(frame((*answer, this_process.memory_info().rss)))
            del answer


if __name__ == "__main__":
    main()
