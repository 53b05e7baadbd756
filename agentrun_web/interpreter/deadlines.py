"""A call's time limit."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from agentrun_web.language.failures import Failure, effect_failure

T = TypeVar("T")

_TIME_TO_STOP_S = 0.25


async def within_deadline(seconds: float, work: Awaitable[T]) -> T:
    """At the deadline the work is cancelled. How it takes that says what became of the call."""
    task = asyncio.ensure_future(work)
    try:
        if (await asyncio.wait([task], timeout=seconds))[0]:
            return task.result()
        task.cancel()
        await asyncio.wait([task], timeout=_TIME_TO_STOP_S)
    except asyncio.CancelledError:
        task.cancel()
        raise
    late = f"No answer came within {seconds:g} seconds"
    if not task.done():
        message = f"{late}, and the call is still running."
        raise Failure("effect_outcome_unknown", message, may_have_acted=True)
    if not task.cancelled() and (error := task.exception()) is None:
        message = f"{late}, though one came afterwards."
        raise Failure("effect_deadline_exceeded", message, may_have_acted=True)
    if not task.cancelled() and isinstance(error, Failure):
        raise error
    raise effect_failure("timeout", f"{late}.", may_have_acted=True)
