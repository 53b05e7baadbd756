"""A past run's input taken through another document, on the answers that the run got.

An answer is reused only for the same request, wherever the step now is, and only once.
"""

import hashlib
from collections import defaultdict
from dataclasses import replace
from typing import Any

from agentrun_web.adapters import sandbox
from agentrun_web.evaluation.originals import Original
from agentrun_web.evaluation.replaying import Exchange, Kind, Replay
from agentrun_web.interpreter.program import Program
from agentrun_web.interpreter.requests import (
    CodeRequest,
    Decision,
    EffectRequest,
    Escalation,
    JudgeRequest,
    NodeRequest,
    Place,
    Verdict,
    WaitRequest,
)
from agentrun_web.language import nodes
from agentrun_web.language.approvals import edit_issues
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.values import identity
from agentrun_web.reviews.cases import shown_by

_MOST_EXTRA_STEPS = 10_000
_AGENT_SETTINGS = ("tools", "effort", "thinking", "tier", "budget_usd", "max_turns", "context")


class Rehearsal(Replay):
    def __init__(self, original: Original, program: Program, procedures: str) -> None:
        """`procedures` are today's, for a run that read none."""
        record = original.record
        super().__init__(record, program, record.procedures or procedures)
        self.new: list[Exchange] = []
        """The requests that the record has no answer to."""
        self.gave_up_at: Place | None = None
        self._steps_left = 10 * len(original.events) + _MOST_EXTRA_STEPS
        self._time = record.began_at
        self._unused: defaultdict[bytes, dict[Exchange, None]] = defaultdict(dict)
        for exchange in original.exchanges:
            self._unused[_key(exchange.kind, exchange.request)][exchange] = None

    @property
    def unused(self) -> list[Exchange]:
        return [exchange for alike in self._unused.values() for exchange in alike]

    def find(self, kind: Kind, place: Place, request: Any) -> Exchange:
        alike = self._unused.get(_key(kind, request), {})
        found = _closest(alike, place)
        if found and (kind != "review" or _still_stands(found, request, self._time)):
            del alike[found]
            if kind == "clock" and found.seq:
                self._time = found.result
            return replace(found, place=place, request=request)
        if kind == "clock":
            return Exchange(kind, place, request, seq=0, result=self._time)
        self.new.append(Exchange(kind, place, request))
        return self.new[-1]

    async def double_check(self, exchange: Exchange, request: NodeRequest) -> None:
        """The agent's next candidate holds only if it would be told the same about this one."""
        for number, candidate in enumerate(exchange.candidates):
            verdict = await request.review(candidate) if request.review else Verdict(True)
            if exchange.verdicts[number : number + 1] == [verdict]:
                continue
            if verdict.accepted:
                exchange.result, exchange.error = candidate, None
            else:
                exchange.seq = None
                self.new.append(exchange)
            return

    async def admit(self, place: Place) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            self.gave_up_at = self.gave_up_at or place
            await self.hold_for_good(place)

    async def run_code(self, request: CodeRequest) -> Json:
        """Code reaches nothing outside the sandbox, so what is new can simply run."""
        if self._unused.get(_key("code", request)):
            return await super().run_code(request)
        result = await sandbox.run_code(request)
        self.exchanges.append(Exchange("code", request.place, request, seq=0, result=result))
        return result

    async def run_effect(self, request: EffectRequest) -> Json:
        if isinstance(request.node, nodes.ToolCall) or self._unused.get(_key("effect", request)):
            return await super().run_effect(request)
        result = await sandbox.run_executor(request)
        self.exchanges.append(Exchange("effect", request.place, request, seq=0, result=result))
        return result


def _closest(alike: dict[Exchange, None], place: Place) -> Exchange | None:
    """Of equal requests: this visit's own, else one of a step of this name, else the first."""
    named = None
    for one in alike:
        if one.place.label == place.label:
            if one.place.item == place.item:
                return one
            named = named or one
    return named or next(iter(alike), None)


def _still_stands(recorded: Exchange, escalation: Escalation, now: float) -> bool:
    """Whether this review's rules would have let the same people decide the same."""
    decision: Decision | None = recorded.result
    rules, before = escalation.settings, recorded.request.settings
    if decision is None:
        return True
    if decision.timed_out:
        return bool((rules.due_s, rules.on_timeout) == (before.due_s, before.on_timeout))
    if decision.decision == "reject":
        return True
    if rules.approvals > max(before.approvals, len(decision.by)):
        return False
    if (rules.editable, rules.check) == (before.editable, before.check):
        return True
    editable: JsonObject = {path: {} for path in rules.editable}
    return not edit_issues(editable, escalation.state, rules.check, decision.edits, now)


def _key(kind: Kind, request: Any) -> bytes:
    return hashlib.sha256(identity([kind, _asked(request)])).digest()


def _asked(request: Any) -> Json:
    """All that the answer depends on. A step's name and place are no part of it."""
    match request:
        case EffectRequest(node=node):
            return [getattr(node, "tool", None), getattr(node, "code", None), request.input]
        case JudgeRequest():
            judge = [request.provider, request.model, request.evidence]
            return [request.state, request.questions, judge]
        case NodeRequest():
            settings = [getattr(request, name) for name in _AGENT_SETTINGS]
            return [request.kind, request.system, request.input, request.schema, settings]
        case Escalation():
            return [shown_by(request), request.settings.form]
        case CodeRequest():
            return [request.source, request.state]
        case WaitRequest():
            return [request.key, request.timeout_s]
    return None


async def rehearse(original: Original, program: Program, procedures: str) -> Rehearsal:
    rehearsal = Rehearsal(original, program, procedures)
    await rehearsal.play()
    return rehearsal
