"""The home page: a way in for a newcomer, and afterwards what each role looks at first."""

from datetime import timedelta

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from agentrun_web.accounts.access import Right, may
from agentrun_web.accounts.models import User
from agentrun_web.audit.models import Entry
from agentrun_web.language.codec import JsonObject
from agentrun_web.pages.audit.entries import describe
from agentrun_web.pages.home.guide import guide_for
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.reviews.models import ReviewStatus
from agentrun_web.reviews.reading import BY_URGENCY, visible_reviews
from agentrun_web.runs.filters import Filters
from agentrun_web.runs.models import MOVING, UNFINISHED, Run, Status
from agentrun_web.runs.reading import visible_runs

_MOST_LISTED = 6


@require_safe
def home(request: SignedInRequest) -> HttpResponse:
    user = request.user
    context: JsonObject = {"guide": guide_for(user)}
    if may(user, Right.REVIEW):
        waiting = visible_reviews(user).filter(status=ReviewStatus.OPEN)
        context |= {
            "reviews": waiting.order_by(*BY_URGENCY)[:_MOST_LISTED],
            "open": waiting.count(),
        }
    if may(user, Right.READ_RUNS):
        context |= _runs(user)
    if may(user, Right.AUDIT):
        context["entries"] = describe(list(Entry.objects.order_by("-id")[:_MOST_LISTED]))
    return render(request, "home/home.html", context)


def _runs(user: User) -> JsonObject:
    real = Run.objects.filter(is_test=False)
    counts = dict(real.filter(status__in=UNFINISHED).values_list("status").annotate(Count("pk")))
    since = timezone.now().date() - timedelta(days=6)
    return {
        "runs": visible_runs(user)[:_MOST_LISTED],
        "running": sum(counts.get(status, 0) for status in MOVING),
        "waiting": counts.get(Status.WAITING, 0),
        "since": since,
        "failed": Filters(status=Status.FAILED, since=since).apply(real).count(),
    }
