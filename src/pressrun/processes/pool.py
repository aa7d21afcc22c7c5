"""Runs CPU-heavy or untrusted work in child processes, which a cancel or a time limit kills."""

import asyncio
import pickle
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar, TypeVarTuple

from pressrun.errors import Crashed
from pressrun.processes.child import LENGTH, frame
from pressrun.processes.tether import Tethered

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

# A call that takes longer stops counting against the pool's size, so that a long merge or an endless
# template does not hold up the short calls of other exports.
_LONG_CALL_SECONDS = 1.0
_BLOATED_BYTES = 350 * 2**20
_IDLE_SECONDS_IF_BLOATED = 2.0
_IDLE_SECONDS_IF_EXTRA = 30.0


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
            cause = self.process.last_output().rpartition("\n")[2] or "perhaps it ran out of memory"
            raise Crashed(f"a child process died: {cause}") from None
        return result, error


class Pool:
    def __init__(self, size: int, preload: Sequence[str] = ()) -> None:
        self._size = size
        self._preload = preload
        self._short_calls = asyncio.Semaphore(size)
        self._all_calls = asyncio.Semaphore(size * 4)
        self._children: set[_Child] = set()
        self._idle: list[_Child] = []

    async def warm_up(self, count: int) -> None:
        """Start children ahead of their first call. Does not wait for their imports."""
        while len(self._children) < min(count, self._size):
            self._idle.append(await self._spawn())

    async def call(
        self,
        function: Callable[[*Arguments], Result],
        *arguments: *Arguments,
        timeout: float | None = None,
        memory: int | None = None,
    ) -> Result:
        """Raises TimeoutError after `timeout` seconds of work, not counting the wait for a child."""
        async with self._all_calls:
            await self._short_calls.acquire()
            loop = asyncio.get_running_loop()
            turn = loop.create_future()
            turn.add_done_callback(lambda _: self._short_calls.release())
            turning_long = loop.call_later(_LONG_CALL_SECONDS, turn.cancel)
            try:
                result, error = await self._ask((function, arguments, memory), timeout)
            finally:
                turning_long.cancel()
                turn.cancel()
        if error:
            raise error
        return result  # type: ignore[return-value]

    async def close(self) -> None:
        children = list(self._children)
        for child in children:
            self._retire(child)
        await asyncio.gather(*(child.process.stop() for child in children))

    async def _ask(self, request: object, timeout: float | None) -> tuple[object, Exception | None]:
        while self._idle and not self._idle[-1].process.running:
            self._retire(self._idle[-1])
        child = self._idle.pop() if self._idle else await self._spawn()
        if child.retirement:
            child.retirement.cancel()
        try:
            async with asyncio.timeout(timeout):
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
        later = asyncio.get_running_loop().call_later
        if child.resident_bytes > _BLOATED_BYTES:
            # Python seldom gives memory back, but the next call may well want what this one loaded.
            child.retirement = later(_IDLE_SECONDS_IF_BLOATED, self._retire, child)
        else:
            child.retirement = later(_IDLE_SECONDS_IF_EXTRA, self._retire_if_extra, child)

    def _retire_if_extra(self, child: _Child) -> None:
        if len(self._children) > self._size:
            self._retire(child)

    def _retire(self, child: _Child) -> None:
        if child.retirement:
            child.retirement.cancel()
        if child in self._idle:
            self._idle.remove(child)
        self._children.discard(child)
        child.process.kill()
        child.writer.transport.abort()
