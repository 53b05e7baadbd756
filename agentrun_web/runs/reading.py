"""Which runs a person may see, and what came of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.refusals import NotFound
from agentrun_web.runs import events
from agentrun_web.runs.models import EventRow, Run


@dataclass
class Ends:
    """A run's input, and its output or error once it has finished."""

    input: Json = None
    output: Json = None
    error: JsonObject | None = None


def visible_runs(user: User) -> QuerySet[Run]:
    """Newest first."""
    require(user, Right.READ_RUNS)
    runs = Run.objects.select_related("workflow", "version", "started_by")
    return runs.defer("version__text").order_by("-id")


def find_run(run_id: str, *, by: User) -> Run:
    run = visible_runs(by).filter(pk=run_id).first()
    if run is None:
        raise NotFound("There is no such run.")
    return run


def ends_of(runs: Sequence[Run]) -> dict[str, Ends]:
    ends = {run.pk: Ends() for run in runs}
    keys = [(run.pk, seq) for run in runs for seq in (1, run.final_seq) if seq]
    for event in events.load(EventRow.objects.filter(pk__in=keys)):
        if event.seq == 1:
            ends[event.run_id].input = event.detail.get("input")
        else:
            ends[event.run_id].output = event.detail.get("output")
            ends[event.run_id].error = event.detail.get("error")
    return ends
