"""A past run and its rehearsal, step against step."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from agentrun_web.adapters.fixtures import label_with_items
from agentrun_web.evaluation.findings import gained_reviews
from agentrun_web.evaluation.originals import Original
from agentrun_web.evaluation.rehearsals import Rehearsal
from agentrun_web.evaluation.replaying import Exchange, Replay
from agentrun_web.interpreter.requests import Decision, Place
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.issues import listed
from agentrun_web.language.questions import REFUSAL, confidence_of
from agentrun_web.language.values import same
from agentrun_web.pages.runs.wording import counted
from agentrun_web.reviews.cases import shown_by

_MOST_ROWS = 200
_ROWS_BEFORE_PARTING = 50


@dataclass
class Step:
    place: Place
    said: str = ""
    result: Json = None
    asked: Json = None
    tone: str = ""
    matters: bool = False
    """It asks a person, could act, or has no answer: its mere presence is a difference."""

    @property
    def item(self) -> int | None:
        return self.place.item.index + 1 if self.place.item else None


@dataclass
class Row:
    before: Step | None
    after: Step | None
    is_parting: bool = False

    @property
    def sides(self) -> list[Step | None]:
        return [self.before, self.after]

    @property
    def disagrees(self) -> bool:
        if self.before and self.after:
            return not same(*([one.said, one.result] for one in (self.before, self.after)))
        return any(one and one.matters for one in self.sides)

    @property
    def differs(self) -> bool:
        return self.disagrees or None in self.sides


@dataclass
class Comparison:
    rows: list[Row]
    left_out: int


def side_by_side(original: Original, rehearsal: Rehearsal) -> Comparison:
    before, after = _steps(original, []), _steps(rehearsal, gained_reviews(rehearsal))
    names = [[label_with_items(step.place) for step in steps] for steps in (before, after)]
    rows = [
        Row(*pair)
        for _, i, past_i, j, past_j in SequenceMatcher(a=names[0], b=names[1]).get_opcodes()
        for pair in zip_longest(before[i:past_i], after[j:past_j])
    ]
    # A step that was only added or dropped is the parting only if nothing else is.
    partings = [at for at, row in enumerate(rows) if row.disagrees]
    partings += [at for at, row in enumerate(rows) if row.differs]
    if partings:
        rows[partings[0]].is_parting = True
    first = max(0, min(len(rows) - _MOST_ROWS, next(iter(partings), 0) - _ROWS_BEFORE_PARTING))
    return Comparison(rows[first : first + _MOST_ROWS], max(0, len(rows) - _MOST_ROWS))


def _steps(replay: Replay, gained: list[Exchange]) -> list[Step]:
    """In the order of the document, whatever the order in which its lanes ran."""
    steps: dict[str, Step] = {}
    for event_type, place, detail in replay.events:
        step = steps.setdefault(place.execution_path, Step(place))
        step.said = _said(event_type, detail) or step.said
        step.result = detail.get("output", step.result)
        step.tone = "danger" if "error" in detail else step.tone
    for exchange in replay.exchanges:
        if exchange.kind != "clock":
            step = steps.setdefault(exchange.place.execution_path, Step(exchange.place))
            if exchange.place.label == step.place.label:  # not a double-check
                _add(step, exchange, exchange in gained)
    return [steps[path] for path in sorted(steps, key=_in_order)]


def _in_order(path: str) -> list[str]:
    return [part.zfill(9) if part.isdecimal() else part for part in path.split("/")]


def _said(event_type: str, detail: JsonObject) -> str:
    match event_type:
        case "if.evaluated":
            return "Yes" if detail["taken"] == "then" else "No"
        case "route.chosen":
            return f"Takes “{detail['value']['taken']}”"
        case "escalate.evaluated" if not detail["fired"]:
            return "Nobody is asked"
        case "loop.exited":
            return counted(detail["iterations"], "turn")
        case "map.started":
            return counted(detail["count"], "item")
        case "try.caught":
            return f"Handles the failure of “{detail['label']}”"
        case "node.end" if "error" in detail:
            return f"Fails: {detail['error']['message']}"
    return ""


def _add(step: Step, exchange: Exchange, is_gained: bool) -> None:
    step.asked = _asked(exchange)
    step.matters |= exchange.was_reviewed or exchange.could_act or exchange.seq is None
    if exchange.seq is None:
        step.said = "A person would be asked" if is_gained else "No recorded answer"
        step.tone = "warning"
    elif exchange.rejection or exchange.kind == "review":
        decision: Decision = exchange.rejection or exchange.result
        step.said, step.result = _decided(decision), decision.edits or decision.answer
        step.tone = "danger" if decision.decision == "reject" else "success"
    elif exchange.kind == "judge" and exchange.result:
        sure = [confidence_of(one) for one in exchange.result.values() if one != REFUSAL]
        if sure and not exchange.was_reviewed:
            step.said = ", ".join(filter(None, [step.said, f"confidence {min(sure):.2f}"]))
    elif exchange.kind in ("effect", "agent", "code"):
        step.result = exchange.result


def _decided(decision: Decision) -> str:
    verb = "Approved" if decision.decision == "approve" else "Rejected"
    who = " when time ran out" if decision.timed_out else f" by {listed(decision.by, 'and')}"
    return verb + who + (", with changes" if decision.edits else "")


def _asked(exchange: Exchange) -> Json:
    request = exchange.request
    match exchange.kind:
        case "effect":
            return request.input
        case "agent":
            return {"instructions": request.system[-1], "given": _without_sidecars(request.input)}
        case "judge" | "refusal":
            questions = [one["instructions"] for one in request.questions.values()]
            return {"questions": questions, "given": _without_sidecars(request.state)}
        case "review":
            return shown_by(request)
        case "wait":
            return {"key": request.key}
    return None


def _without_sidecars(state: JsonObject) -> JsonObject:
    return {key: value for key, value in state.items() if "$" not in key}
