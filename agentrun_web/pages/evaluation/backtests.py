"""Starting a backtest of the draft, and reading what it found."""

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from agentrun_web.actions.backtesting import start_backtest
from agentrun_web.evaluation import backtests
from agentrun_web.evaluation.findings import Likeness, finding_of
from agentrun_web.evaluation.models import Backtest
from agentrun_web.evaluation.records import history_of
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.pages.evaluation.drafts import Tried, draft_of
from agentrun_web.pages.evaluation.side_by_side import side_by_side
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.runs.reading import find_run
from agentrun_web.workflows.comparing import compare
from agentrun_web.workflows.versions import document_of

_SIZES = (50, 200, 1_000, backtests.MOST_RUNS)
_USUAL_SIZE = 1_000
_RUNS_PER_PAGE = 25
_MOST_REASONS = 12


def latest(request: SignedInRequest, slug: str) -> HttpResponse:
    draft = draft_of(slug, request.user)
    if request.method == "POST":
        typed = request.POST.get("last", "")
        last = int(typed[:9]) if typed.isdecimal() else _USUAL_SIZE
        begun = start_backtest(slug, draft.document, last, by=request.user)
        return redirect("backtest-result", slug, begun.pk)
    return _show(request, draft, draft.workflow.backtests.order_by("id").last())


@require_safe
def result(request: SignedInRequest, slug: str, backtest_id: str) -> HttpResponse:
    backtest = backtests.find_backtest(slug, backtest_id, by=request.user)
    return _show(request, draft_of(slug, request.user), backtest)


def _show(request: SignedInRequest, draft: Tried, backtest: Backtest | None) -> HttpResponse:
    workflow = draft.workflow
    available = history_of(workflow)[: backtests.MOST_RUNS].count()
    sizes = sorted({min(size, available) for size in _SIZES})
    context = draft.context() | {
        "available": available,
        "sizes": sizes,
        "usual_size": min(_USUAL_SIZE, available),
        "backtest": backtest,
        "earlier": workflow.backtests.defer("text", "procedures")
        .select_related("started_by")
        .order_by("-id"),
    }
    if backtest:
        context |= _findings(request, backtest) | {"is_stale": backtest.text != draft.text}
        if workflow.latest:
            context["changes"] = compare(document_of(workflow.latest), codec.decode(backtest.text))
    return render(request, "evaluation/backtest.html", context)


def _findings(request: SignedInRequest, backtest: Backtest) -> JsonObject:
    differences = backtest.differences.all()
    grouped = differences.values("likeness", "reason").annotate(runs=Count("pk"))
    reasons = list(grouped.order_by("likeness", "-runs", "reason")[:_MOST_REASONS])
    chosen = request.GET.get("reason", "").replace("\0", "")
    listed = differences.filter(reason=chosen) if chosen else differences
    listed = listed.select_related("run").order_by("likeness", "-run_id")
    shares, left = [], 0.0
    for likeness in Likeness:
        runs = getattr(backtest, likeness.value)
        width = 100 * runs / (backtest.runs or 1)
        shares.append({"likeness": likeness, "runs": runs, "left": left, "width": width})
        left += width
    return {
        "shares": shares,
        "reasons": reasons,
        "chosen": chosen,
        "page": Paginator(listed, _RUNS_PER_PAGE).get_page(request.GET.get("page")),
    }


@require_safe
def one_run(request: SignedInRequest, slug: str, backtest_id: str, run_id: str) -> HttpResponse:
    backtest = backtests.find_backtest(slug, backtest_id, by=request.user)
    original, rehearsal = backtests.replay_again(backtest, run_id)
    older = backtest.differences.filter(run_id__lt=run_id).order_by("-run_id")
    context = {
        "workflow": backtest.workflow,
        "backtest": backtest,
        "run": find_run(run_id, by=request.user),
        "files_url": reverse("run", args=[run_id]) + "files/",
        "input": original.record.start["input"],
        "finding": finding_of(original, rehearsal),
        "comparison": side_by_side(original, rehearsal),
        "endings": [original.ending, rehearsal.ending],
        "next_run": older.values_list("run_id", flat=True).first(),
    }
    return render(request, "evaluation/backtest_run.html", context)
