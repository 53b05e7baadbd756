from typing import Any

from django.http import HttpResponse
from ninja import Router, Status

from agentrun_web.actions.erasing import erase_run
from agentrun_web.actions.rerunning import fork_run, retry_run
from agentrun_web.api.plumbing import ApiRequest, Body, pooled
from agentrun_web.api.runs import described
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs.exporting import export_run

router = Router()


class Fork(Body):
    executionPath: str
    changes: dict[str, Any] = {}


@router.get("/runs/{run_id}/export")
@pooled
def export(request: ApiRequest, run_id: str) -> HttpResponse:
    """One signed file, for `agentrun verify`."""
    return HttpResponse(export_run(run_id, by=request.auth), content_type="application/json")


@router.post("/runs/{run_id}/erase")
@pooled
def erase(request: ApiRequest, run_id: str) -> JsonObject:
    """Erase the data of a run that has ended, and of the retries and forks made from it."""
    return {"erased": erase_run(run_id, by=request.auth)}


@router.post("/runs/{run_id}/retry", response={201: Any})
@pooled
def retry(request: ApiRequest, run_id: str) -> Status[JsonObject]:
    """A new run that goes on from the step that failed."""
    return Status(201, described([retry_run(run_id, by=request.auth)])[0])


@router.post("/runs/{run_id}/fork", response={201: Any})
@pooled
def fork(request: ApiRequest, run_id: str, body: Fork) -> Status[JsonObject]:
    """A test that goes on from a step, with values changed by path."""
    run = fork_run(run_id, body.executionPath, body.changes, by=request.auth)
    return Status(201, described([run])[0])
