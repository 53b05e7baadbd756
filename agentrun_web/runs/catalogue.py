"""Adds finished runs to the word index and the tallies.

It works in batches behind the runner, so that starting and finishing a run pay for neither.
"""

from collections import Counter, defaultdict
from datetime import timedelta
from functools import lru_cache, partial
from typing import Any

from django.db.models import F
from django.utils import timezone

from agentrun_web.language.paths import node_pointer
from agentrun_web.runs import word_index
from agentrun_web.runs.costs import costs_of
from agentrun_web.runs.models import MOVING, DayTally, EventRow, PathTally, Run, SearchText
from agentrun_web.storage.writer import write

_RUNS_PER_BATCH = 200
_LONGEST_DELAY = timedelta(seconds=20)
_ALIKE = ("workflow_id", "is_test", "trigger", "status", "outcome", "failed_step")

_PENDING = SearchText.objects.filter(finished_at__isnull=False).order_by("finished_at")


def catalogue_finished_runs() -> None:
    """Waits for a quiet moment, but not for long."""
    oldest = _PENDING.values_list("finished_at", flat=True).first()
    if oldest is None:
        return
    if timezone.now() - oldest > _LONGEST_DELAY or not Run.objects.filter(status__in=MOVING)[:1]:
        catch_up()


def catch_up() -> None:
    while texts := list(_PENDING.select_related("run")[:_RUNS_PER_BATCH]):
        real = [text.run for text in texts if not text.run.is_test]
        write(partial(_store, texts, costs_of(real), _nodes_reached(real)))
        if len(texts) < _RUNS_PER_BATCH:
            return


def _nodes_reached(runs: list[Run]) -> dict[str, set[str]]:
    events = EventRow.objects.filter(run_id__in=[run.pk for run in runs]).exclude(path="")
    reached: dict[str, set[str]] = defaultdict(set)
    for run_id, path in events.values_list("run_id", "path").distinct():
        reached[run_id].update(_with_ancestors(node_pointer(path)))
    return reached


@lru_cache(maxsize=4096)
def _with_ancestors(pointer: str) -> list[str]:
    """A chain has no events of its own, yet a run that reaches its steps has reached it."""
    steps = pointer.split("/")
    return ["/".join(steps[:length]) for length in range(2, len(steps) + 1)]


def _store(texts: list[SearchText], costs: dict[str, float], reached: dict[str, set[str]]) -> None:
    # An erasure, or another thread, may have catalogued some since they were read.
    pending = SearchText.objects.filter(pk__in=[text.pk for text in texts], catalogued=False)
    words = dict(pending.values_list("pk", "text"))
    pending.update(catalogued=True, finished_at=None)
    word_index.add(words.items())
    runs = [text.run for text in texts if text.pk in words]
    _tally_days(runs, costs)
    _tally_paths(runs, reached)


def _tally_days(runs: list[Run], costs: dict[str, float]) -> None:
    groups = defaultdict(list)
    for run in runs:
        groups[run.created_at.date(), *(getattr(run, name) for name in _ALIKE)].append(run)
    for key, alike in groups.items():
        shared: dict[str, Any] = dict(zip(("day", *_ALIKE), key, strict=True))
        tally, _ = DayTally.objects.get_or_create(**shared)
        DayTally.objects.filter(pk=tally.pk).update(
            runs=F("runs") + len(alike),
            seconds=F("seconds") + sum(seconds_of(run) for run in alike),
            cost_usd=F("cost_usd") + sum(costs.get(run.pk, 0) for run in alike),
        )


def _tally_paths(runs: list[Run], reached: dict[str, set[str]]) -> None:
    by_version: dict[int, Counter[str]] = defaultdict(Counter)
    for run in runs:
        if run.pk in reached:
            by_version[run.version_id].update(reached[run.pk])
    for version_id, counts in by_version.items():
        tally, _ = PathTally.objects.get_or_create(version_id=version_id)
        tally.counts = dict(counts + Counter(tally.counts))
        tally.save()


def seconds_of(run: Run) -> float:
    return ((run.finished_at or timezone.now()) - run.created_at).total_seconds()
