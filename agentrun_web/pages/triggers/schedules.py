"""Adding and changing a schedule."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from agentrun_web.accounts.access import Right, require
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.paths import ABSENT
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.triggers.timing import ScheduleForm, TimingForm, choices_of, in_words
from agentrun_web.pages.values.fields import Field, Fields, problems_of
from agentrun_web.pages.values.reading import posted_value
from agentrun_web.refusals import Invalid
from agentrun_web.triggers.fields import input_schema
from agentrun_web.triggers.keeping import find_trigger, remove_trigger
from agentrun_web.triggers.models import Schedule
from agentrun_web.triggers.schedules import save_schedule
from agentrun_web.triggers.timetables import checked_cron, next_times
from agentrun_web.workflows.versions import find_workflow

_SETTINGS = ("name", "cron", "zone", "missed", "is_on")


def edit(request: SignedInRequest, slug: str, schedule_id: str = "") -> HttpResponse:
    if schedule_id:
        schedule = find_trigger(Schedule, schedule_id, by=request.user)
    else:
        require(request.user, Right.AUTHOR)
        workflow = find_workflow(slug, by=request.user)
        schedule = Schedule(workflow=workflow, cron="0 9 * * *", zone="UTC")
    if "remove" in request.POST:
        remove_trigger(schedule, by=request.user)
        messages.success(request, "The schedule is removed.")
        return redirect("triggers", slug)
    stored = {name: getattr(schedule, name) for name in _SETTINGS}
    form = ScheduleForm(request, stored | choices_of(schedule.cron))
    given, problems = codec.decode(schedule.input) if schedule_id else ABSENT, dict[str, str]()
    try:
        given = posted_value(request, "input") if form.is_bound else given
        if form.is_valid():
            for name in _SETTINGS:
                setattr(schedule, name, form.cleaned_data[name])
            save_schedule(schedule, {} if given is ABSENT else given, by=request.user)
            messages.success(request, "The schedule is saved.")
            return redirect("triggers", slug)
    except Invalid as refusal:
        problems = problems_of(refusal)
    status = 422 if problems or form.errors else 200
    for name in form.fields:
        if problem := problems.pop(f"/{name}", None):
            form.add_error(name, problem)
    schema = input_schema(schedule.workflow)
    field = Fields(schema, problems).of(schema, given, "input", "Input", "/input")
    _let_dates_be_typed(field)
    context = {
        "workflow": schedule.workflow,
        "schedule": schedule if schedule_id else None,
        "form": form,
        "field": field,
        "has_input": bool(schema.get("properties")) or given not in (ABSENT, {}),
        "problems": problems,
    }
    context |= _times(stored["cron"], stored["zone"])
    return render(request, "triggers/schedule.html", context, status=status)


def _let_dates_be_typed(field: Field) -> None:
    """A date picker could not hold `{due.date}`."""
    if field.control == "date":
        field.control, field.example = "line", "{due.date}"
    for member in filter(None, [*field.members, field.blank_row]):
        _let_dates_be_typed(member)


@require_POST
def preview(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.READ_RUNS)
    form = TimingForm(request, {})
    if form.is_valid():
        context = _times(form.cleaned_data["cron"], form.cleaned_data["zone"])
    else:
        context = {"no_times": next(iter(form.errors.values()))[0]}
    return render(request, "triggers/times.html", context)


def _times(cron: str, zone: str) -> JsonObject:
    try:
        times = next_times(cron, zone, timezone.now())
    except Invalid as refusal:
        return {"no_times": refusal.issues[0]["message"]}
    shown = [f"{due:%a} {due.day} {due:%b %Y, %H:%M %Z}" for due in times]
    return {"words": in_words(checked_cron(cron)), "times": shown}
