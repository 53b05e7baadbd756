"""A run's journal as its walk meets it: what is recorded is replayed, and the rest is appended.

Until the whole record has been replayed, every lane that reaches something new is held at a gate.
So a recorded failure, or a disagreement with the record, takes effect before anything is sent.
"""

import asyncio
from collections import defaultdict, deque
from dataclasses import dataclass, field

from agentrun_web.interpreter.lanes import suspend
from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.runs.events import Event
from agentrun_web.runs.journal import Journal

_CHOICES = {"if.evaluated", "route.chosen", "escalate.evaluated", "loop.exited", "map.started"}


@dataclass(eq=False)
class Mismatch(Exception):
    place: Place
    cause: str


@dataclass(eq=False, slots=True)
class Request:
    """One request at one place, and the details of its events so far, by type."""

    journal: Journal
    place: Place
    name: str
    events: dict[str, JsonObject] = field(default_factory=dict)

    def append(self, event_type: str, detail: JsonObject) -> int:
        seq = self.journal.append(event_type, self.place, detail, self.name)
        self.events[event_type] = detail
        return seq

    def outcome(self, answered: str, failed: str) -> JsonObject | None:
        """The recorded answer, if there is one. A recorded failure is raised."""
        if failed in self.events:
            raise Failure.from_json(self.events[failed]["error"])
        return self.events.get(answered)


class Recorder:
    def __init__(self, journal: Journal, past: list[Event], attention: asyncio.Event) -> None:
        self.journal = journal
        self.recorded: dict[tuple[str, str], Request] = {}
        self.mismatch: Mismatch | None = None
        self.draining = False
        self.in_flight = 0
        self.attention = attention
        self._numbers: dict[tuple[str, str], int] = {}
        self._unreplayed: defaultdict[tuple[str, str], deque[Event]] = defaultdict(deque)
        self._visited: set[str] = set()
        self._stopped_by: dict[str, int] = {}
        for event in past:
            if event.path:
                self._index(event)
        self.replaying = bool(self._visited)
        if self.replaying:
            self._gate = asyncio.Event()

    def _index(self, event: Event) -> None:
        path = event.path
        while path and path not in self._visited:
            self._visited.add(path)
            path = path.rpartition("/")[0]
        if event.request:
            address = (event.path, event.request)
            if address not in self.recorded:
                place = Place(event.label, event.path)
                self.recorded[address] = Request(self.journal, place, event.request)
            self.recorded[address].events[event.type] = event.detail
            return
        self._unreplayed[event.type, event.path].append(event)
        if event.type == "siblings.stopped":
            self._stopped_by[event.path] = event.detail["index"]

    def emit(self, event_type: str, place: Place, detail: JsonObject) -> None:
        if self.mismatch:
            return
        if event_type == "siblings.stopped":
            # A crash may have come between a lane's failure and this event.
            self._stopped_by[place.execution_path] = detail["index"]
        if recorded := self._unreplayed.get((event_type, place.execution_path)):
            event = recorded.popleft()
            if event_type in _CHOICES and event.detail != detail:
                raise self._diverge(place, "It would now take another path than it took before.")
        else:
            self.journal.append(event_type, place, detail)

    def next_request(self, kind: str, place: Place) -> Request:
        path = place.execution_path
        number = self._numbers[kind, path] = self._numbers.get((kind, path), -1) + 1
        name = f"{kind}.{number}"
        return self.recorded.get((path, name)) or Request(self.journal, place, name)

    def compare(self, request: Request, event_type: str, asked: JsonObject) -> None:
        """Raise unless what is asked now is what was asked before, if anything was."""
        if recorded := request.events.get(event_type):
            for name, value in asked.items():
                if recorded.get(name) is not value and recorded.get(name) != value:
                    cause = f"It would now ask for something else than before: its {name} differs."
                    raise self._diverge(request.place, cause)

    def stopped_by(self, place: Place) -> int | None:
        return self._stopped_by.get(place.execution_path)

    def was_visited(self, place: Place) -> bool:
        return place.execution_path in self._visited

    async def go_live(self) -> None:
        """Await this before doing anything that the record does not hold."""
        if self.replaying:
            await suspend(self._gate.wait())
        if self.draining or self.journal.stopping:
            await asyncio.Future()  # until the walk is cancelled

    def end_replay(self) -> None:
        """Every lane has reached the end of its record, or should have."""
        stopped = tuple(f"{path}/" for path in self._stopped_by)
        for (event_type, path), events in self._unreplayed.items():
            if events and event_type == "node.start" and not path.startswith(stopped):
                self._diverge(Place(events[0].label, path), "It no longer reaches this step.")
                return
        self.replaying = False
        self._gate.set()

    def sending(self) -> "_Sending":
        """The run neither parks nor is handed over while a call is in flight."""
        return _Sending(self)

    def _diverge(self, place: Place, cause: str) -> Mismatch:
        self.mismatch = self.mismatch or Mismatch(place, cause)
        return self.mismatch


@dataclass(slots=True)
class _Sending:
    recorder: Recorder

    def __enter__(self) -> None:
        self.recorder.in_flight += 1

    def __exit__(self, *error: object) -> None:
        self.recorder.in_flight -= 1
        if self.recorder.draining:
            self.recorder.attention.set()
