"""Cancelling a run."""

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.refusals import Conflict
from agentrun_web.reviews.models import Review
from agentrun_web.reviews.opening import withdraw
from agentrun_web.runs.models import Run
from agentrun_web.runs.reading import find_run
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage.writer import write


def cancel_run(run_id: str, *, by: User) -> Run:
    """The run ends `cancelled`, once any call in flight that could act has been answered."""
    require(by, Right.AUTHOR)
    run = find_run(run_id, by=by)

    def store() -> None:
        heard = wake(run.pk, "run.cancelled", {"by": by.username}, stop=True)
        run.refresh_from_db(fields=["status"])
        if not heard:
            raise Conflict(f"This run has already ended: it is {run.status}.", runStatus=run.status)
        withdraw(Review.objects.filter(run_id=run.pk))
        log.record(by.username, "run.cancelled", run.pk)

    write(store)
    return run
