"""Choosing a gate's threshold from evidence, and gathering more of it."""

from collections import Counter

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe

from agentrun_web.evaluation import spot_checks
from agentrun_web.evaluation.estimates import Observation
from agentrun_web.evaluation.gates import gates_of
from agentrun_web.evaluation.models import SpotCheckPlan
from agentrun_web.evaluation.thresholds import Evidence, evidence_for, set_threshold
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.document import parse_document
from agentrun_web.pages.evaluation.drafts import draft_of
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Conflict, Invalid, invalid
from agentrun_web.reviews.models import Queue
from agentrun_web.workflows.versions import find_workflow

_STOPS = [hundredths / 100 for hundredths in range(1, 101)]
_BARS = 50
_VERDICTS = {True: "overruled", False: "upheld", None: "unseen"}
_SHARES = (1.0, 2.0, 5.0, 10.0, 25.0, 50.0, 100.0)


@require_safe
def tune(request: SignedInRequest, slug: str) -> HttpResponse:
    draft = draft_of(slug, request.user)
    gates = [] if draft.problems else gates_of(parse_document(draft.document))
    context = draft.context() | {"gates": gates}
    if gates:
        wanted = request.GET.get("gate")
        gate = next((one for one in gates if one.threshold_pointer == wanted), gates[0])
        evidence = evidence_for(draft.workflow, gate)
        plan = SpotCheckPlan.objects.filter(workflow=draft.workflow).first()
        checks = spot_checks.spot_checks_of(draft.workflow).values_list("status")
        context |= _drawn(evidence) | {
            "plan": plan,
            "shares": sorted({*_SHARES, *([plan.percent] if plan else [])}),
            "queues": Queue.objects.values_list("name", flat=True),
            "checks": Counter(dict(checks.annotate(Count("pk")))),
            "most_open": spot_checks.MOST_OPEN,
        }
    return render(request, "evaluation/thresholds.html", context)


def _drawn(evidence: Evidence) -> JsonObject:
    gate = evidence.gate
    *estimates, current = evidence.at([*_STOPS, gate.threshold])
    return {
        "gate": gate,
        "evidence": evidence,
        "questions": [question for question, _ in evidence.questions.most_common(3)],
        "total": len(evidence.observations),
        "current": current,
        "stops": [(one, one.automatic - current.automatic) for one in estimates],
        "start": min(_STOPS, key=lambda stop: abs(stop - gate.threshold)),
        **_histogram(evidence.observations),
    }


def _histogram(observations: list[Observation]) -> JsonObject:
    def bar_of(confidence: float) -> int:
        return min(int(round(confidence * _BARS, 6)), _BARS - 1)

    counts = Counter((bar_of(one.confidence), one.overruled) for one in observations)
    highest = max(Counter(bar_of(one.confidence) for one in observations).values(), default=0)
    blocks = []
    for bar in range(_BARS):
        top = 100.0
        for verdict, name in _VERDICTS.items():
            if cases := counts[bar, verdict]:
                top -= (height := 94 * cases / highest)
                blocks.append(
                    {"kind": name, "cases": cases, "x": 100 * bar / _BARS, "y": top}
                    | {"height": height, "least": bar / _BARS, "below": (bar + 1) / _BARS}
                )
    return {"blocks": blocks, "highest": highest}


@require_POST
def use(request: SignedInRequest, slug: str) -> HttpResponse:
    place, key = request.POST.get("gate", ""), request.POST.get("key", "")
    try:
        draft, threshold = draft_of(slug, request.user), _number(request, "threshold")
        if draft.problems:
            raise Conflict("The draft has problems now. Mend them in the editor first.")
        set_threshold(draft.workflow, draft.document, place, key, threshold, by=request.user)
        told = f"The draft now has {threshold:.2f}. Runs use it once the draft is published."
        messages.success(request, told)
    except (Invalid, Conflict) as refusal:
        messages.error(request, refusal.message)
    return _back(request, slug)


@require_POST
def plan(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    try:
        percent, queue = _number(request, "percent"), request.POST.get("queue", "")
        spot_checks.plan_spot_checks(workflow, percent, queue, by=request.user)
        begun = f"From now on, {percent:g}% of automatic cases get a spot check."
        messages.success(request, begun if percent else "No more spot checks are drawn.")
    except Invalid as refusal:
        messages.error(request, refusal.issues[0]["message"])
    return _back(request, slug)


def _number(request: SignedInRequest, name: str) -> float:
    try:
        return float(request.POST.get(name, ""))
    except ValueError:
        raise invalid("", f"The {name} must be a number.") from None


def _back(request: SignedInRequest, slug: str) -> HttpResponse:
    query = urlencode({"gate": request.POST.get("gate", "")})
    return redirect(f"{reverse('thresholds', args=[slug])}?{query}")
