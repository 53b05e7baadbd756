"""A workflow as a tool for a pydantic-ai agent."""

import re
from typing import TYPE_CHECKING, Any

from agentrun_web.adapters.library import WorkflowInvalid, run_workflow, validate_workflow
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.document import parse_document
from agentrun_web.language.failures import Failure
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.schemas import for_other_programs
from agentrun_web.language.validation import input_misfits, input_validator

if TYPE_CHECKING:
    from pydantic_ai import Tool


def workflow_tool(
    document: Json, *, name: str | None = None, description: str | None = None, **options: Any
) -> "Tool[Any]":
    """Each call runs the workflow in this process. `options` are those of `run_workflow`.

    Arguments that do not fit go back to the model to correct. An escalation or a failure is a
    result instead, since trying again could repeat what the run has already done.
    """
    from pydantic_ai import ModelRetry, Tool

    if issues := validate_workflow(document).issues:
        raise WorkflowInvalid(issues)
    validator = input_validator(parse_document(document))

    async def run(**arguments: Json) -> JsonObject:
        if misfits := input_misfits(validator, arguments):
            raise ModelRetry("\n".join(map(str, misfits)))
        try:
            result = await run_workflow(document, arguments, **options)
        except Failure as failure:
            return {"status": "failed", "error": failure.summary()}
        if result.escalation:
            reason = {key: result.escalation.get(key) for key in ("kind", "summary")}
            return {"status": "escalated", "escalation": reason}
        output = None if result.output is ABSENT else result.output
        return {"status": "complete", "outcome": result.outcome, "output": output}

    return Tool.from_schema(
        run,
        name=name or re.sub(r"[^a-z0-9]+", "_", document["name"].lower()).strip("_")[:64] or "run",
        description=description or f'Runs the workflow "{document["name"]}".',
        json_schema={"properties": {}} | for_other_programs(validator.schema) | {"type": "object"},
    )
