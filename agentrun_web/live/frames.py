"""Reads a run's new events once, for all the viewers that are at the same place in it."""

import asyncio
from typing import NamedTuple

from agentrun_web.language import codec
from agentrun_web.runs.events import portion_of
from agentrun_web.storage.pool import on_pool

_EVENTS_PER_FRAME = 500


class Frame(NamedTuple):
    text: str | None
    last_seq: int
    has_more: bool


# Only reads that have not begun: one under way may be too early to see what a viewer was told of.
_about_to_read: dict[tuple[str, int], asyncio.Task[Frame]] = {}


async def frame_after(run_id: str, seq: int) -> Frame:
    if (run_id, seq) not in _about_to_read:
        _about_to_read[run_id, seq] = asyncio.create_task(_read_soon(run_id, seq))
    return await asyncio.shield(_about_to_read[run_id, seq])


async def _read_soon(run_id: str, seq: int) -> Frame:
    await asyncio.sleep(0)
    del _about_to_read[run_id, seq]
    return await on_pool(_read, run_id, seq)


def _read(run_id: str, seq: int) -> Frame:
    events, has_more = portion_of(run_id, after=seq, most=_EVENTS_PER_FRAME)
    if not events:
        return Frame(None, seq, False)
    return Frame(codec.encode({"events": events}).decode(), events[-1]["seq"], has_more)
