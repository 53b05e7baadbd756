"""Taking runs and handing them back. The functions that change rows run inside a write."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from django.conf import settings
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from agentrun_web.connections import catalog
from agentrun_web.interpreter.walk import Program
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs import events, search
from agentrun_web.runs.events import Event
from agentrun_web.runs.models import EventRow, Run, Status, Wakeup
from agentrun_web.storage import hub
from agentrun_web.storage.ids import THIS_PROCESS
from agentrun_web.storage.statements import updating
from agentrun_web.storage.writer import write
from agentrun_web.triggers import outbox
from agentrun_web.workflows.versions import program_of

SUSPECT_AFTER = 3
MOST_CRASHES = 6
_PROGRESS = ("node.end", "effect.answered", "judge.answered", "turn.answered", "run.waiting")
_WITH_NO_NEWS = "id = %s AND NOT EXISTS (SELECT 1 FROM runs_wakeup WHERE run_id = runs_run.id)"
_CLAIMED = ("is_test", "reference", "payload_key", "epoch", "stopping", "crashes")


@dataclass
class Claim:
    run: Run
    past: list[Event]
    wakeups: list[Wakeup]
    program: Program


def claim_queued(among: QuerySet[Run], most: int) -> list[Run]:
    queued = among.filter(status=Status.QUEUED, is_held=False, finished_at=None).order_by("id")
    needed = queued.select_related("version", "workflow").only(
        *_CLAIMED, "workflow__slug", "version__digest"
    )
    runs = list(needed.select_for_update(skip_locked=True, of=["self"])[:most])
    if runs:
        claimed = Run.objects.filter(pk__in=[run.pk for run in runs])
        claimed.update(status=Status.RUNNING, epoch=F("epoch") + 1, owner=THIS_PROCESS)
    for run in runs:
        run.epoch += 1
    return runs


def load_claims(runs: list[Run]) -> list[Claim]:
    if runs and settings.ON_POSTGRES:  # a run may arrive before the news of a tool that it needs
        catalog.load()
    ids = [run.pk for run in runs]
    past, wakeups = defaultdict(list), defaultdict(list)
    for event in events.events_of_all(ids):
        past[event.run_id].append(event)
    for wakeup in wakeups_of(*ids):
        wakeups[wakeup.run_id].append(wakeup)
    return [
        Claim(run, past[run.pk], wakeups[run.pk], program_of(run.version.digest)) for run in runs
    ]


def wakeups_of(*run_ids: str) -> list[Wakeup]:
    return list(Wakeup.objects.filter(run_id__in=run_ids).order_by("id"))


def requeue(runs: QuerySet[Run]) -> None:
    if runs.update(status=Status.QUEUED, wake_at=None):
        hub.announce(hub.QUEUED_RUNS)


def hand_over(runs: QuerySet[Run]) -> None:
    """Their owner is stopping in good order, which clears them of suspicion."""
    runs.update(crashes=0)
    requeue(runs)


def recover(runs: QuerySet[Run]) -> None:
    """Queue runs whose owner has crashed, and count that against those that got no further."""
    steps = EventRow.objects.filter(run_id=OuterRef("pk"), type__in=_PROGRESS).order_by("-seq")
    reached = Coalesce(Subquery(steps.values("seq")[:1]), 0)
    runs.filter(crashed_at_seq__lt=reached).update(crashes=0, crashed_at_seq=reached)
    runs.filter(crashes__lt=SUSPECT_AFTER).update(crashes=F("crashes") + 1)
    requeue(runs)


def count_attempt(runs: QuerySet[Run]) -> None:
    """A suspect's crash is counted beforehand, since those waiting their turn are not to blame."""
    runs.filter(crashes__gte=SUSPECT_AFTER).update(crashes=F("crashes") + 1)


def wake_overdue_runs() -> None:
    overdue = Run.objects.filter(wake_at__isnull=False, wake_at__lte=timezone.now())
    if overdue.exists():
        write(lambda: requeue(overdue))


def park(run_id: str, wake_at: float | None) -> bool:
    at = None if wake_at is None else datetime.fromtimestamp(wake_at, UTC)
    return _hand_back(run_id, status=Status.WAITING.value, wake_at=at)


def finish(run_id: str, ending: JsonObject, final_seq: int, words: str) -> bool:
    finished = _hand_back(
        run_id,
        status=ending["status"],
        outcome=ending["outcome"] or "",
        failed_step=ending.get("error", {}).get("label", ""),
        finished_at=timezone.now(),
        final_seq=final_seq,
    )
    if finished and words:
        search.index_output(run_id, words)
    if finished:
        outbox.run_finished(run_id)
    return finished


def _hand_back(run_id: str, **changes: object) -> bool:
    """Fails if news for the run has arrived since its owner last looked."""
    handed_back = updating(Run, _WITH_NO_NEWS, run_id, crashes=0, **changes)
    if handed_back:
        hub.announce(hub.run_status(run_id))
    return bool(handed_back)
