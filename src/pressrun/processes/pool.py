"""Runs CPU-heavy or untrusted work in child processes, which a cancel or a time limit kills."""

import asyncio
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar, TypeVarTuple

from pressrun.errors import Crashed, PressrunError
from pressrun.processes.child import LENGTH, frame
from pressrun.processes.tether import Tethered, check_temporary_folder

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

_BLOATED_BYTES = 350 * 2**20
_IDLE_SECONDS_IF_BLOATED = 2.0
_IDLE_SECONDS_IF_EXTRA = 30.0
_BUSY_SECONDS_BEFORE_A_SPARE = 0.5


class _Child:
    def __init__(self) -> None:
        self.process = Tethered("python")
        self.retirement: asyncio.TimerHandle | None = None
        self.resident_bytes = 0

    async def start(self, preload: Sequence[str]) -> None:
        # -P: a module in the user's working folder must not shadow one of ours.
        command = [sys.executable, "-P", "-m", "pressrun.processes.child", *preload]
        self.reader, self.writer = await self.process.start_connected(command, env={"TZ": "UTC"})

    async def ask(self, request: object) -> tuple[object, Exception | None]:
        try:
            self.writer.write(frame(request))
            (length,) = LENGTH.unpack(await self.reader.readexactly(LENGTH.size))
            result, error, self.resident_bytes = pickle.loads(await self.reader.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            if await self._ended_by(signal.SIGPROF):
                raise TimeoutError from None
            check_temporary_folder()
            cause = self.process.last_output().rpartition("\n")[2] or "perhaps it ran out of memory"
            raise Crashed(f"a child process died: {cause}") from None
        return result, error

    async def _ended_by(self, number: signal.Signals) -> bool:
        # Its socket closes a moment before its exit status can be read.
        for _ in range(100):
            if self.process.exit_status is not None:
                break
            await asyncio.sleep(0.01)
        return self.process.exit_status == -number


class Pool:
    """Child processes, kept between calls. Callers bound how many calls run at once."""

    def __init__(self, size: int, preload: Sequence[str] = ()) -> None:
        self._size = size
        self._preload = preload
        self._warm_spare: Callable[[], object] | None = None
        self._all_busy: asyncio.TimerHandle | None = None
        self._adding_spare: asyncio.Task[None] | None = None
        self._children: set[_Child] = set()
        self._idle: list[_Child] = []

    async def warm_up(self, count: int) -> None:
        """Start children ahead of their first call. Does not wait for their imports."""
        while len(self._children) < min(count, self._size):
            self._idle.append(await self._spawn())

    def keep_a_spare(self, warm: Callable[[], object]) -> None:
        """From now on, start one more child whenever all stay busy, so that no export waits for that."""
        self._warm_spare = warm

    async def call(
        self,
        function: Callable[[*Arguments], Result],
        *arguments: *Arguments,
        cpu_seconds: float | None = None,
        memory: int | None = None,
    ) -> Result:
        """Raises TimeoutError past `cpu_seconds`, in which a wait for the store does not count."""
        child = await self._take()
        # A child that is only warming up is about to be the spare.
        if self._warm_spare and function is not self._warm_spare and not self._idle and not self._all_busy:
            self._all_busy = asyncio.get_running_loop().call_later(
                _BUSY_SECONDS_BEFORE_A_SPARE, self._start_spare, self._warm_spare
            )
        result, error = await self._ask(child, (function, arguments, cpu_seconds, memory))
        if error:
            raise error
        return result  # type: ignore[return-value]

    async def close(self) -> None:
        self._warm_spare = None
        self._want_no_spare()
        if self._adding_spare:
            self._adding_spare.cancel()
            await asyncio.wait([self._adding_spare])
        children = list(self._children)
        for child in children:
            self._retire(child)
        await asyncio.gather(*(child.process.stop() for child in children))

    async def _take(self) -> _Child:
        while self._idle and not self._idle[-1].process.running:
            self._retire(self._idle[-1])
        child = self._idle.pop() if self._idle else await self._spawn()
        if child.retirement:
            child.retirement.cancel()
        return child

    def _want_no_spare(self) -> None:
        if self._all_busy:
            self._all_busy.cancel()
        self._all_busy = None

    def _start_spare(self, warm: Callable[[], object]) -> None:
        self._all_busy = None
        if not self._adding_spare or self._adding_spare.done():
            self._adding_spare = asyncio.create_task(self._add_spare(warm))

    async def _add_spare(self, warm: Callable[[], object]) -> None:
        # The next real call meets the same fault, and reports it.
        with suppress(PressrunError):
            await self._ask(await self._spawn(), (warm, (), None, None))

    async def _ask(self, child: _Child, request: object) -> tuple[object, Exception | None]:
        try:
            answer = await child.ask(request)
        except BaseException:
            self._retire(child)
            raise
        self._rest(child)
        return answer

    async def _spawn(self) -> _Child:
        child = _Child()
        await child.start(self._preload)
        self._children.add(child)
        return child

    def _rest(self, child: _Child) -> None:
        self._idle.append(child)
        # Starting a child costs as much as a hundred short calls, so a stream of those does not call for one.
        self._want_no_spare()
        later = asyncio.get_running_loop().call_later
        if child.resident_bytes > _BLOATED_BYTES:
            # Python seldom gives memory back, but the next call may well want what this one loaded.
            child.retirement = later(_IDLE_SECONDS_IF_BLOATED, self._retire, child)
        else:
            child.retirement = later(_IDLE_SECONDS_IF_EXTRA, self._retire_if_extra, child)

    def _retire_if_extra(self, child: _Child) -> None:
        # A spare stays, or every large export would pay for starting it again.
        kept = self._size + (self._warm_spare is not None)
        if len(self._children) > kept and len(self._idle) > 1:
            self._retire(child)

    def _retire(self, child: _Child) -> None:
        if child.retirement:
            child.retirement.cancel()
        if child in self._idle:
            self._idle.remove(child)
        self._children.discard(child)
        child.process.kill()
        child.writer.transport.abort()
