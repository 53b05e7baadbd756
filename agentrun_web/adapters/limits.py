"""A connection's concurrency and rate limits, shared by every run that uses it."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

LONGEST_PAUSE_S = 3600.0


class Limiter:
    """Enter it around each call. Callers are served in order of arrival, on one event loop."""

    def __init__(
        self,
        at_once: int,
        per_minute: int | None = None,
        remember_pause: Callable[[float], object] | None = None,
    ) -> None:
        self.at_once = at_once
        self.per_minute = per_minute
        self.paused_until = 0.0
        self._remember_pause = remember_pause
        self._busy = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._next_start = 0.0
        self._pacing = asyncio.Lock()

    async def __aenter__(self) -> bool:
        """False if it has not waited, and so nothing else has run meanwhile."""
        if self._busy < self._room() and not self._waiting:
            self._busy += 1
            if not self._is_paced():
                return False
        else:
            await self._wait_for_room()
        try:
            await self.pace()
        except BaseException:
            self._leave()
            raise
        return True

    async def __aexit__(self, *error: object) -> None:
        self._leave()

    async def pace(self) -> None:
        """Wait until the rate, and any pause that the service asked for, allow one more call."""
        if not self._is_paced():
            return
        async with self._pacing:
            while delay := max(0, self.paused_until - time.time()) or await self._take_turn():
                await asyncio.sleep(delay)

    def _is_paced(self) -> bool:
        return bool(self.per_minute) or self.paused_until > time.time()

    async def _take_turn(self) -> float:
        """0 if the rate allows a call now, which is then counted; otherwise how long to wait."""
        if self.per_minute:
            if (delay := self._next_start - time.time()) > 0:
                return delay
            self._next_start = time.time() + 60 / self.per_minute
        return 0

    def _room(self) -> int:
        return self.at_once

    def pause(self, seconds: float) -> None:
        until = time.time() + min(seconds, LONGEST_PAUSE_S)
        if until > self.paused_until:
            self.paused_until = until
            if self._remember_pause:
                self._remember_pause(until)

    async def _wait_for_room(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._leave()
            raise

    def _leave(self) -> None:
        self._busy -= 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._busy < self._room():
            if not (turn := self._waiting.popleft()).done():
                self._busy += 1
                turn.set_result(None)
