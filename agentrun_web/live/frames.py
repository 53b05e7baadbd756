"""Reads a run's new events once, for all the viewers that are at the same place in it."""

from typing import NamedTuple

from agentrun_web.language import codec
from agentrun_web.runs.events import portion_of
from agentrun_web.storage.gathering import Gathered, attempt

_EVENTS_PER_FRAME = 500


class Frame(NamedTuple):
    text: str | None
    last_seq: int
    has_more: bool


def _read_each(places: list[tuple[str, int]]) -> list[Frame | Exception]:
    frames = {place: attempt(_read, *place) for place in set(places)}
    return [frames[place] for place in places]


frame_after = Gathered(_read_each).ask
"""Takes a run's id and the last `seq` that the viewer has."""


def _read(run_id: str, seq: int) -> Frame:
    events, has_more = portion_of(run_id, after=seq, most=_EVENTS_PER_FRAME)
    if not events:
        return Frame(None, seq, False)
    return Frame(codec.encode({"events": events}).decode(), events[-1]["seq"], has_more)
