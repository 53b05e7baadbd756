"""A run's page. What is chosen on it lives in the address, so a reload or a link loses nothing."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agentrun_web.actions.rerunning import retryable
from agentrun_web.language.codec import JsonObject
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.runs import story
from agentrun_web.pages.runs.panel import panel_of
from agentrun_web.pages.runs.summary import summary_of
from agentrun_web.pages.runs.waterfall import bars_of
from agentrun_web.runs import events
from agentrun_web.runs.models import Run
from agentrun_web.runs.reading import find_run
from agentrun_web.runs.visits import last_seq_of

_MOMENTS_PER_PAGE = 100
_MOST_RERUNS_LISTED = 10


@require_safe
def run_page(request: SignedInRequest, run_id: str) -> HttpResponse:
    run = find_run(run_id, by=request.user)
    last_seq = last_seq_of(run.pk)
    at = min(_number(request, "at"), last_seq)
    tab = request.GET.get("tab", "")
    context = summary_of(run, request.user) | {
        "last_seq": last_seq,
        "at": at,
        "moment_at": story.tell(events.event_at(run.pk, at)) if at else None,
        "tab": tab,
        "can_retry": retryable(Run.objects.filter(pk=run.pk)).exists(),
        "reruns": run.reruns.select_related("run").order_by("-pk")[:_MOST_RERUNS_LISTED],
    }
    if pointer := request.GET.get("node"):
        visit, path = _number(request, "visit"), request.GET.get("path", "")
        context["panel"] = panel_of(run, pointer, visit, path, until_seq=at or last_seq)
    context |= {"bars": bars_of(run)} if tab == "durations" else _timeline(request, run, tab)
    return render(request, "runs/run.html", context)


def _timeline(request: SignedInRequest, run: Run, tab: str) -> JsonObject:
    rows = story.worth_telling(run)
    if tab == "decisions":
        rows = rows.filter(type__startswith="review.")
    page = Paginator(rows, _MOMENTS_PER_PAGE).get_page(request.GET.get("page"))
    shown = rows[max(page.start_index() - 1, 0) : page.end_index()]
    return {"page": page, "moments": [story.tell(event) for event in events.load(shown)]}


def _number(request: SignedInRequest, name: str) -> int:
    text = request.GET.get(name, "")
    return int(text[:12]) if text.isdecimal() else 0
