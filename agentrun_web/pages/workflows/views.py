"""The list of workflows, and each one's overview."""

from datetime import date

from django.contrib import messages
from django.db.models import Count, F
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from agentrun_web.accounts.access import Right, require
from agentrun_web.actions import erasing
from agentrun_web.pages.charts import Chart, day_chart
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.runs.wording import counted, dollars, duration
from agentrun_web.refusals import Invalid, invalid
from agentrun_web.runs import figures
from agentrun_web.runs.models import UNFINISHED, Retention, Run
from agentrun_web.runs.reading import visible_runs
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_version, find_workflow

_PERIODS = {"7": 7, "30": 30, "90": 90}
_USUAL_PERIOD = 30
_MOST_LISTED = 8


@require_safe
def workflow_list(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.READ_RUNS)
    workflows = (
        Workflow.objects.select_related("latest")
        .defer("latest__text")
        .order_by(F("archived_at").asc(nulls_first=True), "title")
    )
    finished = figures.finished_by_workflow(_USUAL_PERIOD)
    unfinished = Run.objects.filter(status__in=UNFINISHED, is_test=False)
    under_way = dict(unfinished.values_list("workflow_id").annotate(Count("pk")))
    rows = [(one, finished.get(one.pk, 0), under_way.get(one.pk, 0)) for one in workflows]
    return render(request, "workflows/list.html", {"rows": rows, "days": _USUAL_PERIOD})


@require_safe
def overview(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    days = _PERIODS.get(request.GET.get("days", ""), _USUAL_PERIOD)
    whole, by_day = figures.figures_of(workflow.pk, days)
    asked = request.GET.get("version", "")
    number = int(asked[:9]) if asked.isdecimal() else None
    version = find_version(workflow, number) if workflow.latest_id else None
    published = workflow.versions.exclude(number=None).order_by("-number")
    context = {
        "workflow": workflow,
        "version": version,
        "numbers": published.values_list("number", flat=True),
        "counts": figures.path_counts(version.pk) if version else {},
        "days": days,
        "periods": _PERIODS.values(),
        "whole": whole,
        "charts": _charts(whole, by_day),
        "endings": whole.endings.most_common(_MOST_LISTED),
        "failing_steps": whole.failing_steps.most_common(_MOST_LISTED),
        "runs": visible_runs(request.user).filter(workflow=workflow)[:_MOST_LISTED],
        "retention": Retention.objects.filter(workflow=workflow).first(),
    }
    return render(request, "workflows/overview.html", context)


def _charts(whole: figures.Figures, days: dict[date, figures.Figures]) -> list[Chart]:
    endings = ("complete", "rejected", "failed", "cancelled")
    volume = {
        day: {status: one.statuses[status] for status in endings} for day, one in days.items()
    }
    seconds = {day: {"": one.mean_seconds} for day, one in days.items()}
    costs = {day: {"": one.cost_usd} for day, one in days.items()}
    return [
        day_chart("Runs that ended", whole.runs, volume, lambda runs: counted(int(runs), "run")),
        day_chart("Mean time, start to end", whole.mean_seconds, seconds, duration),
        day_chart("Cost of models", whole.cost_usd, costs, dollars),
    ]


def retention(request: SignedInRequest, slug: str) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    workflow = find_workflow(slug, by=request.user)
    current = Retention.objects.filter(workflow=workflow).first()
    typed = request.POST.get("days", str(current.days) if current else "").strip()
    context = {"workflow": workflow, "typed": typed, "longest": erasing.LONGEST_RETENTION_DAYS}
    if request.method == "POST":
        try:
            days = _days(typed)
            context["due"] = erasing.past_retention(workflow.pk, days).count() if days else 0
            if not context["due"] or request.POST.get("confirmed") == typed:
                erasing.set_retention(slug, days, by=request.user)
                messages.success(request, "Saved how long runs are kept.")
                return redirect("workflow", slug)
        except Invalid as refusal:
            context["problem"] = refusal.message
    status = 422 if "problem" in context else 200
    return render(request, "workflows/retention.html", context, status=status)


def _days(typed: str) -> int | None:
    if typed and not (typed.isdecimal() and len(typed) < 6):
        raise invalid("", "Give a whole number of days, or leave it empty to keep runs for ever.")
    return int(typed) if typed else None
