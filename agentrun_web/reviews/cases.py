"""The case that each type of review puts before a person.

A case is the detail of a `review.opened` event:

    type, kind, summary
    on_reject   "stop" ends the run; "continue" hands the rejection to the step
    shown       values by path, which an approval covers; `schemas` describes them
    editable    a schema by path; `values` holds the state that edits and `check` apply to
    form        the schema that an approval's `answer` must fit
"""

from agentrun_web.interpreter.requests import (
    Escalation,
    JudgeRequest,
    NodeRequest,
    Place,
    ReviewSettings,
)
from agentrun_web.language import codec
from agentrun_web.language.checker import Types
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.paths import ABSENT, node_pointer, resolve, within
from agentrun_web.language.questions import answer_form, for_people
from agentrun_web.reviews.models import ReviewType


def shown_by(escalation: Escalation) -> JsonObject:
    return shown_under(escalation.settings, escalation.state)


def shown_under(settings: ReviewSettings, state: JsonObject) -> JsonObject:
    paths = settings.show
    if paths is None:
        paths = [key for key in state if "$" not in key]
        return {key: state[key] for key in paths}
    unlisted = [one for one in settings.editable if not any(within(one, path) for path in paths)]
    values = {path: resolve(state, path) for path in (*paths, *unlisted)}
    return {path: value for path, value in values.items() if value is not ABSENT}


def escalation_case(escalation: Escalation, types: Types) -> JsonObject:
    settings = escalation.settings
    pointer = node_pointer(escalation.place.execution_path)
    shown = shown_by(escalation)
    mentioned = codec.encode([settings.editable, settings.check])
    return _case(ReviewType.ESCALATION, escalation.summary) | {
        "kind": escalation.kind,
        "stage": escalation.stage,
        "reasons": escalation.reasons(),
        "shown": shown,
        "schemas": {path: types.schema_at(pointer, path) for path in shown},
        "editable": {path: types.schema_at(pointer, path) for path in settings.editable},
        "values": {
            key: value
            for key, value in escalation.state.items()
            if codec.encode(key)[1:-1] in mentioned
        },
        "check": settings.check,
        "form": settings.form,
        "queue": settings.queue,
        "approvals": settings.approvals,
        "priority": settings.priority,
        "due_s": settings.due_s,
        "on_timeout": settings.on_timeout,
        "on_reject": settings.on_reject,
    }


def judge_case(request: JudgeRequest) -> JsonObject:
    first, *others = (
        for_people(question["instructions"]) for question in request.questions.values()
    )
    summary = f"{first} (and {len(others)} more)" if others else first
    form = answer_form(request.questions)
    return _case(ReviewType.JUDGE, summary) | {"shown": request.state, "form": form}


def refusal_case(request: JudgeRequest, refused: list[str], escalation: Escalation) -> JsonObject:
    return _case(ReviewType.REFUSAL, escalation.summary) | {
        "kind": escalation.kind,
        "shown": request.state,
        "form": answer_form({name: request.questions[name] for name in refused}),
    }


def agent_case(request: NodeRequest) -> JsonObject:
    return _case(ReviewType.AGENT, request.system[-1]) | {
        "instructions": request.system,
        "shown": {key: value for key, value in request.input.items() if "$" not in key},
        "form": request.schema,
    }


def unknown_outcome_case(sent: JsonObject, result_schema: JsonObject, cause: Failure) -> JsonObject:
    """The answer is `{happened: true, result}`, or `{happened: false}` to send the call again."""
    summary = f"Did the call to {sent['tool']} go through? It was sent, but no clear answer came."
    return _case(ReviewType.UNKNOWN_OUTCOME, summary) | {
        "cause": cause.message,
        "tool": sent["tool"],
        "revision": sent["revision"],
        "idempotencyKey": sent["idempotencyKey"],
        "shown": sent["input"],
        "result": result_schema,
    }


def mismatch_case(place: Place, cause: str) -> JsonObject:
    """Approval replays the run once more, as after mending the installation."""
    summary = f'This run no longer matches its own record at "{place.label}", so it has paused.'
    return _case(ReviewType.MISMATCH, summary) | {"cause": cause}


def _case(review_type: ReviewType, summary: str) -> JsonObject:
    name = review_type.value
    return {"type": name, "kind": name, "summary": summary, "on_reject": "stop", "shown": {}}
