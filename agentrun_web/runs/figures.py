"""A workflow's figures, from the tallies. Tests count in none of them."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta

from django.db.models import Sum
from django.utils import timezone

from agentrun_web.runs.models import DayTally, PathTally, Status


@dataclass
class Figures:
    """Of finished runs."""

    statuses: Counter[str] = field(default_factory=Counter)
    endings: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By status and outcome."""
    failing_steps: Counter[str] = field(default_factory=Counter)
    seconds: float = 0
    cost_usd: float = 0

    @property
    def runs(self) -> int:
        return self.statuses.total()

    @property
    def mean_seconds(self) -> float:
        return self.seconds / self.runs if self.runs else 0

    def add(self, tally: DayTally) -> None:
        self.statuses[tally.status] += tally.runs
        self.endings[tally.status, tally.outcome] += tally.runs
        if tally.status == Status.FAILED and tally.failed_step:
            self.failing_steps[tally.failed_step] += tally.runs
        self.seconds += tally.seconds
        self.cost_usd += tally.cost_usd


def figures_of(workflow_id: int, days: int) -> tuple[Figures, dict[date, Figures]]:
    """For the last `days` days together, and for each of them."""
    first = _first_of_last(days)
    whole, by_day = Figures(), {first + timedelta(n): Figures() for n in range(days)}
    for tally in DayTally.objects.filter(workflow_id=workflow_id, is_test=False, day__gte=first):
        whole.add(tally)
        by_day.setdefault(tally.day, Figures()).add(tally)
    return whole, by_day


def finished_by_workflow(days: int) -> dict[int, int]:
    tallies = DayTally.objects.filter(is_test=False, day__gte=_first_of_last(days))
    return dict(tallies.values_list("workflow_id").annotate(Sum("runs")))


def path_counts(version_id: int) -> dict[str, int]:
    tally = PathTally.objects.filter(pk=version_id).first()
    return tally.counts if tally else {}


def seen_values(column: str, workflow: str | None) -> set[str]:
    """The outcomes, triggers or failing steps that finished runs have had."""
    tallies = DayTally.objects.filter(**({"workflow__slug": workflow} if workflow else {}))
    return set(tallies.values_list(column, flat=True).distinct()) - {""}


def _first_of_last(days: int) -> date:
    return timezone.now().date() - timedelta(days - 1)
