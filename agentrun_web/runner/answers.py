"""Recording how a request that cannot act came out."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

from django.db import Error

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import as_failure
from agentrun_web.runner.context import RunContext
from agentrun_web.runner.recorder import Mismatch, Request
from agentrun_web.runs.journal import JournalLost
from agentrun_web.telemetry import traces


async def record_answer(
    request: Request,
    answered: str,
    failed: str,
    work: Awaitable[JsonObject],
    facts: JsonObject | None = None,
) -> None:
    """Append what `work` returns or how it fails, with `facts` as they are by then."""
    try:
        detail = await work
    except (JournalLost, Mismatch, Error):
        raise
    except Exception as error:
        request.append(failed, {"error": as_failure(error).to_json()} | (facts or {}))
    else:
        request.append(answered, detail | (facts or {}))


async def ask_model(
    context: RunContext,
    request: Request,
    kind: str,
    asked: JsonObject,
    slot: AbstractAsyncContextManager[object],
    ask: Callable[[], Awaitable[JsonObject]],
) -> None:
    """Take room in the budget and the connection's slot, commit the start, and only then send.

    It may return with the request unanswered, for the caller to try again.
    """
    recorder, budgets = context.recorder, context.budgets
    await budgets.wait_for_room(request.place)
    async with slot:
        await recorder.go_live()
        if not await budgets.take_call():
            return
        await recorder.go_live()
        with recorder.sending(), traces.span(f"model {kind}", step=request.place.label):
            request.append(f"{kind}.started", asked)
            if not (await recorder.journal.commit()).stopping:
                await record_answer(request, f"{kind}.answered", f"{kind}.failed", ask())
                budgets.charge(request.events.get(f"{kind}.answered", {}))


async def as_result(work: Awaitable[Json]) -> JsonObject:
    return {"result": await work}
