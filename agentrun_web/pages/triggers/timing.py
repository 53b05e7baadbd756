"""When a schedule is due, in plain choices. They are stored as cron, and read back from it."""

import calendar
import re
from datetime import time
from typing import Any

from django import forms
from django.contrib.humanize.templatetags.humanize import ordinal

from agentrun_web.language.issues import listed
from agentrun_web.pages.triggers.forms import SettingsForm
from agentrun_web.triggers import timetables
from agentrun_web.triggers.models import Missed

_WEEKDAYS = {str((at + 1) % 7): name for at, name in enumerate(calendar.day_name)}
_MONTH_DAYS = {str(day): f"The {ordinal(day)}" for day in range(1, 29)} | {
    "L": "The last day",
    "LW": "The last weekday",
}
_INTERVALS = {
    "* * * * *": "Every minute",
    "*/5 * * * *": "Every 5 minutes",
    "*/15 * * * *": "Every 15 minutes",
    "*/30 * * * *": "Every 30 minutes",
    "0 * * * *": "Every hour",
}
_REPEATS = {"daily": "Every day", "weekly": "On some days of the week", "monthly": "Every month"}
_AT_A_TIME = re.compile(r"([0-5]?\d) (1?\d|2[0-3]) (\*|\d\d?|LW?) \* (\*|[0-6](?:,[0-6])*)")


class TimingForm(SettingsForm):
    repeat = forms.ChoiceField(choices=(_INTERVALS | _REPEATS | {"cron": "By a cron line"}).items)
    weekdays = forms.MultipleChoiceField(
        label="On", required=False, choices=_WEEKDAYS.items, widget=forms.CheckboxSelectMultiple
    )
    month_day = forms.ChoiceField(label="On", required=False, choices=_MONTH_DAYS.items)
    at = forms.TimeField(required=False, widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    cron = forms.CharField(
        label="Cron line",
        required=False,
        help_text="Minute, hour, day, month and weekday. 30 2 * * 1-5 is 02:30 on working days.",
    )
    zone = forms.ChoiceField(
        label="Time zone",
        choices=lambda: [(name, name.replace("_", " ")) for name in timetables.zone_names()],
    )

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        repeat, at = given.get("repeat"), given.get("at")
        if repeat in _INTERVALS:
            given["cron"] = repeat
        elif repeat in _REPEATS and at is None:
            self.add_error("at", "Choose a time.")
        elif repeat == "weekly" and not given.get("weekdays"):
            self.add_error("weekdays", "Choose at least one day.")
        elif repeat in _REPEATS and at is not None:
            day = given.get("month_day") or "1" if repeat == "monthly" else "*"
            weekdays = ",".join(given["weekdays"]) if repeat == "weekly" else "*"
            given["cron"] = f"{at.minute} {at.hour} {day} * {weekdays}"
        return given


class ScheduleForm(TimingForm):
    name = forms.CharField(max_length=100)
    missed = forms.ChoiceField(
        label="If no server is running at the time",
        choices=Missed.choices,
        help_text="A time counts as missed after five minutes.",
    )
    is_on = forms.BooleanField(label="Switched on", required=False)


def choices_of(cron: str) -> dict[str, Any]:
    """What the form shows for it."""
    usual = {"cron": cron, "at": time(9), "weekdays": list(_WEEKDAYS)[:5]}
    if not (found := _AT_A_TIME.fullmatch(cron)):
        return usual | {"repeat": cron if cron in _INTERVALS else "cron"}
    usual["at"], day, weekdays = time(int(found[2]), int(found[1])), found[3], found[4]
    if weekdays == "*" and day in _MONTH_DAYS:
        return usual | {"repeat": "monthly", "month_day": day}
    if day == "*" and weekdays != "*":
        return usual | {"repeat": "weekly", "weekdays": weekdays.split(",")}
    return usual | {"repeat": "daily" if day == "*" else "cron"}


def in_words(cron: str) -> str:
    chosen = choices_of(cron)
    at = f"at {chosen['at']:%H:%M}"
    match chosen["repeat"]:
        case "daily":
            return f"Every day {at}"
        case "weekly":
            return f"{listed((_WEEKDAYS[day] for day in chosen['weekdays']), 'and')} {at}"
        case "monthly":
            return f"{_MONTH_DAYS[chosen['month_day']]} of each month {at}"
    return _INTERVALS.get(cron) or timetables.in_words(cron)
