"""Each time that a past run came to a gate: how sure the judge was, and what a person then said."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

from agentrun_web.evaluation.gates import Gate, gates_of
from agentrun_web.evaluation.originals import Original
from agentrun_web.evaluation.records import Record
from agentrun_web.evaluation.replaying import Exchange
from agentrun_web.interpreter.program import Program
from agentrun_web.interpreter.requests import Decision
from agentrun_web.language import nodes
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.formulas import Circumstances
from agentrun_web.language.paths import node_pointer, replace, resolve
from agentrun_web.language.questions import REFUSAL, confidence_of
from agentrun_web.language.schemas import followed
from agentrun_web.language.values import is_number

_LANE = re.compile(r".*/(?:items|iterations|branches)/\d+")
_SUREST, _LEAST_SURE = 2, -1


@dataclass
class Passage:
    gate: Gate
    execution_path: str
    state: JsonObject
    judgment: Exchange
    confidence: float
    hangs_on_threshold: bool
    """False if the rest of the condition settles it, however sure the judge is."""
    overruled: bool | None = None
    """None if no person decided on this very judgment."""

    @property
    def was_automatic(self) -> bool:
        return self.hangs_on_threshold and self.gate.passes(self.confidence, self.gate.threshold)


@dataclass
class _Arrival:
    gate: Gate
    path: str
    state: JsonObject
    exchanges_before: int


@lru_cache(maxsize=256)
def gates_in(program: Program) -> list[Gate]:
    return gates_of(program.document)


class _Lookouts(dict[str, Callable[[JsonObject], JsonObject]]):
    """Detours that change nothing, and note the state at each gate."""

    def __init__(self, original: Original) -> None:
        self.arrivals: list[_Arrival] = []
        self._original = original
        self._gates = gates_in(original.program)
        self._pointers = {gate.pointer for gate in self._gates}

    def __contains__(self, path: object) -> bool:
        return node_pointer(str(path)) in self._pointers

    def __missing__(self, path: str) -> Callable[[JsonObject], JsonObject]:
        return partial(self._note, path)

    def _note(self, path: str, state: JsonObject) -> JsonObject:
        pointer, before = node_pointer(path), len(self._original.exchanges)
        here = (gate for gate in self._gates if gate.pointer == pointer)
        self.arrivals += [_Arrival(gate, path, state, before) for gate in here]
        return state


async def passages_of(record: Record) -> list[Passage]:
    """Only where a model judged: a person who stands in for one is always taken to be sure."""
    original = Original(record)
    original.detours = lookouts = _Lookouts(original)
    await original.play()
    judged = [
        one
        for one in original.exchanges
        if one.kind == "judge" and one.result and not one.was_reviewed
        if REFUSAL not in one.result.values()
    ]
    # A sidecar holds the very object that the host returned.
    by_answers = {id(one.result): one for one in judged}
    by_path = {one.place.execution_path: one for one in judged}
    passages = []
    for arrival in lookouts.arrivals:
        if isinstance(route := arrival.gate.node, nodes.JudgedRoute):
            passage = _at_route(arrival, route, by_path.get(arrival.path))
        else:
            sidecar = arrival.gate.measure.partition(".")[0]
            judgment = by_answers.get(id(resolve(arrival.state, f"{sidecar}.answers")))
            passage = _at_condition(arrival, judgment, original)
        if passage:
            if not passage.was_automatic:
                passage.overruled = _overruled(arrival, passage.judgment, original.exchanges)
            passages.append(passage)
    return passages


def _at_route(at: _Arrival, route: nodes.JudgedRoute, judgment: Exchange | None) -> Passage | None:
    if judgment is None or route.unsure is None:
        return None
    answer = judgment.result["branch"]
    matters = answer["choice"] != route.unsure.branch
    return Passage(at.gate, at.path, at.state, judgment, confidence_of(answer), matters)


def _at_condition(at: _Arrival, judgment: Exchange | None, original: Original) -> Passage | None:
    gate, confidence = at.gate, resolve(at.state, at.gate.measure)
    if judgment is None or not is_number(confidence):
        return None
    assert not isinstance(gate.node, nodes.JudgedRoute) and gate.node.when
    holds = original.program.compiled(gate.node.when).calculate
    given = Circumstances(original.run_id, original.record.began_at)
    try:
        ways = {
            holds(replace(at.state, gate.measure, one), given) for one in (_SUREST, _LEAST_SURE)
        }
    except Failure:
        return None
    return Passage(gate, at.path, at.state, judgment, confidence, len(ways) == 2)


def _overruled(at: _Arrival, judgment: Exchange, exchanges: list[Exchange]) -> bool | None:
    """By the review that the gate led to, unless a model had another go at the case first."""
    node, within = at.gate.node, at.path
    if isinstance(node, nodes.If) and at.gate.holds_when_sure and node.else_ is None:
        within = lane[0] if (lane := _LANE.match(at.path)) else ""
    for index in range(at.exchanges_before, len(exchanges)):
        later = exchanges[index]
        if later is judgment or not f"{later.place.execution_path}/".startswith(f"{within}/"):
            continue
        if later.kind in ("agent", "judge"):
            return None
        if later.kind == "review":
            decision: Decision | None = later.result
            if decision is None or decision.timed_out:
                return None
            differs = _chose_otherwise(later.request.settings.form, decision.answer, judgment)
            return decision.decision == "reject" or bool(decision.edits) or differs
    return None


def _chose_otherwise(form: JsonObject | None, answer: Json, judgment: Exchange) -> bool:
    """Whether the reviewer's form offered the judge's choice, and they took another."""
    if form is None:
        return False
    root = followed(form, form)
    fields = [(root, answer)]
    if isinstance(answer, dict):
        named = root.get("properties", {})
        fields = [(followed(named[name], form), answer[name]) for name in answer if name in named]
    choices = [one["choice"] for one in judgment.result.values() if one["type"] == "choice"]
    return any(
        given not in choices and any(choice in field.get("enum", ()) for choice in choices)
        for field, given in fields
    )
