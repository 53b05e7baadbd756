"""Schedules and retries of callbacks, with the time passed in."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from agentrun_web.accounts.models import Role, User
from agentrun_web.accounts.users import add_user
from agentrun_web.actions.publishing import create_workflow, publish
from agentrun_web.actions.scheduling import start_due_runs
from agentrun_web.actions.starting import Start, start_run
from agentrun_web.audit.models import Entry
from agentrun_web.pages.triggers.timing import choices_of, in_words
from agentrun_web.refusals import Invalid
from agentrun_web.runs.models import Run
from agentrun_web.runs.reading import ends_of
from agentrun_web.storage.writer import write
from agentrun_web.triggers import callbacks, outbox, sending
from agentrun_web.triggers.keeping import remove_trigger
from agentrun_web.triggers.models import Message, Missed, Occasion, Receiver, Schedule
from agentrun_web.triggers.schedules import save_schedule
from agentrun_web.triggers.timetables import checked_cron, next_times, times_after
from tests.support.build import flow, put
from tests.support.stand_in import Reply, StandIn

DOCUMENT = flow(put("done", True))
NOON = datetime(2030, 6, 3, 12, tzinfo=UTC)


@pytest.fixture
def admin(transactional_db):
    admin = add_user("admin", [Role.ADMIN], None, by="the tests")
    admin.workflow = create_workflow("daily", DOCUMENT, by=admin).workflow
    return admin


@pytest.fixture
def schedule(admin, monkeypatch):
    def make(cron, at=NOON, **settings):
        made = Schedule(
            workflow=admin.workflow, name="Test", cron=cron, **{"zone": "UTC"} | settings
        )
        with monkeypatch.context() as patch:
            patch.setattr(timezone, "now", lambda: at)
            save_schedule(made, {"due": "{due.time}"}, by=admin)
        return made

    return make


def fired():
    runs = list(Run.objects.order_by("id"))
    return [ends.input["due"] for ends in ends_of(runs).values()]


def in_a_scheduler(now):
    start_due_runs(now)
    connection.close()


def test_two_schedulers_and_five_new_versions_give_one_run_per_due_time(admin, schedule):
    schedule("0 * * * *")
    with ThreadPoolExecutor(4) as schedulers:
        for hour in range(1, 6):
            publish("daily", DOCUMENT, by=admin)
            list(schedulers.map(in_a_scheduler, [NOON + timedelta(hours=hour)] * 4))
    assert fired() == [f"2030-06-03T{hour}:00:00+00:00" for hour in range(13, 18)]
    assert Run.objects.latest("id").version.number == 6


def test_a_schedule_that_is_off_or_removed_starts_nothing(admin, schedule):
    off, removed = schedule("0 * * * *"), schedule("0 * * * *")
    off.is_on = False
    save_schedule(off, {}, by=admin)
    remove_trigger(removed, by=admin)
    start_due_runs(NOON + timedelta(hours=1))
    assert fired() == []


@pytest.mark.parametrize(
    ("first_day", "expected"),
    [
        ("2030-03-30", ["03-30T02:30:00+01:00", "03-31T03:00:00+02:00", "04-01T02:30:00+02:00"]),
        ("2030-10-26", ["10-26T02:30:00+02:00", "10-27T02:30:00+02:00", "10-28T02:30:00+01:00"]),
    ],
)
def test_half_past_two_in_berlin_fires_once_a_day_as_previewed(schedule, first_day, expected):
    start = datetime.fromisoformat(first_day).replace(tzinfo=UTC)
    schedule("30 2 * * *", start, zone="Europe/Berlin")
    previewed = next_times("30 2 * * *", "Europe/Berlin", start)[:3]
    moments = []
    for now in (start + timedelta(minutes=10 * step) for step in range(3 * 24 * 6)):
        start_due_runs(now)
        moments += [now] * (Run.objects.count() - len(moments))
    assert fired() == [f"2030-{due}" for due in expected]
    assert moments == [due.astimezone(UTC) for due in previewed]


def test_the_second_pass_of_a_repeated_hour_is_not_due_again():
    between = datetime(2030, 10, 27, 1, 10, tzinfo=UTC)  # 02:10 for the second time
    assert next_times("30 2 * * *", "Europe/Berlin", between)[0].day == 28


@pytest.mark.parametrize(
    ("rule", "back_at", "hours", "missed"),
    [
        (Missed.ONCE, "15:30", [15], 2),
        (Missed.ONCE, "15:04", [15], 2),
        (Missed.SKIP, "15:30", [], 3),
        (Missed.SKIP, "15:04", [15], 2),
    ],
)
def test_times_missed_in_an_outage_follow_the_rule(schedule, rule, back_at, hours, missed):
    schedule("0 * * * *", missed=rule)
    start_due_runs(datetime.fromisoformat(f"2030-06-03T{back_at}Z"))
    start_due_runs(NOON + timedelta(hours=4))
    assert fired() == [f"2030-06-03T{hour}:00:00+00:00" for hour in [*hours, 16]]
    assert f'"times":{missed}' in Entry.objects.get(action="schedule.missed").detail


def test_a_time_that_cannot_start_says_why_and_the_schedule_goes_on(admin, schedule):
    made = schedule("0 * * * *")
    write(partial(User.objects.update, is_active=False))
    start_due_runs(NOON + timedelta(hours=1))
    made.refresh_from_db()
    assert "may no longer start runs" in made.problem and fired() == []
    write(partial(User.objects.update, is_active=True))
    start_due_runs(NOON + timedelta(hours=2))
    made.refresh_from_db()
    assert (made.problem, made.last_run_id) == ("", Run.objects.get().pk)


def test_a_time_stays_due_while_the_queue_is_full(schedule, settings):
    schedule("0 * * * *")
    for room, expected in [(0, []), (1000, ["2030-06-03T13:00:00+00:00"])]:
        settings.MOST_QUEUED = room
        start_due_runs(NOON + timedelta(hours=1))
        assert fired() == expected


@pytest.mark.parametrize("cron", ["* * * * * *", "61 * * * *", "0 0 30 2 *", "", "often"])
def test_cron_that_is_wrong_or_never_due_is_refused(cron):
    with pytest.raises(Invalid, match="/cron"):
        checked_cron(cron)


@pytest.mark.parametrize(
    ("cron", "repeat", "words"),
    [
        ("5 9 * * 1,0", "weekly", "Monday and Sunday at 09:05"),
        ("0 23 L * *", "monthly", "The last day of each month at 23:00"),
        ("0 9 1 * 1", "cron", "At 09:00 on the first day of month and on Monday"),
    ],
)
def test_cron_is_read_back_as_plain_choices(cron, repeat, words):
    assert (choices_of(cron)["repeat"], in_words(cron)) == (repeat, words)


@given(
    st.sampled_from(["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"]),
    st.times(),
    st.sampled_from(["2030-03-28", "2030-04-03", "2030-09-05", "2030-10-03", "2030-10-24"]),
)
def test_a_daily_time_comes_once_on_each_local_day_wherever_it_is_asked_from(zone, at, day):
    cron, start = f"{at.minute} {at.hour} * * *", datetime.fromisoformat(f"{day}T00:00Z")
    times = list(islice(times_after(cron, zone, start), 7))
    days = [due.astimezone(ZoneInfo(zone)).toordinal() for due in times]
    assert days == list(range(days[0], days[0] + 7))
    assert [next(times_after(cron, zone, due)) for due in times[:-1]] == times[1:]


def test_a_callback_is_retried_at_growing_intervals_and_then_given_up(admin):
    with StandIn(lambda request: Reply(status=503)) as erp:
        callbacks.save_receiver(receiver := Receiver(name="ERP", url=erp.url), by=admin)
        callbacks.set_callbacks(admin.workflow, [(receiver.pk, Occasion.FINISHED)], by=admin)
        write(
            partial(
                outbox.runs_finished, [start_run(Start("daily", {}, by=admin, trigger="api")).pk]
            )
        )
        tries = []
        while due := Message.objects.get().send_at:
            assert sending.send_due(receiver.pk, due - timedelta(seconds=1)) == 0
            tries.append(due)
            sending.send_due(receiver.pk, due)
    assert len(erp.requests) == 9
    assert timedelta(hours=40) < tries[-1] - tries[0] < timedelta(hours=48)
    assert (Message.objects.get().status, Message.objects.get().problem) == (
        "failed",
        "It answered 503.",
    )
    assert Entry.objects.filter(action="run.callback_given_up").count() == 1
