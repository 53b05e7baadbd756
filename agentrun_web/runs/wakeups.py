"""How others reach a run: only its owner appends to the journal, so they leave a row."""

from django.db.models import QuerySet

from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs.models import UNFINISHED, Run, Status, Wakeup
from agentrun_web.storage import hub
from agentrun_web.storage.instances import unsaved
from agentrun_web.storage.statements import execute, inserting, updating

_RUNS_PER_QUERY = 900
_REACH = "UPDATE runs_run SET stopping = stopping OR %s WHERE id = %s AND finished_at IS NULL"
_IS_ASLEEP = "id = %s AND (status = 'waiting' OR is_held)"


def wake(run_id: str, event_type: str, detail: JsonObject, *, stop: bool = False) -> bool:
    """Call it inside a write. False if the run has finished, and so will never hear.

    With `stop`, the run sends no call from this commit on.
    """
    if not execute(_REACH, [stop, run_id]).rowcount:
        return False
    text = codec.encode(detail).decode()
    inserting([unsaved(Wakeup, run_id=run_id, type=event_type, detail=text)])()
    if updating(Run, _IS_ASLEEP, run_id, status=Status.QUEUED.value, wake_at=None, is_held=False):
        hub.announce(hub.QUEUED_RUNS, hub.run_status(run_id))
    else:
        hub.announce(hub.run_wakeups(run_id))
    return True


def stop_all(runs: QuerySet[Run], event_type: str, detail: JsonObject) -> int:
    """Like `wake` with `stop`, for many runs. They are held until their batch lets them go."""
    ids = list(
        runs.filter(status__in=UNFINISHED)
        .select_for_update(of=["self"])
        .values_list("pk", flat=True)
    )
    text = codec.encode(detail).decode()
    for start in range(0, len(ids), _RUNS_PER_QUERY):
        some = Run.objects.filter(pk__in=ids[start : start + _RUNS_PER_QUERY])
        some.update(stopping=True)
        some.filter(status=Status.WAITING).update(status=Status.QUEUED, wake_at=None, is_held=True)
        running = some.filter(status=Status.RUNNING).values_list("pk", flat=True)
        hub.announce(*map(hub.run_wakeups, running))
    if ids:
        inserting([Wakeup(run_id=run_id, type=event_type, detail=text) for run_id in ids])()
    return len(ids)
