"""Cases that the host's own rules open: a tool to approve, a spent budget, a restored run."""

from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.reviews.cases import mismatch_case
from agentrun_web.reviews.models import ReviewType

ARGUMENTS = "arguments"
RESTORED = "restored"


def tool_approval_case(
    tool: str, arguments: Json, schema: JsonObject, is_by_agent: bool
) -> JsonObject:
    """An agent is told of a refusal and goes on. A step's refusal ends the run."""
    summary = f"{'An agent' if is_by_agent else 'A step'} wants to call {tool}. May it?"
    case = _editing(ReviewType.TOOL_APPROVAL, summary, {ARGUMENTS: arguments}, {ARGUMENTS: schema})
    return case | {"tool": tool, "on_reject": "continue" if is_by_agent else "stop"}


def budget_case(budget: str, spent: JsonObject, more_calls: int, more_usd: float) -> JsonObject:
    """`budget` is "run" or "day". Approval grants `more_calls` and `more_usd`, as edited."""
    whose = (
        "This run has used its budget"
        if budget == "run"
        else "This workflow has used today's budget"
    )
    summary = f"{whose}: {spent['calls']:,} model calls and ${spent['usd']:,.2f}. Grant more?"
    schemas = {
        "more_calls": {
            "title": "More model calls",
            "type": "integer",
            "minimum": 1,
            "maximum": 10**9,
        },
        "more_usd": {
            "title": "More US dollars",
            "type": "number",
            "minimum": 0.01,
            "maximum": 10**9,
        },
    }
    values = {"more_calls": more_calls, "more_usd": more_usd}
    return _editing(ReviewType.BUDGET, summary, values, schemas) | {
        "budget": budget,
        "spent": spent,
    }


def _editing(kind: ReviewType, summary: str, values: JsonObject, schemas: JsonObject) -> JsonObject:
    return {
        "type": kind.value,
        "kind": kind.value,
        "summary": summary,
        "on_reject": "stop",
        "shown": values,
        "values": values,
        "schemas": schemas,
        "editable": schemas,
    }


def restored_case() -> JsonObject:
    """Its queue is none that exists, which leaves it to the admins."""
    summary = "This run was restored from a backup, and may have gone further since. May it go on?"
    cause = "What it did after the backup is not in its record, and would be done again."
    case = mismatch_case(Place("", ""), cause)
    return case | {"summary": summary, "kind": RESTORED, "queue": "Restored runs"}
