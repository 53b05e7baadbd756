from collections.abc import Sequence
from typing import Annotated, Any

from ninja import Query, Router, Status

from agentrun_web.actions.cancelling import cancel_run
from agentrun_web.actions.starting import Start, start_run_async
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, next_page, pooled
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs.events import portion_of
from agentrun_web.runs.filters import Filters
from agentrun_web.runs.models import Run
from agentrun_web.runs.reading import (
    RUNS_PER_PORTION,
    Settled,
    ends_of,
    find_run,
    in_portions,
    visible_runs,
)

router = Router()

_EVENTS_PER_PAGE = 1000
_LONGEST_WAIT_S = 60
Wait = Annotated[float, Query(0, ge=0, le=_LONGEST_WAIT_S)]


class NewRun(Body):
    input: Any
    version: int | None = None
    fixtures: dict[str, Any] | None = None


@router.post(
    "/workflows/{slug}/runs", **returns(replies.Run, 201, idempotent=True), summary="Start a run"
)
async def start(request: ApiRequest, slug: str, body: NewRun, wait: Wait = 0) -> Status[JsonObject]:
    """Start a run. A repeated `Idempotency-Key` gives the same run."""
    asked = Start(
        slug,
        body.input,
        by=request.auth,
        trigger="api",
        version=body.version,
        fixtures=body.fixtures,
        idempotency_key=request.headers.get("Idempotency-Key", ""),
    )
    run = await start_run_async(asked)
    return Status(201, await _once_settled(run.pk, wait, by=request.auth))


@router.get("/runs", **returns(replies.Page[replies.Run], filters=Filters))
@pooled
def list_runs(request: ApiRequest, before: str = "") -> JsonObject:
    """Newest first. A page holds fewer runs when their inputs and outputs are large."""
    runs = Filters.parse(request.GET.dict()).apply(visible_runs(request.auth))
    if before:
        runs = runs.filter(pk__lt=before)
    found = list(runs[: RUNS_PER_PORTION + 1])
    listed = next(in_portions(found), [])
    following = next_page(request, "before", listed[-1].pk) if found[len(listed) :] else None
    return {"items": described(listed), "next": following}


@router.get("/runs/{run_id}", **returns(replies.Run))
async def read_run(request: ApiRequest, run_id: str, wait: Wait = 0) -> JsonObject:
    """`wait` holds the reply for up to that many seconds, until the run has ended or is waiting."""
    return await _once_settled(run_id, wait, by=request.auth)


@router.get("/runs/{run_id}/events", **returns(replies.Page[replies.Event]))
@pooled
def list_events(request: ApiRequest, run_id: str, after: int = 0) -> JsonObject:
    run = find_run(run_id, by=request.auth)
    events, has_more = portion_of(run.pk, after=after, most=_EVENTS_PER_PAGE)
    following = next_page(request, "after", events[-1]["seq"]) if has_more else None
    return {"items": events, "next": following}


@router.post("/runs/{run_id}/cancel", **returns(replies.Run, 202))
@pooled
def cancel(request: ApiRequest, run_id: str) -> Status[JsonObject]:
    return Status(202, described([cancel_run(run_id, by=request.auth)])[0])


def described(runs: Sequence[Run]) -> list[JsonObject]:
    ends = ends_of(runs)
    return [
        {
            "id": run.pk,
            "workflow": run.workflow.slug,
            "version": run.version.number,
            "reference": run.reference or None,
            "status": run.status,
            "outcome": run.outcome or None,
            "test": run.is_test,
            "createdAt": run.created_at,
            "finishedAt": run.finished_at,
            **vars(ends[run.pk]),
        }
        for run in runs
    ]


_once_settled = Settled(described)
