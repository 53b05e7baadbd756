"""A run's events in plain words."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from django.db.models import Q, QuerySet

from agentrun_web.language.codec import JsonObject
from agentrun_web.language.paths import node_pointer
from agentrun_web.pages.runs import wording
from agentrun_web.pages.runs.wording import counted, names
from agentrun_web.runs.events import Event
from agentrun_web.runs.models import EventRow, Run

# What can be said from an event's type alone, which is all that is left after an erasure.
_PLAIN = {
    "run.started": "The run started.",
    "run.finished": "The run ended.",
    "run.cancelled": "The run was cancelled.",
    "run.waiting": "The run began to wait.",
    "run.resumed": "The run went on.",
    "run.procedures": "The written procedures were read.",
    "node.start": "The step began.",
    "node.end": "The step ended.",
    "effect.started": "The call was sent.",
    "effect.answered": "The call was answered.",
    "effect.failed": "The call failed.",
    "effect.unknown": "The call was sent, but no clear answer came.",
    "effect.withdrawn": "The call was not sent, because the run was stopping.",
    "judge.started": "The judge was asked.",
    "judge.answered": "The judge answered.",
    "judge.failed": "The judge gave no usable answer.",
    "agent.started": "The agent began its work.",
    "agent.answered": "The agent finished its work.",
    "agent.failed": "The agent did not finish.",
    "turn.started": "The model was asked.",
    "turn.answered": "The model replied.",
    "turn.failed": "The model did not reply.",
    "verify.answered": "The judge checked the agent's work.",
    "code.patch": "The code ran.",
    "code.failed": "The code failed.",
    "clock.read": "The time was read.",
    "if.evaluated": "The condition was checked.",
    "escalate.evaluated": "It was checked whether a person is needed.",
    "route.chosen": "A branch was chosen.",
    "loop.exited": "The loop ended.",
    "map.started": "Work on the items began.",
    "map.finished": "Work on the items ended.",
    "parallel.started": "The branches began.",
    "parallel.finished": "All branches finished.",
    "siblings.stopped": "The other branches were stopped.",
    "try.caught": "A failure was caught.",
    "timer.set": "A pause began.",
    "timer.fired": "The pause ended.",
    "wait.started": "It began to wait for a signal.",
    "wait.received": "The signal came.",
    "wait.timed_out": "No signal came in time.",
    "budget.waiting": "It began to wait for more of the day's budget.",
    "budget.freed": "The day's budget has room again.",
    "budget.granted": "More budget was granted.",
    "review.opened": "A person was asked.",
    "review.decided": "The review was decided.",
    "review.withdrawn": "The review was withdrawn, as the run no longer needed it.",
}
_MINOR = (
    *("run.waiting", "run.resumed", "run.procedures", "node.start", "clock.read", "timer.fired"),
    *("effect.started", "judge.started", "agent.started", "turn.started", "turn.answered"),
    *("parallel.started", "parallel.finished", "escalate.evaluated"),
)
_LONGEST_CHOICE = 80
_TONES = {"failed": "danger", "unknown": "warning", "opened": "warning", "caught": "warning"}
_ENDINGS = {"complete": "success", "failed": "danger", "rejected": "danger"}


@dataclass
class Moment:
    event: Event
    text: str
    tone: str = ""
    quote: str = ""
    until: datetime | None = None
    reasons: list[JsonObject] = field(default_factory=list)
    values: JsonObject = field(default_factory=dict)
    """What goes with it, by heading."""

    @property
    def pointer(self) -> str:
        return node_pointer(self.event.path) if self.event.path else ""

    @property
    def visit(self) -> str:
        return wording.visit_name(self.event.path)

    @property
    def review(self) -> str | None:
        return self.event.detail.get("review")


def worth_telling(run: Run) -> QuerySet[EventRow]:
    nothing_to_add = Q(type="node.end", payload='{"status":"ok"}')
    rows = EventRow.objects.filter(run_id=run.pk).exclude(type__in=_MINOR)
    return rows.exclude(nothing_to_add if run.payload_key else Q(type="node.end")).order_by("seq")


def tell(event: Event) -> Moment:
    family, _, verb = event.type.partition(".")
    plain = _PLAIN.get(event.type) or f"{family} {verb}.".replace("_", " ").capitalize()
    moment = Moment(event, plain, _TONES.get(verb, ""))
    if not event.is_erased:
        moment.quote = (event.detail.get("error") or {}).get("message", "")
        {"run": _run, "review": _review}.get(family, _step)(moment, event.detail)
    return moment


def _run(moment: Moment, detail: JsonObject) -> None:
    match moment.event.type:
        case "run.started":
            what = "a test" if detail["test"] else "the run"
            moment.text = (
                f"{detail['by']} started {what} from {wording.trigger_name(detail['trigger'])}."
            )
        case "run.cancelled":
            moment.text = f"{detail['by']} cancelled the run."
        case "run.finished":
            moment.tone = _ENDINGS.get(detail["status"], "")
            moment.text = ending(detail)


def ending(detail: JsonObject) -> str:
    """`detail` is that of `run.finished`."""
    match detail:
        case {"status": "complete", "outcome": str(outcome)}:
            return f"The run completed with the outcome “{outcome}”."
        case {"status": "complete"}:
            return "The run completed."
        case {"rejection": {"by": [_, *_] as people, "label": label}}:
            return f"The run ended because {names(people)} rejected it at “{label}”."
        case {"rejection": {"label": label}}:
            return f"The run ended because it was rejected at “{label}”."
        case {"error": {"label": label}}:
            return f"The run failed at “{label}”."
        case {"status": "failed"}:
            return "The run failed."
    return f"The run ended as {detail['status']}."


def _review(moment: Moment, detail: JsonObject) -> None:
    if moment.event.type == "review.opened":
        moment.text = {
            "judge": "No judge is connected, so a person was asked instead.",
            "agent": "No model is connected, so a person was asked to do the agent's work.",
            "refusal": "The judge refused to answer, so a person was asked.",
        }.get(detail["type"], moment.text)
        moment.quote = detail["summary"]
        moment.reasons = detail.get("reasons") or []
    elif moment.event.type == "review.decided":
        approved = detail["decision"] == "approve"
        moment.tone = "" if _is_a_choice(detail) else "success" if approved else "danger"
        moment.text = _decision(detail, "approved" if approved else "rejected")
        moment.quote = detail.get("reason") or ""
    elif moment.event.type == "review.approved":
        voided = (
            f" That voided the approval by {names(detail['voided'])}." if "voided" in detail else ""
        )
        moment.text = (
            f"{_decision(detail, 'approved')} It needs {detail['needed']} approvals.{voided}"
        )
        moment.quote = detail.get("reason") or ""
    elif moment.event.type == "review.moved":
        who = names(detail["by"]) if detail["by"] else "Its due time"
        moment.text = f"{who} moved it to the queue “{detail['queue']}”."
    elif detail.get("by"):
        verb = moment.event.type.partition(".")[2].replace("_", " ")
        moment.text = f"{names(detail['by'])} {verb}."
        moment.quote = detail.get("reason") or detail.get("text") or ""
    for path, value in (detail.get("edits") or {}).items():
        moment.values[f"Changed {path} to"] = value
    if detail.get("answer") is not None and not _is_a_choice(detail):
        moment.values["Answer"] = detail["answer"]


def _decision(detail: JsonObject, verb: str) -> str:
    if "scripted" in detail:
        return f"The test's script {verb} it."
    if detail.get("timed_out"):
        return f"Nobody decided in time, so it was {verb}."
    changes = f", with {counted(len(detail['edits']), 'change')}" if detail.get("edits") else ""
    if _is_a_choice(detail):  # "approved it" would mislead where the answer is "refuse"
        return f"{names(detail['by'])} answered “{detail['answer']}”{changes}."
    return f"{names(detail['by'])} {verb} it{changes}."


def _is_a_choice(decided: JsonObject) -> bool:
    answer = decided.get("answer")
    return isinstance(answer, str) and len(answer) <= _LONGEST_CHOICE and "scripted" not in decided


def _step(moment: Moment, detail: JsonObject) -> None:
    stand_in = "The test's script" if "scripted" in detail else ""
    stand_in = names(detail["by"]) if detail.get("by") else stand_in
    match moment.event.type, detail:
        case "judge.answered", {"answers": dict(answers)}:
            who = f"{stand_in}, in the judge's place," if stand_in else "The judge"
            moment.text = f"{who} {_answers(answers, by_person=bool(detail.get('by')))}."
        case "agent.answered", _ if stand_in:
            moment.text = f"{stand_in} answered in the agent's place."
        case "effect.answered", _ if "/turns/" in moment.event.path and not stand_in:
            moment.text = "A tool that the agent called has answered."
        case "effect.answered", _ if stand_in:
            moment.text = f"{stand_in} gave the call's result."
        case "node.end", {"status": "ok"}:
            moment.text = "The step wrote its result."
        case "node.end", {"status": "failed"}:
            moment.text, moment.tone = "The step failed.", "danger"
        case "if.evaluated", {"taken": taken}:
            moment.text = "Yes." if taken == "then" else "No."
        case "escalate.evaluated", {"fired": fired}:
            moment.text = "A person was needed." if fired else "No person was needed."
        case "route.chosen", {"value": {"taken": taken} as choice}:
            doubt = ", because the judge was unsure" if choice.get("unsure") else ""
            moment.text = f"It took the branch “{taken}”{doubt}."
        case "loop.exited", {"iterations": turns, "reason": reason}:
            why = "its condition held" if reason == "condition_met" else "it reached its limit"
            moment.text = f"The loop ended after {counted(turns, 'turn')}: {why}."
        case "map.started", {"count": count}:
            moment.text = f"Work began on {counted(count, 'item')}."
        case "map.finished", {"count": count, "failed": failed}:
            failures = f"; {failed:,} failed" if failed else ""
            moment.text = f"Work on {counted(count, 'item')} ended{failures}."
        case "try.caught", {"label": label, "message": message}:
            moment.text, moment.quote = f"“{label}” failed, so the fallback ran.", message
        case "timer.set", {"until": until}:
            moment.until = datetime.fromtimestamp(until, UTC)
        case "wait.started", {"key": key, "until": until}:
            moment.text = f"It began to wait for the signal “{key}”."
            moment.until = datetime.fromtimestamp(until, UTC)
        case "wait.received", _:
            early = " It had come early, and was kept." if detail.get("early") else ""
            moment.text = f"{stand_in} sent the signal.{early}"
            moment.values["Signal"] = detail["value"]


def _answers(answers: JsonObject, *, by_person: bool) -> str:
    if len(answers) > 3:
        return f"answered {counted(len(answers), 'question')}"
    told = []
    for name, answer in answers.items():
        said, confidence = wording.verdict(answer)
        sure = "" if by_person or confidence is None else f" (confidence {confidence:.2f})"
        told.append(f"“{said}”{f' for {name}' if len(answers) > 1 else ''}{sure}")
    return f"answered {names(told)}"
