"""Setting up schedules."""

from datetime import datetime
from zoneinfo import ZoneInfo

from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.language.files import files_in
from agentrun_web.refusals import Invalid, invalid, issue
from agentrun_web.storage.writer import write
from agentrun_web.triggers import timetables
from agentrun_web.triggers.keeping import one_line, store_trigger
from agentrun_web.triggers.models import Schedule
from agentrun_web.workflows.versions import find_version, program_of

_SETTINGS = ["cron", "zone", "input", "missed"]


def save_schedule(schedule: Schedule, run_input: Json, *, by: User) -> None:
    require(by, Right.AUTHOR)
    schedule.name = one_line(schedule.name, "/name")
    schedule.cron = timetables.checked_cron(schedule.cron)
    schedule.zone = timetables.checked_zone(schedule.zone)
    text = codec.encode(run_input).decode()
    # It can always be switched off, even once a newer version refuses its input.
    if schedule.is_on or text != schedule.input:
        schedule.input = text
        _check_input(schedule)

    def store() -> None:
        times = timetables.times_after(schedule.cron, schedule.zone, timezone.now())
        schedule.next_at = next(times, None) if schedule.is_on else None
        same_times = Schedule.objects.filter(cron=schedule.cron, zone=schedule.zone, is_on=True)
        # A time that has just come due is not lost to an edit.
        keeps_time = schedule.is_on and same_times.filter(pk=schedule.pk).exists()
        fields = _SETTINGS if keeps_time else [*_SETTINGS, "next_at"]
        store_trigger(schedule, fields, by, cron=schedule.cron, zone=schedule.zone)

    write(store)


def _check_input(schedule: Schedule) -> None:
    run_input = input_at(schedule, timezone.now())
    for place, _ in files_in(run_input, "/input"):
        raise invalid(place, "A schedule cannot hold a file. Let a step fetch it instead.")
    if misfits := program_of(find_version(schedule.workflow).digest).input_misfits(run_input):
        raise Invalid(issue("/input" + one.pointer, one.message) for one in misfits)


def input_at(schedule: Schedule, due: datetime) -> Json:
    """With `{due.date}` and `{due.time}` filled in, on the clock of its zone."""
    local = due.astimezone(ZoneInfo(schedule.zone)).replace(microsecond=0)
    text = schedule.input.replace("{due.date}", local.date().isoformat())
    return codec.decode(text.replace("{due.time}", local.isoformat()))
