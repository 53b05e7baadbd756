"""The run list."""

from urllib.parse import urlencode

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.runs import spreadsheet, wording
from agentrun_web.refusals import Invalid
from agentrun_web.runs.figures import seen_values
from agentrun_web.runs.filters import Filters
from agentrun_web.runs.models import Run, Status
from agentrun_web.runs.reading import visible_runs
from agentrun_web.storage.writer import write
from agentrun_web.workflows.models import Workflow

_PAGE_SIZE = 50
_ALWAYS_SHOWN = {"q", "workflow", "status", "outcome", "zone", "batch"}


@require_safe
def run_list(request: SignedInRequest) -> HttpResponse:
    runs = visible_runs(request.user)
    try:
        filters, problem = Filters.parse(request.GET.dict()), ""
    except Invalid as refusal:
        filters, problem, runs = Filters(), refusal.message, runs.none()
    if before := request.GET.get("before"):
        runs = runs.filter(pk__lt=before)
    # The ids first, so that nothing is joined to the runs that are passed over.
    ids = list(filters.apply(runs).values_list("pk", flat=True)[: _PAGE_SIZE + 1])
    page = list(runs.filter(pk__in=ids[:_PAGE_SIZE]))
    given = filters.given()
    context = {
        "runs": page,
        "older": page[-1].pk if len(ids) > _PAGE_SIZE else "",
        "problem": problem,
        "filters": given,
        "query": urlencode(given),
        "is_filtered": bool(given.keys() - {"zone"}),
        "has_more_filters": bool(given.keys() - _ALWAYS_SHOWN),
        "has_failures": any(run.status == Status.FAILED for run in page),
        "choices": _choices(filters, page),
    }
    return render(request, "runs/list.html", context, status=422 if problem else 200)


@require_safe
def as_csv(request: SignedInRequest) -> StreamingHttpResponse:
    filters = Filters.parse(request.GET.dict())
    runs = filters.apply(visible_runs(request.user))
    # The words searched for may be somebody's name, which the log must not keep.
    logged = filters.given() | ({"q": "(not kept)"} if filters.q else {})
    write(lambda: log.record(request.user.username, "runs.exported", "the run list", **logged))
    return StreamingHttpResponse(
        spreadsheet.chunks(runs),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="runs.csv"'},
    )


def _choices(filters: Filters, page: list[Run]) -> dict[str, list[tuple[str, str]]]:
    def seen(column: str) -> list[str]:
        at_hand = {getattr(holder, column) for holder in (filters, *page)}
        return sorted(filter(None, seen_values(column, filters.workflow) | at_hand))

    people = User.objects.order_by("username").values_list("username", "username")
    return {
        "workflow": list(Workflow.objects.order_by("title").values_list("slug", "title")),
        "status": Status.choices,
        "outcome": [(outcome, outcome) for outcome in seen("outcome")],
        "failed_step": [(label, label) for label in seen("failed_step")],
        "trigger": [(trigger, wording.trigger_name(trigger)) for trigger in seen("trigger")],
        "reviewer": list(people),
        "tests": [("none", "Real runs only"), ("only", "Tests only")],
    }
