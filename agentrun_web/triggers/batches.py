"""A batch's runs are all stored at once, but held, and let go a few at a time.

So however large it is, other runs queue behind only those few, for the runner and for tools.
"""

import time
from collections.abc import Sequence
from functools import partial

from django.db.models import Count, QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.refusals import NotFound
from agentrun_web.runs.models import MOVING, Run, Status
from agentrun_web.storage import hub
from agentrun_web.storage.statements import execute
from agentrun_web.storage.writer import write
from agentrun_web.triggers.models import Batch, Row

MOVING_AT_ONCE = 32
"""Shared between all batches. A run that waits, for a person or a time, does not count."""
_TURN_S = 2.0
_SHORTEST_PAUSE_S = 0.02
_LONGEST_PAUSE_S = 0.2


def visible_batches(user: User) -> QuerySet[Batch]:
    """Newest first."""
    require(user, Right.START if user.limited_by else Right.READ_RUNS)
    batches = Batch.objects.select_related("workflow", "started_by").order_by("-id")
    return batches.filter(token_id=user.limited_token_id) if user.limited_by else batches


def find_batch(batch_id: str, *, by: User) -> Batch:
    if batch := visible_batches(by).filter(pk=batch_id).first():
        return batch
    raise NotFound("There is no such batch.")


def runs_of(batch: Batch) -> QuerySet[Run]:
    return Run.objects.filter(batch_row__batch=batch)


def counts_of(batches: Sequence[Batch]) -> list[tuple[Batch, dict[str, int]]]:
    """Each with how many of its rows have each status."""
    counts = {batch.pk: dict.fromkeys(Status.values, 0) for batch in batches}
    rows = Row.objects.filter(batch__in=list(counts)).values_list("batch_id", "run__status")
    for batch_id, status, count in rows.annotate(Count("number")):
        counts[batch_id][status] = count
    return [(batch, counts[batch.pk]) for batch in batches]


def take_the_place(failed: Run, retry: Run) -> None:
    """Call it inside the write that stores a retry. That of a batch's row waits for its turn."""
    if Row.objects.filter(run=failed).update(run=retry):
        Run.objects.filter(pk=retry.pk).update(is_held=True)
        Batch.objects.filter(rows__run=retry).update(held_from=0)


def feed_batches() -> None:
    until, pause_s = time.monotonic() + _TURN_S, _SHORTEST_PAUSE_S
    while time.monotonic() < until and (holding := _holding()):
        share = max(MOVING_AT_ONCE // len(holding), 1)
        moving = _moving()
        with_room = [batch_id for batch_id in holding if moving.get(batch_id, 0) < share]
        for batch_id in with_room:
            write(partial(_let_go, batch_id, share))
        pause_s = _SHORTEST_PAUSE_S if with_room else min(2 * pause_s, _LONGEST_PAUSE_S)
        time.sleep(pause_s)


def _holding() -> list[str]:
    found = execute("SELECT id FROM triggers_batch WHERE held_from >= 0", ()).fetchall()
    return [batch_id for (batch_id,) in found]


def _moving() -> dict[str, int]:
    moving = Run.objects.filter(status__in=MOVING, is_held=False, finished_at=None)
    return dict(moving.values_list("batch_row__batch_id").annotate(Count("pk")))


def _let_go(batch_id: str, share: int) -> None:
    # The lock makes feeders in several processes, and a retry, take turns.
    batch = Batch.objects.select_for_update().get(pk=batch_id)
    room = max(share - _moving().get(batch_id, 0), 0)
    held = batch.rows.filter(number__gte=batch.held_from or 0, run__is_held=True).order_by("number")
    rows = list(held.values_list("number", "run_id")[: room + 1])
    Run.objects.filter(pk__in=[run_id for _, run_id in rows[:room]]).update(is_held=False)
    batch.held_from = rows[room][0] if len(rows) > room else None
    batch.save(update_fields=["held_from"])
    hub.announce(hub.QUEUED_RUNS)
