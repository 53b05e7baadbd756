"""Trying a draft out: test runs, their events, results to pin, and formulas on sample values."""

from django.utils import timezone

from agentrun_web.accounts.access import Right
from agentrun_web.actions.cancelling import cancel_run
from agentrun_web.actions.starting import Start, start_run
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.formulas import evaluate, holds
from agentrun_web.language.predicates import parse_predicate
from agentrun_web.language.validation import validate
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import invalid
from agentrun_web.runs.events import load, portion_of
from agentrun_web.runs.files import LARGEST_FILE, upload
from agentrun_web.runs.models import EventRow
from agentrun_web.runs.reading import find_run, visible_runs
from agentrun_web.workflows.versions import find_workflow
from editor.plumbing import Body, body_of, endpoint

_EVENTS_PER_POLL = 500
_RUNS_SEARCHED = 30
_RESULTS_OFFERED = 10
_ANSWERS = ("effect.answered", "agent.answered", "judge.answered", "code.patch")


class Trial(Body):
    document: JsonObject
    input: Json
    pins: JsonObject


class Calculation(Body):
    state: JsonObject
    formula: Json = 0
    condition: Json = None


@endpoint("POST")
def start(request: SignedInRequest, slug: str) -> JsonObject:
    trial = body_of(request, Trial)
    run = start_run(
        Start(
            slug,
            trial.input,
            by=request.user,
            trigger="editor",
            draft=trial.document,
            pins=trial.pins,
        )
    )
    return {"id": run.pk}


@endpoint("POST")
def cancel(request: SignedInRequest, run_id: str) -> JsonObject:
    return {"id": cancel_run(run_id, by=request.user).pk}


@endpoint("GET", Right.READ_RUNS)
def events(request: SignedInRequest, run_id: str) -> JsonObject:
    """The frames of the run's socket, for a browser that cannot open it."""
    run, after = find_run(run_id, by=request.user), request.GET.get("after", "")
    last_seen = int(after[:9]) if after.isdecimal() else 0
    return {"events": portion_of(run.pk, after=last_seen, most=_EVENTS_PER_POLL)[0]}


@endpoint("GET")
def past_results(request: SignedInRequest, slug: str) -> list[JsonObject]:
    """What the step with this label was answered in recent runs, newest first."""
    runs = visible_runs(request.user).filter(workflow=find_workflow(slug, by=request.user))
    recent = {run.pk: run for run in runs[:_RUNS_SEARCHED]}
    label = request.GET.get("label", "").replace("\0", "")
    rows = EventRow.objects.filter(run_id__in=list(recent), type__in=_ANSWERS, label=label)
    own = rows.exclude(path__contains="/turns/").exclude(payload="")
    return [
        event.to_json() | {"run": event.run_id, "test": recent[event.run_id].is_test}
        for event in load(own.order_by("-at_us")[:_RESULTS_OFFERED])
    ]


@endpoint("POST")
def formula(request: SignedInRequest) -> JsonObject:
    """A formula's or a condition's value. An unfinished one has none; the checker says why."""
    asked, now = body_of(request, Calculation), timezone.now().timestamp()
    step = {"node": "compute", "label": "Formula", "formula": asked.formula, "as": "result"}
    if asked.condition is not None:
        # Under `not`, a condition that would ask the judge is refused too.
        unless = {"predicate": "not", "of": asked.condition}
        step = {"node": "if", "label": "Condition", "when": unless, "then": step}
    alone = {"v": 2, "name": "Trial", "schemas": {"any": {}}, "output": {"schemaId": "any"}}
    if not validate(alone | {"root": step}).ok:
        return {}
    try:
        if asked.condition is None:
            return {"value": evaluate(asked.formula, asked.state, now)}
        return {"value": holds(parse_predicate(asked.condition), asked.state, now)}
    except Failure as failure:
        return {"problem": failure.message}


@endpoint("POST")
def upload_file(request: SignedInRequest) -> JsonObject:
    file = request.FILES.get("file")
    if file is None:
        raise invalid("", "Choose a file.")
    return upload(file.name or "", file.read(LARGEST_FILE + 1), by=request.user)
