from typing import Any

from ninja import Router, Status

from agentrun_web.actions.backtesting import start_backtest
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import PAGE_SIZE, ApiRequest, Body, page, pooled
from agentrun_web.api.runs import Wait
from agentrun_web.evaluation.backtests import find_backtest, once_ended
from agentrun_web.evaluation.models import Backtest
from agentrun_web.language.codec import JsonObject
from agentrun_web.storage.pool import on_pool

router = Router()


class NewBacktest(Body):
    document: Any
    last: int = 200


@router.post("/workflows/{slug}/backtests", **returns(replies.Backtest, 201))
async def start(
    request: ApiRequest, slug: str, body: NewBacktest, wait: Wait = 0
) -> Status[JsonObject]:
    """Replay the last finished, real runs through the document, calling nothing."""
    backtest = await on_pool(start_backtest, slug, body.document, body.last, by=request.auth)
    return Status(201, _described(await once_ended(slug, backtest.pk, wait, by=request.auth)))


@router.get("/workflows/{slug}/backtests/{backtest_id}", **returns(replies.Backtest))
async def read_backtest(
    request: ApiRequest, slug: str, backtest_id: str, wait: Wait = 0
) -> JsonObject:
    """`status` is running, complete or failed. The counts are of the runs replayed so far."""
    return _described(await once_ended(slug, backtest_id, wait, by=request.auth))


@router.get(
    "/workflows/{slug}/backtests/{backtest_id}/differences",
    **returns(replies.Page[replies.Difference]),
)
@pooled
def list_differences(
    request: ApiRequest, slug: str, backtest_id: str, before: str = ""
) -> JsonObject:
    """The runs that changed or need a live run, newest first, each with the reason."""
    differences = find_backtest(slug, backtest_id, by=request.auth).differences.order_by("-run_id")
    if before:
        differences = differences.filter(run_id__lt=before)
    items = [
        {"run": one.run_id, "likeness": one.likeness, "reason": one.reason}
        for one in differences[: PAGE_SIZE + 1]
    ]
    return page(request, items, PAGE_SIZE, "before", "run")


def _described(backtest: Backtest) -> JsonObject:
    names = ("id", "status", "runs", "same", "changed", "needs_live")
    return {name: getattr(backtest, name) for name in names}
