"""Erasing runs' data, on request or once a workflow's retention period has passed.

What stays is the shape of a run: its steps, times, status and hashes. So its chain still checks.
"""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.evaluation.models import SavedCase
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.reviews.models import Note, Review
from agentrun_web.reviews.opening import holding_their_run, withdraw
from agentrun_web.runs import catalogue, word_index
from agentrun_web.runs.models import (
    Erasure,
    EventRow,
    File,
    Listener,
    Part,
    Rerun,
    Retention,
    Run,
    SearchText,
    Wakeup,
)
from agentrun_web.runs.reading import find_run
from agentrun_web.storage import hub
from agentrun_web.storage.scrubbing import clear_traces
from agentrun_web.storage.writer import write
from agentrun_web.triggers.models import Row
from agentrun_web.workflows.versions import find_workflow

LONGEST_RETENTION_DAYS = 36_500
_RUNS_PER_COMMIT = 100


def erasable(runs: QuerySet[Run]) -> QuerySet[Run]:
    """Those that have ended, hold data, and have no review that still needs it."""
    open_reviews = holding_their_run(Review.objects.filter(run_id=OuterRef("pk")))
    return runs.filter(~Exists(open_reviews), finished_at__isnull=False).exclude(payload_key="")


def erase_run(run_id: str, *, by: User) -> int:
    require(by, Right.ADMINISTER)
    run = find_run(run_id, by=by)
    if not run.payload_key:
        raise Conflict("This run's data has already been erased.")
    if not erasable(Run.objects.filter(pk=run.pk)).exists():
        raise Conflict("This run still needs its data. Cancel it, or decide its review, first.")
    if any(Run.objects.filter(pk__in=ids, finished_at=None) for ids in _made_from([run.pk])):
        raise Conflict("A retry or fork of this run holds its data and has not ended. Cancel it.")
    return erase_runs(Run.objects.filter(pk=run.pk), by=by)


def erase_runs(runs: QuerySet[Run], *, by: User) -> int:
    """Erase those that can be, with their retries and forks, which hold copies. How many."""
    require(by, Right.ADMINISTER)
    found = list(runs.values_list("pk", flat=True))
    copies = [run_id for ids in _made_from(found) for run_id in ids]
    return _erase(found + copies, by.username, on_request=True)


def set_retention(slug: str, days: int | None, *, by: User) -> None:
    """None keeps the data for ever."""
    require(by, Right.ADMINISTER)
    workflow = find_workflow(slug, by=by)
    if days is not None and not 1 <= days <= LONGEST_RETENTION_DAYS:
        raise invalid("", f"Keep runs for 1 to {LONGEST_RETENTION_DAYS:,} days.")

    def store() -> None:
        Retention.objects.filter(workflow=workflow).delete()
        if days:
            Retention.objects.create(workflow=workflow, days=days)
        log.record(by.username, "retention.changed", slug, days=days)

    write(store)


def past_retention(workflow_id: int, days: int) -> QuerySet[Run]:
    ended_before = timezone.now() - timedelta(days=days)
    return erasable(Run.objects.filter(workflow_id=workflow_id, finished_at__lt=ended_before))


def prune() -> int:
    due = [
        run_id
        for retention in Retention.objects.all()
        for run_id in past_retention(retention.pk, retention.days).values_list("pk", flat=True)
    ]
    return _erase(due, log.INSTALLATION, on_request=False)


def _made_from(run_ids: list[str]) -> Iterator[list[str]]:
    for sources in _in_batches(run_ids):
        if made := list(Rerun.objects.filter(source__in=sources).values_list("pk", flat=True)):
            yield made
            yield from _made_from(made)


def _in_batches(run_ids: list[str]) -> Iterator[list[str]]:
    for start in range(0, len(run_ids), _RUNS_PER_COMMIT):
        yield run_ids[start : start + _RUNS_PER_COMMIT]


def _erase(run_ids: list[str], actor: str, *, on_request: bool) -> int:
    if not run_ids:
        return 0
    catalogue.catch_up()  # while their costs can still be read
    erased = sum(write(partial(_store, ids, actor, on_request)) for ids in _in_batches(run_ids))
    if erased:
        word_index.compact()
        clear_traces()
    return erased


def _store(run_ids: list[str], actor: str, on_request: bool) -> int:
    ids = list(erasable(Run.objects.filter(pk__in=run_ids)).values_list("pk", flat=True))
    _forget(ids)
    Erasure.objects.bulk_create(Erasure(run_id=one, by=actor, on_request=on_request) for one in ids)
    for run_id in ids:
        log.record(actor, "run.erased" if on_request else "run.pruned", run_id)
    hub.announce(hub.INBOX)
    return len(ids)


def _forget(ids: list[str]) -> None:
    """Every place that holds a run's data."""
    Run.objects.filter(pk__in=ids).update(payload_key="", title="", reference="", ends_bytes=0)
    Row.objects.filter(run_id__in=ids).update(cells="")
    EventRow.objects.filter(run_id__in=ids).update(parts="", payload="")
    for model in (Part, Wakeup, Listener, File):
        model.objects.filter(run_id__in=ids).delete()
    SavedCase.objects.filter(source_id__in=ids).delete()
    texts = SearchText.objects.filter(run_id__in=ids)
    word_index.remove(texts.filter(catalogued=True).values_list("pk", "text"))
    texts.update(text="")
    reviews = Review.objects.filter(run_id__in=ids)
    withdraw(reviews)
    reviews.update(summary="", search_text="", proposal="", own_case="")
    Note.objects.filter(review__run_id__in=ids).update(text="")
