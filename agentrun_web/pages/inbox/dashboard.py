"""How the queues are doing."""

from django.db.models import Count, Min, Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from agentrun_web.pages.charts import day_chart
from agentrun_web.pages.inbox.listing import queue_choices
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.runs.wording import counted, duration
from agentrun_web.reviews.figures import figures_of
from agentrun_web.reviews.models import ReviewStatus
from agentrun_web.reviews.reading import visible_reviews
from agentrun_web.workflows.models import Workflow

_DAYS = 30


@require_safe
def dashboard(request: SignedInRequest) -> HttpResponse:
    reviews, queue = (
        visible_reviews(request.user).filter(is_test=False),
        request.GET.get("queue", ""),
    )
    reviews = reviews.filter(queue=queue) if queue else reviews
    figures = figures_of(reviews, _DAYS)
    backlog = reviews.filter(status=ReviewStatus.OPEN).values("queue")
    overdue = Count("pk", filter=Q(due_at__lte=timezone.now()))
    context = {
        "days": _DAYS,
        "queue": queue,
        "queues": [(name, name) for name in queue_choices(request)],
        "backlog": backlog.annotate(
            cases=Count("pk"), overdue=overdue, oldest=Min("opened_at")
        ).order_by("-cases")[:50],
        "steps": figures.steps,
        "workflows": dict(Workflow.objects.values_list("slug", "title")),
        "charts": [
            day_chart(
                "Backlog",
                list(figures.backlog.values())[-1],
                {day: {"": cases} for day, cases in figures.backlog.items()},
                lambda cases: counted(int(cases), "open case"),
            ),
            day_chart(
                "Median time to a decision",
                figures.overall_median_s,
                {day: {"": seconds} for day, seconds in figures.median_s.items()},
                duration,
            ),
        ],
    }
    return render(request, "inbox/dashboard.html", context)
