from typing import Any, Literal

from ninja import Router, Status
from pydantic import Field

from agentrun_web.accounts.access import Right, require
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, pooled
from agentrun_web.connections.changes import save_connection
from agentrun_web.connections.models import Connection, Kind, Safety, Tool
from agentrun_web.language.codec import JsonObject
from agentrun_web.workflows.models import Workflow

router = Router()


class NewTool(Body):
    name: str
    kind: Literal["http"]
    url: str
    read_only: bool = False
    repeatable: bool = False
    workflows: list[str] | None = None
    description: str = ""
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "POST"
    headers: dict[str, str] = {}
    secret: str = Field(default="", description="Sent as a bearer token, and never shown again.")
    needs_approval: bool = False
    args_schema: dict[str, Any] = {}
    result_schema: dict[str, Any] = {}
    at_once: int = Field(default=256, ge=1, le=10_000)
    per_minute: int | None = Field(default=None, ge=1, le=1_000_000)


@router.post("/tools", **returns(replies.Tool, 201))
@pooled
def create_tool(request: ApiRequest, body: NewTool) -> Status[JsonObject]:
    """Define an HTTP tool, on a connection of its own."""
    require(request.auth, Right.ADMINISTER)
    slugs = body.workflows or []
    ids = dict(Workflow.objects.filter(slug__in=slugs).values_list("slug", "pk"))
    safety = Safety.REPEATABLE if body.repeatable else Safety.ACTS
    tool = Tool(
        name=body.name,
        description=body.description,
        config={"method": body.method},
        args_schema=body.args_schema,
        result_schema=body.result_schema,
        safety=Safety.READ_ONLY if body.read_only else safety,
        needs_approval=body.needs_approval,
        is_limited=body.workflows is not None,
        only_for=[ids.get(slug, slug) for slug in slugs],
    )
    connection = Connection(
        name=body.name,
        kind=Kind.HTTP,
        url=body.url,
        config={"headers": body.headers},
        at_once=body.at_once,
        per_minute=body.per_minute,
    )
    save_connection(connection, by=request.auth, secret=body.secret, tools=[tool])
    return Status(201, {"name": tool.name, "safety": tool.safety, "revision": tool.revision})
