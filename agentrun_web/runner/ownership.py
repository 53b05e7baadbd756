"""Taking runs and handing them back. The functions that change rows run inside a write."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from agentrun_web.connections import catalog
from agentrun_web.interpreter.walk import Program
from agentrun_web.runs import events, search
from agentrun_web.runs.batches import Release
from agentrun_web.runs.events import Event
from agentrun_web.runs.models import EventRow, Run, Status, Wakeup
from agentrun_web.storage import hub
from agentrun_web.storage.ids import THIS_PROCESS
from agentrun_web.storage.instances import loaded
from agentrun_web.storage.statements import AS_TIME, execute, marks, stored, with_rows
from agentrun_web.storage.writer import write
from agentrun_web.triggers import outbox
from agentrun_web.workflows.models import Version, Workflow
from agentrun_web.workflows.versions import program_of

SUSPECT_AFTER = 3
MOST_CRASHES = 6
_PROGRESS = ("node.end", "effect.answered", "judge.answered", "turn.answered", "run.waiting")
_HAND_BACK = f"""
    WITH new (id, status, outcome, failed_step, final_seq, ending_bytes, finished_at, wake_at)
        AS (VALUES %rows)
    UPDATE runs_run SET crashes = 0, status = new.status, outcome = new.outcome,
        failed_step = new.failed_step, final_seq = CAST(new.final_seq AS integer),
        ends_bytes = ends_bytes + new.ending_bytes,
        finished_at = new.finished_at{AS_TIME}, wake_at = new.wake_at{AS_TIME}
    FROM new WHERE runs_run.id = new.id
"""
_CLAIMED = (
    "id",
    "workflow_id",
    "version_id",
    "is_test",
    "reference",
    "payload_key",
    "epoch",
    "crashes",
)
_QUEUED = f"""
    SELECT workflow.slug, version.digest, {", ".join(f"run.{name}" for name in _CLAIMED)}
    FROM runs_run run
    JOIN workflows_workflow workflow ON workflow.id = run.workflow_id
    JOIN workflows_version version ON version.id = run.version_id
    WHERE run.status = 'queued' AND run.finished_at IS NULL AND NOT run.is_held
"""


@dataclass
class Claim:
    run: Run
    past: list[Event]
    wakeups: list[Wakeup]
    program: Program


def claim_queued(among: list[str] | None, most: int) -> list[Run]:
    chosen = f"AND run.id IN ({marks(len(among))})" if among else ""
    lock = "FOR UPDATE OF run SKIP LOCKED" if settings.ON_POSTGRES else ""
    rows = execute(
        f"{_QUEUED} {chosen} ORDER BY run.id LIMIT %s {lock}", [*(among or ()), most]
    ).fetchall()
    runs = [_claimed(*row) for row in rows]
    if runs:
        claim = "UPDATE runs_run SET status = 'running', epoch = epoch + 1, owner = %s"
        execute(
            f"{claim} WHERE id IN ({marks(len(runs))})", [THIS_PROCESS, *(run.id for run in runs)]
        )
    return runs


def _claimed(slug: str, digest: str, *columns: Any) -> Run:
    """Only what a runner needs of it."""
    own = dict(zip(_CLAIMED, columns, strict=True))
    workflow = loaded(Workflow, {"id": own["workflow_id"], "slug": slug})
    version = loaded(Version, {"id": own["version_id"], "digest": digest})
    run = loaded(Run, own, workflow=workflow, version=version)
    run.epoch, run.is_test = run.epoch + 1, bool(run.is_test)
    return run


def load_claims(runs: list[Run]) -> list[Claim]:
    if runs and settings.ON_POSTGRES:  # a run may arrive before the news of a tool that it needs
        catalog.load()
    ids = [run.id for run in runs]
    past, wakeups = defaultdict(list), defaultdict(list)
    for event in events.events_of_all(ids):
        past[event.run_id].append(event)
    for wakeup in wakeups_of(*ids):
        wakeups[wakeup.run_id].append(wakeup)
    return [
        Claim(run, past[run.id], wakeups[run.id], program_of(run.version.digest)) for run in runs
    ]


def wakeups_of(*run_ids: str) -> list[Wakeup]:
    columns, runs = "id, run_id, type, detail", marks(len(run_ids))
    sql = f"SELECT {columns} FROM runs_wakeup WHERE run_id IN ({runs}) ORDER BY id"
    return [Wakeup(*row) for row in execute(sql, run_ids).fetchall()] if run_ids else []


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


def forget_wakeups(ids: list[int]) -> None:
    for wakeup_id in ids:
        execute("DELETE FROM runs_wakeup WHERE id = %s", [wakeup_id])


def announce_wakeups(run_id: str) -> None:
    if wakeups_of(run_id):
        hub.announce(hub.run_wakeups(run_id))


def notice_queued_runs() -> None:
    """On SQLite nothing announces what a command has done in another process."""
    if Run.objects.filter(status=Status.QUEUED, is_held=False, finished_at=None).exists():
        write(partial(hub.announce, hub.QUEUED_RUNS))


def wake_overdue_runs() -> None:
    overdue = Run.objects.filter(wake_at__isnull=False, wake_at__lte=timezone.now())
    if overdue.exists():
        write(lambda: requeue(overdue))


def hand_back(releases: list[Release]) -> set[str]:
    """A run stays with its owner if news for it has arrived since the owner last looked."""
    with_news = {wakeup.run_id for wakeup in wakeups_of(*(one.run_id for one in releases))}
    releases = [one for one in releases if one.run_id not in with_news]
    now = _stored_time(time.time())
    rows = [
        (
            one.run_id,
            one.status,
            one.outcome,
            one.failed_step,
            one.final_seq,
            one.ending_bytes if one.final_seq else 0,
            now if one.final_seq else None,
            None if one.wake_at is None else _stored_time(one.wake_at),
        )
        for one in releases
    ]
    with_rows(_HAND_BACK, rows)
    finished = [one for one in releases if one.final_seq]
    search.index_outputs([(one.run_id, one.words) for one in finished], now)
    outbox.runs_finished([one.run_id for one in finished])
    hub.announce(*(hub.run_status(one.run_id) for one in releases))
    return {one.run_id for one in releases}


def _stored_time(seconds: float) -> object:
    return stored(Run._meta.get_field("wake_at"), datetime.fromtimestamp(seconds, UTC))
