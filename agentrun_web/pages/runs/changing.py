"""Cancelling, retrying and erasing, of one run or of all that a filter finds."""

from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agentrun_web.accounts.access import Right, require
from agentrun_web.actions import erasing, rerunning
from agentrun_web.actions.cancelling import cancel_run
from agentrun_web.language.codec import JsonObject
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.runs.wording import counted
from agentrun_web.refusals import Conflict
from agentrun_web.runs.filters import Filters
from agentrun_web.runs.models import Run
from agentrun_web.runs.reading import find_run, visible_runs

_SAMPLE_SIZE = 10


@require_POST
def cancel(request: SignedInRequest, run_id: str) -> HttpResponse:
    try:
        cancel_run(run_id, by=request.user)
    except Conflict as refusal:
        messages.error(request, refusal.message)
    return redirect("run", run_id)


@require_POST
def retry(request: SignedInRequest, run_id: str) -> HttpResponse:
    try:
        return redirect("run", rerunning.retry_run(run_id, by=request.user).pk)
    except Conflict as refusal:
        messages.error(request, refusal.message)
        return redirect("run", run_id)


def erase(request: SignedInRequest, run_id: str) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    run = find_run(run_id, by=request.user)
    if request.method == "POST":
        try:
            erased = erasing.erase_run(run_id, by=request.user)
            messages.success(request, f"Erased the data of {counted(erased, 'run')}.")
        except Conflict as refusal:
            messages.error(request, refusal.message)
        return redirect("run", run_id)
    found = visible_runs(request.user).filter(pk=run.pk)
    context = _to_confirm(found, erasing.erasable(found)) | {"back": reverse("run", args=[run.pk])}
    return render(request, "runs/erase.html", context)


def erase_found(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    found, back = _found(request)
    due = erasing.erasable(found)
    if request.method == "POST":
        # An erasure cannot be undone, so it covers no run that the person has not been told of.
        if str(due.count()) == request.POST.get("count"):
            erased = erasing.erase_runs(due, by=request.user)
            messages.success(request, f"Erased the data of {counted(erased, 'run')}.")
            return redirect(back)
        messages.error(request, "More or fewer runs match now, so nothing was erased. Look again.")
    context = _to_confirm(found.exclude(payload_key=""), due)
    return render(request, "runs/erase.html", context | {"back": back})


def retry_found(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.AUTHOR)
    found, back = _found(request)
    if request.method == "POST":
        retries = rerunning.retry_runs(found, by=request.user)
        messages.success(request, f"Retrying {counted(len(retries), 'run')}.")
        return redirect(f"{reverse('runs')}?trigger=retry")
    context = _to_confirm(found.filter(status="failed"), rerunning.retryable(found))
    context |= {"back": back, "most": rerunning.MOST_RETRIED_AT_ONCE}
    return render(request, "runs/retry.html", context)


def _found(request: SignedInRequest) -> tuple[QuerySet[Run], str]:
    """The runs that the address's filters find, and the address of their list."""
    filters = Filters.parse(request.GET.dict())
    runs = filters.apply(visible_runs(request.user))
    if newest := request.POST.get("newest"):
        runs = runs.filter(pk__lte=newest)
    return runs, f"{reverse('runs')}?{urlencode(filters.given())}"


def _to_confirm(found: QuerySet[Run], due: QuerySet[Run]) -> JsonObject:
    count = due.count()
    return {"count": count, "left_out": found.count() - count, "runs": list(due[:_SAMPLE_SIZE])}
