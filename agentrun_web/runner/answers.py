"""Recording how a request that cannot act came out."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import as_failure
from agentrun_web.runner.recorder import Mismatch, Recorder, Request
from agentrun_web.runs.journal import JournalLost


async def record_answer(
    request: Request, answered: str, failed: str, work: Awaitable[JsonObject], **facts: object
) -> None:
    """Append what `work` returns or how it fails, with `facts` either way."""
    try:
        detail = await work
    except (JournalLost, Mismatch):
        raise
    except Exception as error:
        request.append(failed, {"error": as_failure(error).to_json(), **facts})
    else:
        request.append(answered, detail | facts)


async def ask_model(
    recorder: Recorder,
    request: Request,
    kind: str,
    asked: JsonObject,
    slot: AbstractAsyncContextManager[object],
    ask: Callable[[], Awaitable[JsonObject]],
) -> None:
    """Take the connection's slot, commit the start, and only then send."""
    async with slot:
        await recorder.go_live()
        with recorder.sending():
            request.append(f"{kind}.started", asked)
            if not (await recorder.journal.commit()).stopping:
                await record_answer(request, f"{kind}.answered", f"{kind}.failed", ask())
                return
    await recorder.go_live()


async def as_result(work: Awaitable[Json]) -> JsonObject:
    return {"result": await work}
