"""The state at a step of a past run. The journal holds no states, so this replays it."""

import asyncio
import re
from contextlib import suppress
from typing import Any

from agentrun_web.interpreter import walk
from agentrun_web.interpreter.requests import Place
from agentrun_web.interpreter.walk import Program
from agentrun_web.language.codec import JsonObject
from agentrun_web.runner.budgets import Budgets
from agentrun_web.runner.calls import Calls
from agentrun_web.runner.context import RunContext
from agentrun_web.runner.host import DurableHost
from agentrun_web.runner.ownership import hand_back
from agentrun_web.runner.recorder import Recorder
from agentrun_web.runner.scripts import Script
from agentrun_web.runner.waits import Waits
from agentrun_web.runs.chain import digester
from agentrun_web.runs.events import Event
from agentrun_web.runs.journal import Committer, Head, Journal
from agentrun_web.runs.models import Run
from agentrun_web.workflows.versions import program_of

_PATIENCE_S = 30


def state_at(run: Run, execution_path: str, events: list[Event]) -> JsonObject | None:
    """What that step saw, or None if the run did not reach it. Nothing is sent or stored."""
    if events[0].is_erased:
        return None
    return asyncio.run(_replay(run, program_of(run.version.digest), execution_path, events))


async def _replay(run: Run, program: Program, path: str, events: list[Event]) -> JsonObject | None:
    committer = Committer(hand_back)
    committer.close()
    journal = Journal(Head(run.pk, digester(b"")), 0, committer, lambda: None)
    recorder = Recorder(journal, events, asyncio.Event())
    if not recorder.was_visited(Place("", path)):
        return None
    # The replay is never ended, so each lane is held where its record stops.
    start = events[0].detail
    waits = Waits(recorder, run)
    calls, budgets = Calls(recorder, waits, run), Budgets(recorder, waits, run)
    context = RunContext(run, recorder, waits, calls, Script(start, recorder), budgets)
    procedures = (event.detail["text"] for event in events if event.type == "run.procedures")
    host = _Onlooker(context, program, next(procedures, ""), start)
    seen = host.watch(path)
    walking = asyncio.create_task(walk.run(program, start["input"], host))
    either: list[asyncio.Future[Any]] = [seen, walking]
    await asyncio.wait(either, timeout=_PATIENCE_S, return_when=asyncio.FIRST_COMPLETED)
    walking.cancel()
    with suppress(asyncio.CancelledError, Exception):  # how the run ended is of no interest here
        await walking
    return seen.result() if seen.done() else None


class _Onlooker(DurableHost):
    def watch(self, path: str) -> asyncio.Future[JsonObject]:
        self._watched = path
        seen: asyncio.Future[JsonObject] = asyncio.get_running_loop().create_future()
        forks_changes = self.detours.get(path, lambda state: state)

        def look(state: JsonObject) -> JsonObject:
            seen.set_result(forks_changes(state))
            return seen.result()

        self.detours = {**self.detours, path: look}
        return seen

    def stopped_by(self, place: Place) -> int | None:
        """Of a map or parallel on the way to the step, walk only the lane that leads there."""
        lane = re.match(re.escape(place.execution_path) + r"/\w+/(\d+)", self._watched)
        return int(lane[1]) if lane else super().stopped_by(place)
