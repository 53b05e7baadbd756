"""A call's time limit."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from agentrun_web.language.failures import Failure, effect_failure

T = TypeVar("T")

_TIME_TO_STOP_S = 0.25


async def within_deadline(seconds: float, work: Awaitable[T]) -> T:
    """At the deadline the work is cancelled. How it takes that says what became of the call."""
    task, is_late = asyncio.current_task(), False
    assert task

    def expire() -> None:
        nonlocal is_late
        is_late = task.cancel()

    # `asyncio.timeout` would take a tenth of a whole step, and leave most of this to be done still.
    timer = task.get_loop().call_later(seconds, expire)
    try:
        result = await work
    except (Exception, asyncio.CancelledError) as error:
        if isinstance(error, Failure) or not is_late:
            raise
        raise effect_failure("timeout", f"{_late(seconds)}.", may_have_acted=True) from None
    finally:
        timer.cancel()
        # The work may have swallowed a cancellation that was meant for its whole lane.
        if task.uncancel() if is_late else task.cancelling():
            raise asyncio.CancelledError
    if is_late:
        message = f"{_late(seconds)}, though one came afterwards."
        raise Failure("effect_deadline_exceeded", message, may_have_acted=True)
    return result


def _late(seconds: float) -> str:
    return f"No answer came within {seconds:g} seconds"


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
