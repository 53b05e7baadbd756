"""What a run's models have charged."""

from collections import defaultdict
from collections.abc import Sequence

from agentrun_web.runs import events
from agentrun_web.runs.models import EventRow, Rerun, Run

BILLED = ("judge.answered", "turn.answered")


def costs_of(runs: Sequence[Run]) -> dict[str, float]:
    """In US dollars, by run id. An answer reused from an earlier run was paid for by that run."""
    ids = [run.pk for run in runs]
    reused = dict(Rerun.objects.filter(run_id__in=ids).values_list("run_id", "last_reused"))
    costs: dict[str, float] = defaultdict(float)
    billed = EventRow.objects.filter(run_id__in=ids, type__in=BILLED, payload__contains="cost_usd")
    for event in events.load(billed):
        if event.seq > reused.get(event.run_id, 0):
            costs[event.run_id] += event.detail.get("cost_usd") or 0
    return dict(costs)
