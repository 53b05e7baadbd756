"""The inbox. Its filters live in the address, and follow a reviewer from case to case."""

from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from agentrun_web.accounts.access import Right, may
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.reviews import reading
from agentrun_web.reviews.deciding import bulk_queues, may_decide_in_bulk
from agentrun_web.reviews.models import Queue, Review, ReviewStatus, ReviewType
from agentrun_web.reviews.queues import queue_names_of
from agentrun_web.workflows.models import Workflow

VIEWS = {
    "open": "All open",
    "mine": "Mine",
    "unclaimed": "Unclaimed",
    "overdue": "Overdue",
    "decided": "Decided",
}

_PAGE_SIZE = 50
_COLUMNS = {"queue": "queue", "workflow": "workflow_slug", "type": "type", "run": "run_id"}


def filters_of(request: SignedInRequest) -> dict[str, str]:
    return {name: request.GET[name] for name in ("view", "q", *_COLUMNS) if request.GET.get(name)}


def _filtered(request: SignedInRequest) -> QuerySet[Review]:
    given = filters_of(request)
    reviews = reading.visible_reviews(request.user)
    reviews = reviews.filter(
        **{column: given[name] for name, column in _COLUMNS.items() if name in given}
    )
    return reading.matching(reviews, given.get("q", ""))


def _view(request: SignedInRequest) -> str:
    return view if (view := request.GET.get("view", "")) in VIEWS else "open"


def queue_choices(request: SignedInRequest) -> list[str]:
    if may(request.user, Right.AUDIT):
        return list(Queue.objects.values_list("name", flat=True))
    return queue_names_of(request.user)


@require_safe
def inbox(request: SignedInRequest) -> HttpResponse:
    found, view, asked = _filtered(request), _view(request), request.GET.get("page", "")
    page = max(int(asked[:6]), 1) if asked.isdecimal() else 1
    start = (page - 1) * _PAGE_SIZE
    # The ids first, so that nothing is joined to the cases that are passed over.
    ids = list(
        reading.in_view(found, view, request.user).values_list("pk", flat=True)[
            start : start + _PAGE_SIZE + 1
        ]
    )
    by_id = (
        Review.objects.select_related("run", "claimed_by", "decided_by")
        .prefetch_related("approvers")
        .in_bulk(ids)
    )
    counts, in_bulk = reading.open_counts(found, request.user), bulk_queues()
    may_review = may(request.user, Right.REVIEW)
    rows = [
        (by_id[pk], may_review and may_decide_in_bulk(by_id[pk], in_bulk))
        for pk in ids[:_PAGE_SIZE]
    ]
    filters = filters_of(request)
    context = {
        "rows": rows,
        "has_bulk": any(is_allowed for _, is_allowed in rows),
        "view": view,
        "views": [(name, title, counts.get(name)) for name, title in VIEWS.items()],
        "filters": filters,
        "query": urlencode(filters),
        "is_filtered": bool(filters.keys() - {"view"}),
        "previous": page - 1,
        "next": page + 1 if len(ids) > _PAGE_SIZE else None,
        "queues": [(name, name) for name in queue_choices(request)],
        "workflows": dict(Workflow.objects.order_by("title").values_list("slug", "title")),
        "types": ReviewType.choices,
    }
    return render(request, "inbox/list.html", context)


@require_safe
def count(request: SignedInRequest) -> JsonResponse:
    return JsonResponse(
        {"open": reading.visible_reviews(request.user).filter(status=ReviewStatus.OPEN).count()}
    )


@require_safe
def next_case(request: SignedInRequest, review_id: str) -> HttpResponse:
    return to_case_after(request, reading.find_review(review_id, by=request.user))


def to_case_after(request: SignedInRequest, review: Review) -> HttpResponse:
    """The next that this person can decide, going round to the top at the end."""
    view, query = _view(request), urlencode(filters_of(request))
    others = reading.in_view(
        _filtered(request), "open" if view == "decided" else view, request.user
    )
    others = others.exclude(pk=review.pk).exclude(approvers=request.user)
    others = others.exclude(Q(claimed_until__gt=timezone.now()) & ~Q(claimed_by=request.user))
    later = Q(due_at__gt=review.due_at) | Q(due_at=review.due_at, pk__gt=review.pk)
    later = Q(priority__lt=review.priority) | (Q(priority=review.priority) & later)
    ids = others.values_list("pk", flat=True)
    if following := ids.filter(later).first() or ids.first():
        address = reverse("review", args=[following])
    else:
        address = reverse("inbox")
        if review.is_open and request.method == "GET":
            messages.info(request, "There is no other case for you.")
    return redirect(f"{address}?{query}" if query else address)
