from typing import Annotated, Any

from django.utils import timezone
from ninja import Router, Status
from pydantic import Field, Strict

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, pooled, whole_list
from agentrun_web.api.webhooks import as_trigger
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.triggers.keeping import find_trigger, remove_trigger
from agentrun_web.triggers.models import Missed, Schedule
from agentrun_web.triggers.schedules import save_schedule
from agentrun_web.triggers.timetables import next_times
from agentrun_web.workflows.versions import find_workflow

router = Router()


class ScheduleSettings(Body):
    name: str
    cron: str = Field(examples=["30 2 * * 1-5"])
    zone: str = Field("UTC", examples=["Europe/Berlin"])
    input: dict[str, Any] = Field({}, description="Text may hold `{due.date}` and `{due.time}`.")
    missed: Annotated[Missed, Strict(False)] = Missed.ONCE
    on: bool = True


@router.get("/workflows/{slug}/schedules", **returns(replies.Page[replies.Schedule]))
@pooled
def list_schedules(request: ApiRequest, slug: str) -> JsonObject:
    schedules = (
        find_workflow(slug, by=request.auth).schedules.select_related("owner").order_by("pk")
    )
    return whole_list(map(_described, schedules))


@router.post("/workflows/{slug}/schedules", **returns(replies.Schedule, 201))
@pooled
def add_schedule(request: ApiRequest, slug: str, body: ScheduleSettings) -> Status[JsonObject]:
    schedule = Schedule(workflow=find_workflow(slug, by=request.auth))
    return Status(201, _saved(schedule, body, request.auth))


@router.get("/schedules/{schedule_id}", **returns(replies.Schedule))
@pooled
def read_schedule(request: ApiRequest, schedule_id: str) -> JsonObject:
    return _described(find_trigger(Schedule, schedule_id, by=request.auth))


@router.put("/schedules/{schedule_id}", **returns(replies.Schedule))
@pooled
def change_schedule(request: ApiRequest, schedule_id: str, body: ScheduleSettings) -> JsonObject:
    return _saved(find_trigger(Schedule, schedule_id, by=request.auth), body, request.auth)


@router.delete("/schedules/{schedule_id}", **returns(None))
@pooled
def remove_schedule(request: ApiRequest, schedule_id: str) -> Status[None]:
    remove_trigger(find_trigger(Schedule, schedule_id, by=request.auth), by=request.auth)
    return Status(204, None)


@router.get("/timetable", **returns(replies.Times))
@pooled
def preview_times(request: ApiRequest, cron: str, zone: str = "UTC") -> JsonObject:
    """When a schedule would next be due."""
    require(request.auth, Right.READ_RUNS)
    return {"nextTimes": next_times(cron, zone, timezone.now())}


def _saved(schedule: Schedule, body: ScheduleSettings, by: User) -> JsonObject:
    schedule.name, schedule.is_on, schedule.missed = body.name, body.on, body.missed
    schedule.cron, schedule.zone = body.cron, body.zone
    save_schedule(schedule, body.input, by=by)
    return _described(schedule)


def _described(schedule: Schedule) -> JsonObject:
    times = next_times(schedule.cron, schedule.zone, timezone.now()) if schedule.is_on else []
    return as_trigger(schedule) | {
        "cron": schedule.cron,
        "zone": schedule.zone,
        "input": codec.decode(schedule.input),
        "missed": schedule.missed,
        "nextTimes": times,
        "lastAt": schedule.last_at,
        "lastRun": schedule.last_run_id or None,
        "problem": schedule.problem or None,
    }
