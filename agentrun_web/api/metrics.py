"""Prometheus metrics. They are read from the database, so any server tells of every worker."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import Count, Min, Sum
from django.http import HttpResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_LATEST, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector, CollectorRegistry

from agentrun_web.reviews.models import Review, ReviewStatus, ReviewType
from agentrun_web.runs.models import UNFINISHED, DayTally, Run, Status
from agentrun_web.storage.models import live_workers

_TOTALS = {
    "runs": ("agentrun_runs_finished", "Real runs that have ended"),
    "seconds": ("agentrun_run_seconds", "Time from start to end of those runs"),
    "cost_usd": ("agentrun_model_cost_usd", "What those runs spent on models"),
}


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        unfinished = Run.objects.filter(status__in=UNFINISHED)
        by_status = dict(unfinished.values_list("status").annotate(Count("pk")))
        yield _gauge("runs", "Runs that have not ended", "status", list(UNFINISHED), by_status)
        yield from _totals()
        new = Run.objects.filter(status=Status.QUEUED, is_held=False, epoch=0)
        since = new.aggregate(since=Min("created_at"))["since"]
        age = (timezone.now() - since).total_seconds() if since else 0
        yield GaugeMetricFamily("agentrun_queue_age_seconds", "Of the oldest run not begun", age)
        reviews = Review.objects.filter(status=ReviewStatus.OPEN, is_test=False)
        by_type = dict(reviews.values_list("type").annotate(Count("pk")))
        yield _gauge("reviews_open", "Reviews that wait", "type", ReviewType.values, by_type)
        overdue = reviews.filter(due_at__lt=timezone.now()).count()
        yield GaugeMetricFamily("agentrun_reviews_overdue", "Open reviews past their time", overdue)
        workers = live_workers().count() if settings.ON_POSTGRES else 1
        yield GaugeMetricFamily("agentrun_workers", "Processes that execute runs", workers)


def _gauge(name: str, about: str, label: str, kinds: list[str], counts: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(f"agentrun_{name}", about, labels=[label])
    for kind in kinds:
        family.add_metric([str(kind)], counts.get(kind, 0))
    return family


def _totals() -> Iterator[Metric]:
    tallies = DayTally.objects.filter(is_test=False).values_list("workflow__slug", "status")
    rows = list(tallies.annotate(*(Sum(column) for column in _TOTALS)))
    for place, (name, about) in enumerate(_TOTALS.values()):
        family = CounterMetricFamily(name, about, labels=["workflow", "status"])
        for slug, status, *sums in rows:
            family.add_metric([slug, status], sums[place])
        yield family


_registry = CollectorRegistry()
_registry.register(_Installation())
ProcessCollector(registry=_registry)


def exposition() -> HttpResponse:
    return HttpResponse(generate_latest(_registry), content_type=CONTENT_TYPE_LATEST)
