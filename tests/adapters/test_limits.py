import asyncio
import random

import pytest

from agentrun_web.adapters import limits
from agentrun_web.adapters.limits import Limiter


@pytest.fixture
def clock(monkeypatch):
    """Time that moves only when the limiter sleeps."""

    class Clock:
        now = 1000.0

        def time(self):
            return self.now

    clock, yield_once = Clock(), asyncio.sleep

    async def sleep(seconds):
        await yield_once(0)
        clock.now += seconds

    monkeypatch.setattr(limits, "time", clock)
    monkeypatch.setattr(asyncio, "sleep", sleep)
    return clock


@pytest.mark.parametrize("seed", range(10))
async def test_the_limit_holds_and_no_slot_is_lost_when_callers_are_cancelled(seed):
    chance, limiter, inside, peaks = random.Random(seed), Limiter(3), set(), []

    async def call(number):
        async with limiter:
            inside.add(number)
            peaks.append(len(inside))
            try:
                for _ in range(1 + number % 4):
                    await asyncio.sleep(0)
            finally:
                inside.remove(number)

    tasks = [asyncio.create_task(call(number)) for number in range(60)]
    for task in chance.sample(tasks, 30):
        await asyncio.sleep(0)
        task.cancel()
    await asyncio.wait(tasks)
    assert max(peaks) == 3
    peaks.clear()
    await asyncio.gather(*(call(number) for number in range(6)))
    assert max(peaks) == 3


async def test_calls_are_spaced_by_the_rate_and_wait_out_a_pause(clock):
    remembered, started = [], []
    limiter = Limiter(10, per_minute=30, remember_pause=remembered.append)

    async def call():
        async with limiter:
            started.append(clock.now)

    limiter.pause(60)
    limiter.pause(5)
    await asyncio.gather(call(), call(), call())
    assert started == [1060, 1062, 1064]
    assert remembered == [1060]
