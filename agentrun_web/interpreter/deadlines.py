"""A call's time limit."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from agentrun_web.language.failures import Failure, effect_failure

T = TypeVar("T")

_TIME_TO_STOP_S = 0.25


async def within_deadline(seconds: float, work: Awaitable[T]) -> T:
    """At the deadline the work is cancelled. How it takes that says what became of the call."""
    try:
        async with asyncio.timeout(seconds) as limit:
            result = await work
    except Exception as error:
        _stop_if_cancelled()
        if isinstance(error, Failure) or not limit.expired():
            raise
        raise effect_failure("timeout", f"{_late(seconds)}.", may_have_acted=True) from None
    _stop_if_cancelled()
    if limit.expired():
        message = f"{_late(seconds)}, though one came afterwards."
        raise Failure("effect_deadline_exceeded", message, may_have_acted=True)
    return result


def _late(seconds: float) -> str:
    return f"No answer came within {seconds:g} seconds"


def _stop_if_cancelled() -> None:
    """The work may have swallowed a cancellation that was meant for its whole lane."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


async def abandonable(work: Awaitable[T]) -> T:
    """For others' code, which may not stop when it is cancelled. It is then left running."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        task.cancel()
        if (await asyncio.wait([task], timeout=_TIME_TO_STOP_S))[0]:
            return task.result()
    message = "The call was told to stop, and is still running."
    raise Failure("effect_outcome_unknown", message, may_have_acted=True)
