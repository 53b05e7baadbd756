"""One tool for each offered workflow, and one that fetches a result. None decides a review."""

import asyncio

from agentrun_web.accounts.models import User
from agentrun_web.actions.starting import Start, start_run
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonError, JsonObject
from agentrun_web.language.schemas import bundle, for_other_programs, misfits
from agentrun_web.refusals import Invalid, NotFound, Refusal, invalid, issue
from agentrun_web.runs.models import UNFINISHED, Run, Status
from agentrun_web.runs.reading import ends_of, find_run, once_settled
from agentrun_web.storage import hub
from agentrun_web.storage.pool import on_pool
from agentrun_web.triggers.fields import input_schema
from agentrun_web.triggers.models import Offer
from agentrun_web.triggers.offers import RESULT_TOOL, offers_to
from agentrun_web.workflows.versions import find_version, program_of

WAIT_S = 25
"""Well within the minute after which most clients give up."""
INSTRUCTIONS = (
    "Each tool starts a run of a workflow. A run that has not ended gives its `run` id: pass that "
    f"to {RESULT_TOOL} later, and do not start it again. Only people decide reviews."
)
_LATER = f"Call {RESULT_TOOL} with this `run` later. Do not start it again."
_RESULT_ARGUMENTS = {
    "type": "object",
    "properties": {
        "run": {"type": "string", "pattern": "^[0-9a-f]{1,40}$", "description": "The run's id"},
        "wait_s": {
            "type": "number",
            "minimum": 0,
            "maximum": WAIT_S,
            "description": "How long to wait for it to end; 0 if left out",
        },
    },
    "required": ["run"],
    "additionalProperties": False,
}


def described(user: User) -> list[JsonObject]:
    fetching = {
        "name": RESULT_TOOL,
        "description": "How a run stands, and its output once it is complete.",
        "inputSchema": _RESULT_ARGUMENTS,
        "outputSchema": _result_schema({}),
        "annotations": {"readOnlyHint": True},
    }
    return [*map(_tool_of, offers_to(user)), fetching]


def _tool_of(offer: Offer) -> JsonObject:
    workflow = offer.workflow
    document = program_of(find_version(workflow).digest).document
    output = for_other_programs(bundle(document.schemas, document.output.schema_id))
    return {
        "name": workflow.slug,
        "title": workflow.title,
        "description": offer.description,
        "inputSchema": for_other_programs(input_schema(workflow)) | {"type": "object"},
        "outputSchema": _result_schema(output),
    }


def _result_schema(output: JsonObject) -> JsonObject:
    definitions = {"$defs": output.pop("$defs")} if "$defs" in output else {}
    properties = {
        "run": {"type": "string", "description": f"The handle for {RESULT_TOOL}"},
        "status": {"type": "string", "enum": Status.values},
        "outcome": {"type": "string"},
        "output": output,
        "message": {"type": "string"},
    }
    return {"type": "object", "properties": properties, "required": ["run", "status"]} | definitions


async def call(name: str, arguments: JsonObject, idempotency_key: str, *, by: User) -> JsonObject:
    try:
        codec.check([arguments, idempotency_key], -1)
    except JsonError as error:
        raise invalid("", f"The arguments cannot be stored: {error.cause}.") from None
    if name == RESULT_TOOL:
        if unfit := misfits(_RESULT_ARGUMENTS, arguments):
            raise Invalid(issue(one.pointer, one.message) for one in unfit)
        run = await _once_ended(arguments["run"], arguments.get("wait_s", 0), by)
    else:
        run = await on_pool(_start, name, arguments, idempotency_key, by)
        run = await once_settled(run.pk, WAIT_S, by=by)
    return await on_pool(_result, run)


def _start(name: str, arguments: JsonObject, idempotency_key: str, by: User) -> Run:
    if name not in offers_to(by).values_list("workflow__slug", flat=True):
        raise NotFound(f'There is no tool "{name[:100]}".')
    return start_run(Start(name, arguments, by=by, trigger="mcp", idempotency_key=idempotency_key))


def _own_run(run_id: str, by: User) -> Run:
    """An agent reads only what was started this way, even if its token could read more."""
    run = first = find_run(run_id, by=by)
    if first.trigger != "mcp" or first.started_by_id != by.pk:
        raise NotFound("There is no such run.")
    while retry := run.reruns.filter(is_retry=True).first():
        run = find_run(retry.pk, by=by)
    return run


async def _once_ended(run_id: str, wait_s: float, by: User) -> Run:
    run = await on_pool(_own_run, run_id, by)
    with hub.watch(hub.run_status(run.pk)) as changed:
        try:
            async with asyncio.timeout(wait_s):
                while (run := await on_pool(find_run, run.pk, by=by)).status in UNFINISHED:
                    await changed.wait()
                    changed.clear()
        except TimeoutError:
            pass
    return run


def _result(run: Run) -> JsonObject:
    ends = ends_of([run])[run.pk]
    handle = run
    while handle.trigger == "retry":
        handle = handle.rerun_of.source
    result: JsonObject = {"run": handle.pk, "status": run.status}
    if run.outcome:
        result["outcome"] = run.outcome
    if not run.payload_key:
        return result | {"message": "Its data has been erased."}
    if run.status == Status.COMPLETE:
        return result | ({} if ends.output is None else {"output": ends.output})
    return result | {"message": _why_no_output(run, ends.error or {})}


def _why_no_output(run: Run, error: JsonObject) -> str:
    match run.status:
        case Status.FAILED:
            return f"It failed: {error.get('message')}"
        case Status.REJECTED:
            return "Its review ended in a rejection. Do not start it again."
        case Status.CANCELLED:
            return "A person cancelled it."
        case Status.WAITING if run.reviews.filter(status="open").exists():
            return f"It waits for a person to review it. {_LATER}"
    return f"It has not ended yet. {_LATER}"


def explained(refusal: Refusal) -> str:
    if isinstance(refusal, Invalid):
        lines = (f"{one['path'].removeprefix('/input')} {one['message']}" for one in refusal.issues)
        return "\n".join(line.strip() for line in lines)
    return refusal.message
