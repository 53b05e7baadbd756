"""The queue dashboard's figures. Tests count in none of them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from statistics import median

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from agentrun_web.reviews.models import Review, ReviewStatus, ReviewType
from agentrun_web.runs.models import Run

_DECIDED = (ReviewStatus.APPROVED, ReviewStatus.REJECTED)


@dataclass
class StepFigures:
    workflow: str
    label: str
    cases: int
    escalated_runs: int
    decided: int
    overruled: int
    """Rejected, or approved with changes."""
    runs: int = 0


@dataclass
class QueueFigures:
    backlog: dict[date, int] = field(default_factory=dict)
    """At the end of each day."""
    median_s: dict[date, float] = field(default_factory=dict)
    overall_median_s: float = 0
    steps: list[StepFigures] = field(default_factory=list)


def figures_of(reviews: QuerySet[Review], days: int) -> QueueFigures:
    first = timezone.now().date() - timedelta(days - 1)
    since, reviews = datetime.combine(first, time.min, UTC), reviews.filter(is_test=False)
    change, waits = Counter[date](), defaultdict[date, list[float]](list)
    current = reviews.filter(Q(decided_at=None) | Q(decided_at__gte=since))
    for opened, closed, status in current.values_list("opened_at", "decided_at", "status"):
        change[max(opened.date(), first)] += 1
        if closed:
            change[closed.date()] -= 1
            if status in _DECIDED:
                waits[closed.date()].append((closed - opened).total_seconds())
    figures, backlog = QueueFigures(steps=_steps(reviews, since)), 0
    for day in (first + timedelta(n) for n in range(days)):
        figures.backlog[day] = backlog = backlog + change[day]
        figures.median_s[day] = median(waits[day] or [0])
    figures.overall_median_s = median([one for day in waits.values() for one in day] or [0])
    return figures


def _steps(reviews: QuerySet[Review], since: datetime) -> list[StepFigures]:
    recent = reviews.filter(opened_at__gte=since)  # spares looking up the run of every old one
    escalations = recent.filter(type=ReviewType.ESCALATION, run__created_at__gte=since)
    rows = escalations.values_list("workflow_slug", "label").annotate(
        cases=Count("pk"),
        runs=Count("run_id", distinct=True),
        decided=Count("pk", filter=Q(status__in=_DECIDED)),
        overruled=Count("pk", filter=Q(status=ReviewStatus.REJECTED) | Q(was_edited=True)),
    )
    steps = [StepFigures(*row) for row in rows.order_by("-cases")[:50]]
    started = Run.objects.filter(
        created_at__gte=since, is_test=False, workflow__slug__in={one.workflow for one in steps}
    )
    runs = dict(started.values_list("workflow__slug").annotate(Count("pk")))
    for step in steps:
        step.runs = runs[step.workflow]
    return steps
