from typing import Any

from django.http import HttpResponse
from ninja import Router, Status
from pydantic import Field

from agentrun_web.accounts.access import Right, require
from agentrun_web.actions.erasing import erase_run, erase_runs
from agentrun_web.actions.referencing import release_reference
from agentrun_web.actions.rerunning import fork_run, retry_run, retry_runs
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, Text, paged, pooled
from agentrun_web.api.runs import described
from agentrun_web.audit.models import Entry
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs.exporting import export_run
from agentrun_web.runs.reading import visible_runs

router = Router()


class Runs(Body):
    runs: list[Text] = Field(max_length=900)


class Fork(Body):
    executionPath: str
    changes: dict[str, Any] = {}


@router.get("/runs/{run_id}/export", **returns("application/json"))
@pooled
def export(request: ApiRequest, run_id: str) -> HttpResponse:
    """One signed file, for `agentrun verify`."""
    return HttpResponse(export_run(run_id, by=request.auth), content_type="application/json")


@router.post("/runs/{run_id}/erase", **returns(replies.Erased))
@pooled
def erase(request: ApiRequest, run_id: str) -> JsonObject:
    """Erase the data of a run that has ended, and of the retries and forks made from it."""
    return {"erased": erase_run(run_id, by=request.auth)}


@router.post("/runs/{run_id}/retry", **returns(replies.Run, 201))
@pooled
def retry(request: ApiRequest, run_id: str) -> Status[JsonObject]:
    """A new run that goes on from the step that failed."""
    return Status(201, described([retry_run(run_id, by=request.auth)])[0])


@router.post("/runs/{run_id}/fork", **returns(replies.Run, 201))
@pooled
def fork(request: ApiRequest, run_id: str, body: Fork) -> Status[JsonObject]:
    """A test that goes on from a step, with values changed by path."""
    run = fork_run(run_id, body.executionPath, body.changes, by=request.auth)
    return Status(201, described([run])[0])


@router.post("/runs/{run_id}/release-reference", **returns(None))
@pooled
def release(request: ApiRequest, run_id: str) -> Status[None]:
    """Let another run have this one's unique reference. If it completed, only an admin may."""
    release_reference(run_id, by=request.auth)
    return Status(204, None)


@router.post("/retries", **returns(replies.Count, 202))
@pooled
def retry_many(request: ApiRequest, body: Runs) -> Status[JsonObject]:
    """Retry those of these runs that can be."""
    runs = visible_runs(request.auth).filter(pk__in=body.runs)
    return Status(202, {"count": len(retry_runs(runs, by=request.auth))})


@router.post("/erasures", **returns(replies.Erased))
@pooled
def erase_many(request: ApiRequest, body: Runs) -> JsonObject:
    """Erase the data of those of these runs that have ended."""
    runs = visible_runs(request.auth).filter(pk__in=body.runs)
    return {"erased": erase_runs(runs, by=request.auth)}


@router.get("/audit", **returns(replies.Page[replies.AuditEntry]))
@pooled
def read_audit_log(
    request: ApiRequest, after: int = 0, action: str = "", subject: str = ""
) -> JsonObject:
    """Oldest first. `action` may be the start of one, such as `review.`."""
    require(request.auth, Right.AUDIT)
    entries = Entry.objects.filter(pk__gt=after, action__startswith=action[:60]).order_by("pk")
    return paged(request, entries.filter(subject=subject) if subject else entries, _entry, "after")


def _entry(entry: Entry) -> JsonObject:
    facts = {name: getattr(entry, name) for name in ("id", "at", "actor", "action", "subject")}
    return facts | {"detail": codec.decode(entry.detail)}
