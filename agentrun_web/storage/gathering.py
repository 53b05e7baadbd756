"""Serves the requests that arrive together with one trip to the database.

A thread for each request would spend more on handing the GIL around than on the work. A trip
begins only after its requests have arrived, so no answer is older than its question.
"""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from agentrun_web.storage.pool import on_pool

P = ParamSpec("P")
Q = TypeVar("Q")
A = TypeVar("A")

_MOST_PER_TRIP = 100
_LONGEST_WAIT_S = 0.05
"""A slow trip, as with a large input, holds up the next for no longer."""


class Gathered(Generic[Q, A]):
    def __init__(self, answer_all: Callable[[list[Q]], Sequence[A | Exception]]) -> None:
        """`answer_all` runs on the pool. An exception that it returns goes to that asker alone."""
        self._answer_all = answer_all
        self._queues: dict[asyncio.AbstractEventLoop, list[tuple[Q, asyncio.Future[A]]]] = {}
        self._servers: dict[asyncio.AbstractEventLoop, asyncio.Task[None]] = {}

    def ask(self, question: Q) -> asyncio.Future[A]:
        loop = asyncio.get_running_loop()
        if loop not in self._queues:
            self._queues[loop] = []
            self._servers[loop] = loop.create_task(self._serve(loop))
        answer = loop.create_future()
        self._queues[loop].append((question, answer))
        return answer

    async def _serve(self, loop: asyncio.AbstractEventLoop) -> None:
        queue = self._queues[loop]
        try:
            while queue:
                questions, answers = zip(*queue[:_MOST_PER_TRIP], strict=True)
                del queue[:_MOST_PER_TRIP]
                trip = on_pool(self._answer_all, list(questions))
                trip.add_done_callback(partial(_hand_out, answers))
                await asyncio.wait([trip], timeout=_LONGEST_WAIT_S)
        finally:
            del self._queues[loop], self._servers[loop]


def _hand_out(
    answers: Sequence[asyncio.Future[A]], trip: asyncio.Future[Sequence[A | Exception]]
) -> None:
    error = trip.exception()
    outcomes = [error] * len(answers) if error else trip.result()
    for answer, outcome in zip(answers, outcomes, strict=True):
        if answer.cancelled():
            continue
        if isinstance(outcome, BaseException):
            answer.set_exception(outcome)
        else:
            answer.set_result(outcome)


def attempt(work: Callable[P, A], *args: P.args, **kwargs: P.kwargs) -> A | Exception:
    try:
        return work(*args, **kwargs)
    except Exception as error:
        return error


def or_raise(outcome: A | Exception) -> A:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
