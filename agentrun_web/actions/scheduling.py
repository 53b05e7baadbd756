"""Starting the runs of schedules.

A run is stored in the write that moves its schedule on from that due time. Whichever process
moves it has the only run, and a crash leaves either both or neither.
"""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from django.utils import timezone

from agentrun_web.actions.starting import Start, start_run
from agentrun_web.audit import log
from agentrun_web.refusals import Busy, Refusal
from agentrun_web.runs.models import Run
from agentrun_web.storage.writer import write
from agentrun_web.triggers.keeping import acting_owner
from agentrun_web.triggers.models import Missed, Schedule
from agentrun_web.triggers.schedules import input_at
from agentrun_web.triggers.timetables import times_after

logger = logging.getLogger(__name__)

MISSED_AFTER = timedelta(minutes=5)


class _Overtaken(Exception):
    """Another process has dealt with this time, or somebody has changed the schedule."""


def start_due_runs(now: datetime | None = None) -> None:
    now = now or timezone.now()
    for schedule in Schedule.objects.filter(next_at__lte=now).select_related("workflow", "owner"):
        try:
            with suppress(_Overtaken, Busy):  # a full queue leaves the time due
                while schedule.next_at and schedule.next_at <= now:
                    _take_next_time(schedule, schedule.next_at, now)
        except Exception:  # so that one schedule cannot stop the others
            logger.exception("The schedule %s failed", schedule.pk)


def _take_next_time(schedule: Schedule, first: datetime, now: datetime) -> None:
    later = times_after(schedule.cron, schedule.zone, first)
    due, following, missed = first, next(later, None), int(now - first > MISSED_AFTER)
    while following and now - following > MISSED_AFTER:
        due, following, missed = following, next(later, None), missed + 1
    # A time that is not missed yet makes up for those before it.
    is_skipped = missed and (schedule.missed == Missed.SKIP or (following and following <= now))
    slug = schedule.workflow.slug

    def move_on(run: Run | None, problem: str = "") -> None:
        unchanged = Schedule.objects.filter(pk=schedule.pk, next_at=first, input=schedule.input)
        facts = {"last_at": due, "last_run_id": run.pk if run else "", "problem": problem}
        if not unchanged.update(next_at=following, **facts):
            raise _Overtaken
        unstarted = max(missed, 1) - bool(run)
        # The same refusal at every due time is logged once.
        if unstarted and (missed or problem != schedule.problem):
            log.record(
                log.INSTALLATION, "schedule.missed", slug, name=schedule.name, times=unstarted
            )

    if is_skipped:
        write(lambda: move_on(None, "It was missed, since no server could start it in time."))
    else:
        try:
            owner = acting_owner(schedule)
            run_input = input_at(schedule, due)
            start_run(Start(slug, run_input, by=owner, trigger="schedule", along_with=move_on))
        except Busy:
            raise
        except Refusal as refusal:
            problem = refusal.message.replace("\0", " ")
            write(lambda: move_on(None, problem))
    schedule.next_at = following
