"""After a restore. An unfinished run may have gone further than its backup knows."""

from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.refusals import Conflict
from agentrun_web.reviews.deciding import decide
from agentrun_web.reviews.host_cases import RESTORED
from agentrun_web.reviews.models import Review, ReviewStatus, ReviewType
from agentrun_web.runs import word_index
from agentrun_web.runs.models import UNFINISHED, Run, SearchText
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage.writer import write
from agentrun_web.triggers.models import Schedule
from agentrun_web.triggers.timetables import times_after


def note_restore() -> None:
    """Each unfinished run will ask an admin before it does anything more."""
    now = timezone.now()

    def store() -> None:
        unfinished = list(Run.objects.filter(status__in=UNFINISHED).values_list("pk", flat=True))
        for run_id in unfinished:
            wake(run_id, "run.restored", {})
        for schedule in Schedule.objects.filter(next_at__lte=now):  # those times may have been met
            schedule.next_at = next(times_after(schedule.cron, schedule.zone, now), None)
            schedule.save(update_fields=["next_at"])
        # A backup from Postgres comes without this index.
        texts = SearchText.objects.filter(catalogued=True).exclude(text="")
        word_index.rebuild(texts.values_list("pk", "text").iterator())
        log.record(log.COMMAND_LINE, "backup.restored", "", paused_runs=len(unfinished))

    write(store)


def resume_restored_runs(*, by: User) -> int:
    """For an admin who knows that nothing happened after the backup. How many go on."""
    require(by, Right.ADMINISTER)
    asking = Review.objects.filter(
        type=ReviewType.MISMATCH, kind=RESTORED, status=ReviewStatus.OPEN
    )
    resumed = 0
    for review_id in list(asking.values_list("pk", flat=True)):
        try:
            decide(review_id, "approve", by=by, reason="Resumed with all restored runs.")
        except Conflict:  # somebody has just decided it
            continue
        resumed += 1
    return resumed
