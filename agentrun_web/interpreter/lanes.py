"""Concurrency within one run.

A lane is one line of execution: the run itself, a map item or a parallel branch. A lane that waits
for a person or a distant time is suspended and gives up its slot. When every lane of a fan-out is
suspended so is the lane above, and when that reaches the top nothing in the run can move.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Generic, Protocol, TypeVar

from agentrun_web.interpreter.host import Ending, Host
from agentrun_web.interpreter.requests import Place
from agentrun_web.language.failures import Failure

T = TypeVar("T")


class Slots(Protocol):
    """What a lane holds a place in."""

    def release(self) -> None: ...

    async def acquire(self) -> None: ...


current_slots: ContextVar[Slots | None] = ContextVar("current_slots", default=None)


async def suspend(until: Awaitable[T]) -> T:
    """Wait without holding a slot. `until` may be cancelled, but must not fail."""
    slots = current_slots.get()
    if slots is None:
        return await until
    slots.release()
    result = await until
    await slots.acquire()
    return result


async def fan_out(
    host: Host, place: Place, count: int, limit: int, lane: Callable[[int], Awaitable[T]]
) -> list[T]:
    """Run `count` lanes, `limit` at a time. The first to raise cancels the rest."""
    failed_before = host.stopped_by(place)
    indices = range(count) if failed_before is None else range(failed_before, failed_before + 1)
    results = await _FanOut(host, place, indices, limit, lane).run()
    return [results[index] for index in range(count)]


class _FanOut(Generic[T]):
    def __init__(
        self,
        host: Host,
        place: Place,
        indices: range,
        limit: int,
        lane: Callable[[int], Awaitable[T]],
    ) -> None:
        self._host = host
        self._place = place
        self._limit = limit
        self._lane = lane
        self._above = current_slots.get()
        self._count = len(indices)
        self._unstarted = iter(indices)
        self._resuming: deque[asyncio.Future[None]] = deque()
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._results: dict[int, T] = {}
        self._busy = 0
        self._suspended = False
        self._waking = asyncio.Lock()
        self._done = asyncio.get_running_loop().create_future()

    async def run(self) -> dict[int, T]:
        while self._busy < self._limit and self._start_next():
            self._busy += 1
        try:
            if self._count:
                await self._done
        finally:
            if self._tasks:
                self._cancel_lanes()
                await asyncio.wait(self._tasks.values())
        return self._results

    def release(self) -> None:
        if self._done.done():
            return
        if self._resuming:
            self._resuming.popleft().set_result(None)
        elif not self._start_next():
            self._busy -= 1
            if not self._busy and self._above:
                self._suspended = True
                self._above.release()

    async def acquire(self) -> None:
        async with self._waking:
            if self._suspended and self._above:
                await self._above.acquire()
                self._suspended = False
        if self._busy < self._limit:
            self._busy += 1
        else:
            turn = asyncio.get_running_loop().create_future()
            self._resuming.append(turn)
            await turn

    def _start_next(self) -> bool:
        index = next(self._unstarted, None)
        if index is not None:
            self._tasks[index] = asyncio.create_task(self._run_lane(index))
        return index is not None

    async def _run_lane(self, index: int) -> None:
        current_slots.set(self)
        try:
            self._results[index] = await self._lane(index)
        except Exception as error:
            del self._tasks[index]
            if not self._done.done():
                self._done.set_exception(error)
                self._cancel_lanes()
                # Any other error is the host's own, and the siblings go on once it is mended.
                if isinstance(error, Failure | Ending):
                    self._host.siblings_stopped(self._place, index)
            return
        del self._tasks[index]
        if len(self._results) < self._count:
            self.release()
        elif not self._done.done():
            self._done.set_result(None)

    def _cancel_lanes(self) -> None:
        for task in self._tasks.values():
            if not task.cancelling():
                task.cancel()
