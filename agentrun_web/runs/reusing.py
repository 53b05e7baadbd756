"""Which of a run's events a retry or a fork starts with.

The new run replays them like its own, and so does afresh exactly what is left out here.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from agentrun_web.runs.events import Event

_Request = dict[str, Event]
"""The events of one request, by type."""

_AGENTS_CALL = re.compile(r"/turns/\d+(/calls/\d+)?$")
_SETTLING = {"review.decided", "code.patch", "clock.read", "timer.fired", "effect.withdrawn"}
_SETTLING_VERBS = (".answered", ".failed", ".received", ".timed_out")
_OF_FAILURE = ("siblings.stopped", "verify.answered", "node.end")


def step_of(execution_path: str) -> str:
    """An agent's tool calls belong to its step."""
    return _AGENTS_CALL.sub("", execution_path)


def before_step(events: list[Event], execution_path: str) -> list[Event]:
    """All that was settled when the run reached that step."""
    within = (one.seq for one in events if f"{one.path}/".startswith(f"{execution_path}/"))
    earlier = events[: next(within, 1) - 1]
    settled = [one for step in _requests(earlier).values() for one in step if _is_settled(one)]
    return _in_order([event for event in earlier if not event.request], settled)


def before_failure(events: list[Event]) -> list[Event]:
    """All but the failure that ended the run, and what it cut short."""
    handled = {f"{one.path}/body" for one in events if one.type == "try.caught"}
    handled |= {f"{one.path}/items" for one in events if one.type == "map.finished"}
    ends = {one.path: one.detail["status"] for one in events if one.type == "node.end"}
    begun = {one.path for one in events if one.type == "node.start"}
    last_at = {one.path: one for one in events}
    failed_label = events[-1].detail["error"].get("label")

    def stands(path: str) -> bool:
        return ends.get(path) == "ok" or not handled.isdisjoint(_with_ancestors(path))

    kept: list[_Request] = []
    for path, requests in _requests(events).items():
        if stands(path):
            kept += filter(_is_settled, requests)
        elif path in begun:
            kept += _of_unfinished_step(requests, failed=path in ends)
        elif (last_at[path].type, last_at[path].label) != ("judge.answered", failed_label):
            # A route, a condition or a review, unless it failed on what the judge answered.
            kept += [one for one in requests if _is_settled(one) and not _failed(one)]
    others = [
        event
        for event in events
        if not event.request and (event.type not in _OF_FAILURE or stands(event.path))
    ]
    return _in_order(others, kept)


def _of_unfinished_step(requests: list[_Request], *, failed: bool) -> list[_Request]:
    if turns := [one for one in requests if "turn.started" in one]:
        # Starting over is the only cure for a bad answer, but would repeat calls that have acted.
        if failed and not _failed(turns[-1]) and not any(map(_may_have_acted, requests)):
            return []
        return [
            _kept(one)
            for one in requests
            if "effect.started" in one or (_is_settled(one) and not _failed(one))
        ]
    *earlier, last = requests
    if _may_have_acted(last):
        # If its answer was unfit, the new run sees a call with no answer, and so asks a person.
        return [*earlier, _only_sent(last) if failed else _kept(last)]
    if failed or _failed(last) or any("clock.read" in one for one in requests):
        return []
    return [one for one in requests if _is_settled(one)]


def _requests(events: list[Event]) -> dict[str, list[_Request]]:
    """By step, in the order in which they were made."""
    steps: dict[str, dict[tuple[str, str], _Request]] = defaultdict(lambda: defaultdict(dict))
    for event in events:
        if event.request and not event.request.startswith("mismatch"):
            steps[step_of(event.path)][event.path, event.request][event.type] = event
    return {path: list(requests.values()) for path, requests in steps.items()}


def _kept(request: _Request) -> _Request:
    return request if _is_settled(request) else _only_sent(request)


def _only_sent(request: _Request) -> _Request:
    return {"effect.started": request["effect.started"]}


def _is_settled(request: _Request) -> bool:
    return any(name in _SETTLING or name.endswith(_SETTLING_VERBS) for name in request)


def _failed(request: _Request) -> bool:
    return any(name.endswith(".failed") for name in request)


def _may_have_acted(request: _Request) -> bool:
    sent = request.get("effect.started")
    unsent = "effect.withdrawn" in request or _failed(request)
    return sent is not None and sent.detail.get("safety") == "acts" and not unsent


def _with_ancestors(path: str) -> Iterable[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _in_order(others: list[Event], requests: list[_Request]) -> list[Event]:
    of_steps = [one for one in others if one.path or one.type == "run.procedures"]
    of_requests = [event for request in requests for event in request.values()]
    return sorted(of_steps + of_requests, key=lambda event: event.seq)
