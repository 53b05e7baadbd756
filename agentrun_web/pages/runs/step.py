"""All that is known of one visit to one step."""

from collections import Counter
from dataclasses import dataclass, field

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.questions import for_people
from agentrun_web.pages.runs import story, wording
from agentrun_web.runs.costs import BILLED
from agentrun_web.runs.events import Event

_MOST_QUESTIONS = 50


@dataclass
class Judgment:
    question: str
    answer: str
    confidence: float | None
    chances: dict[str, float]
    by_person: bool
    claimed: bool
    """The probabilities are a chat model's own claim."""


@dataclass
class Step:
    moments: list[story.Moment]
    sides: JsonObject = field(default_factory=dict)
    """Its `input` and `output`, where the record holds them. Either may be null."""
    tool: str = ""
    attempts: int = 0
    error: str = ""
    prompt: list[str] = field(default_factory=list)
    judgments: list[Judgment] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    usage: Counter[str] = field(default_factory=Counter)
    cost_usd: float | None = None
    report: str = ""


def step_of(path: str, events: list[Event]) -> Step:
    step = Step([story.tell(event) for event in events if event.type != "node.start"])
    questions: JsonObject = {}
    for event in events:
        if event.path == path and not event.is_erased:
            questions = event.detail.get("questions", questions)
            _note(step, event, questions)
    del step.judgments[_MOST_QUESTIONS:]
    step.report = report_in(step.sides.get("output"))
    return step


def report_in(output: Json) -> str:
    report = output.get("report_markdown") if isinstance(output, dict) else None
    return report if isinstance(report, str) else ""


def values_named_by(node: JsonObject, state: JsonObject) -> JsonObject:
    """The part of the state that a step reads, judged by the names in its own fields."""
    own = {name: value for name, value in node.items() if name not in _NOT_READING}
    text = codec.encode(own).decode()
    return {
        key: value
        for key, value in state.items()
        if any(f"{a}{key}{b}" in text for a in '{"' for b in '}.?"')
    }


_NOT_READING = ("node", "label", "as", "body", "then", "else", "branches", "workflow", "metadata")


def _note(step: Step, event: Event, questions: JsonObject) -> None:
    detail = event.detail
    is_agent = bool(step.prompt)
    if event.type in BILLED:
        _note_bill(step, detail)
    match event.type:
        case "effect.started":
            step.sides["input"], step.tool = detail["input"], detail["tool"] or ""
            step.attempts += 1
        case "agent.started":
            step.prompt = detail["system"]
            if detail["input"] is not None:
                step.sides["input"] = detail["input"]
        case "judge.started" if not is_agent:
            step.sides["input"] = detail["input"]
        case "judge.answered" if isinstance(detail["answers"], dict):
            if not is_agent and "input" in step.sides and "items" not in step.sides["input"]:
                step.sides["output"] = {
                    name: wording.verdict(one)[0] for name, one in detail["answers"].items()
                }
            step.judgments += [
                judgment_of(questions.get(name, {}).get("instructions", name), answer, detail)
                for name, answer in detail["answers"].items()
            ]
        case "review.opened" if detail["type"] == "escalation":
            step.sides["input"] = detail["shown"]
        case "effect.answered" | "agent.answered" | "code.patch":
            step.sides["output"] = detail["result"]
        case "node.end":
            step.error = (detail.get("error") or {}).get("message", "")
            if "output" in detail:
                step.sides["output"] = detail["output"]


def _note_bill(step: Step, detail: JsonObject) -> None:
    if (model := detail.get("model")) and model not in step.models:
        step.models.append(model)
    usage = detail.get("usage") or {}
    step.usage.update({name: n for name, n in usage.items() if isinstance(n, int)})
    if detail.get("cost_usd") is not None:
        step.cost_usd = (step.cost_usd or 0) + detail["cost_usd"]


def judgment_of(question: str, answer: Json, detail: JsonObject) -> Judgment:
    said, confidence = wording.verdict(answer)
    return Judgment(
        question=for_people(question),
        answer=said,
        confidence=confidence,
        chances={} if confidence is None else wording.chances(answer),
        by_person=bool(detail.get("by")),
        claimed=bool(detail.get("confidence_is_claimed")),
    )
