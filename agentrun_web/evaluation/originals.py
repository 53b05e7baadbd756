"""A run replayed through its own version, which shows what each recorded answer was an answer to.

The journal alone does not: it leaves out of a request whatever the document determines.
"""

from collections import Counter
from typing import Any

from agentrun_web.evaluation.records import Record, Request
from agentrun_web.evaluation.replaying import Exchange, Kind, Replay
from agentrun_web.interpreter.requests import Decision, NodeRequest, Place, Signal
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.runs.events import Event

_ANSWERS: dict[Kind, tuple[str, ...]] = {
    "effect": ("effect.answered", "effect.failed"),
    "agent": ("agent.answered", "agent.failed"),
    "judge": ("judge.answered", "judge.failed"),
    "code": ("code.patch", "code.failed"),
    "wait": ("wait.received", "wait.timed_out"),
    "clock": ("clock.read",),
    "review": ("review.decided",),
    "refusal": ("review.decided",),
}


class Original(Replay):
    def __init__(self, record: Record) -> None:
        super().__init__(record, record.program, record.procedures or "")
        self._numbers: Counter[tuple[str, str]] = Counter()

    def find(self, kind: Kind, place: Place, request: Any) -> Exchange:
        path = place.execution_path
        events = self._next(kind, path)
        while kind == "effect" and _was_sent_again(events):
            events = self._next(kind, path)
        if kind == "wait":
            events = events or self._next("scripted", path)
        exchange = Exchange(kind, place, request, was_reviewed="review.opened" in events)
        exchange.could_act = kind in ("effect", "agent") and path in self.record.acting_steps
        answered = next((events[name] for name in _ANSWERS[kind] if name in events), None)
        rejection = self.record.rejections.get(path)
        if rejection and kind != "review" and answered in (None, rejection):
            exchange.seq, exchange.rejection = rejection.seq, _decision(rejection.detail)
            exchange.was_reviewed = True
        elif answered:
            exchange.seq, exchange.error = answered.seq, answered.detail.get("error")
            exchange.candidates = answered.detail.get("candidates", [])
            exchange.result = None if exchange.error else _result(kind, answered)
        return exchange

    def _next(self, kind: str, path: str) -> Request:
        name = f"{kind}.{self._numbers[kind, path]}"
        self._numbers[kind, path] += 1
        return self.record.requests.get((path, name), {})

    async def double_check(self, exchange: Exchange, request: NodeRequest) -> None:
        assert request.review
        for candidate in exchange.candidates:
            exchange.verdicts.append(await request.review(candidate))


def _was_sent_again(events: Request) -> bool:
    if "effect.unknown" in events and "review.decided" in events:
        decided = events["review.decided"].detail
        return decided["decision"] == "approve" and not decided["answer"]["happened"]
    return "effect.withdrawn" in events


def _result(kind: Kind, answered: Event) -> Json:
    if kind == "review":
        return _decision(answered.detail)
    if kind == "wait":
        return Signal(answered.detail["value"]) if answered.type == "wait.received" else None
    member = {"judge": "answers", "clock": "now", "refusal": "answer"}.get(kind, "result")
    return answered.detail[member]


def _decision(decided: JsonObject) -> Decision:
    return Decision(**{name: decided[name] for name in Decision.__dataclass_fields__})


async def replay_original(record: Record) -> Original:
    original = Original(record)
    await original.play()
    return original
