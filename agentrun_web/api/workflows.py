from typing import Annotated, Any

from django.db.models import QuerySet
from ninja import Query, Router, Status

from agentrun_web.accounts.access import Right, require
from agentrun_web.actions import beginning, erasing, publishing, referencing
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, Text, paged, pooled, whole_list
from agentrun_web.connections.registry import tool_signatures
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs.figures import figures_of
from agentrun_web.runs.models import Retention
from agentrun_web.triggers import offers
from agentrun_web.triggers.fields import input_schema
from agentrun_web.triggers.models import Offer
from agentrun_web.workflows import keeping
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_startable, find_workflow, startable_workflows

router = Router()

_IN_FULL = returns(replies.WorkflowInFull)


class NewWorkflow(Body):
    slug: str
    document: Any


class WorkflowChange(Body):
    title: str | None = None
    description: Text | None = None
    archived: bool | None = None


class ReferenceRule(Body):
    pattern: str
    unique: bool = False


class RetentionRule(Body):
    days: int | None


class ApprovalRule(Body):
    needsSecondApprover: bool


class ToolOffer(Body):
    description: str | None


@router.get("/me", **returns(replies.Caller))
@pooled
def who_is_calling(request: ApiRequest) -> JsonObject:
    user, only = request.auth, None
    if user.limited_by:
        only = list(startable_workflows(user).values_list("slug", flat=True))
    return {"name": user.username, "roles": user.roles, "onlyWorkflows": only}


@router.get("/workflows", **returns(replies.Page[replies.Workflow]))
@pooled
def list_workflows(request: ApiRequest, after: str = "") -> JsonObject:
    """By slug. A limited token sees those that it may start."""
    if request.auth.limited_by:
        workflows: QuerySet[Workflow] = startable_workflows(request.auth)
    else:
        require(request.auth, Right.READ_RUNS)
        workflows = Workflow.objects.all()
    workflows = workflows.select_related("latest").defer("latest__text")
    return paged(
        request, workflows.filter(slug__gt=after).order_by("slug"), _brief, "after", "slug"
    )


@router.post("/workflows", **returns(replies.Published, 201))
@pooled
def create_workflow(request: ApiRequest, body: NewWorkflow) -> Status[JsonObject]:
    """Create a workflow, with the document published as version 1."""
    version = publishing.create_workflow(body.slug, body.document, by=request.auth)
    return Status(201, {"slug": version.workflow.slug, "version": version.number})


@router.get("/workflows/{slug}", **_IN_FULL)
@pooled
def read_workflow(request: ApiRequest, slug: str) -> JsonObject:
    return _in_full(request, slug)


@router.patch("/workflows/{slug}", **_IN_FULL)
@pooled
def change_workflow(request: ApiRequest, slug: str, body: WorkflowChange) -> JsonObject:
    """Rename or archive it. An archived workflow finishes its runs, but starts no more."""
    workflow = find_workflow(slug, by=request.auth)
    if body.title is not None or body.description is not None:
        title = workflow.title if body.title is None else body.title
        description = workflow.description if body.description is None else body.description
        keeping.rename(workflow, title, description, by=request.auth)
    if body.archived is not None:
        keeping.set_archived(workflow, body.archived, by=request.auth)
    return _in_full(request, slug)


@router.post("/workflows/{slug}/copies", **returns(replies.WorkflowInFull, 201))
@pooled
def copy_workflow(request: ApiRequest, slug: str) -> Status[JsonObject]:
    """A new workflow that has this one's draft, and no version yet."""
    copy = beginning.copy_workflow(find_workflow(slug, by=request.auth), by=request.auth)
    return Status(201, _in_full(request, copy.slug))


@router.put("/workflows/{slug}/reference", **_IN_FULL)
@pooled
def set_reference(request: ApiRequest, slug: str, body: ReferenceRule) -> JsonObject:
    """A pattern such as `{supplier} {number}`. If it is unique, a second run with one gets 409."""
    referencing.set_reference(slug, body.pattern, is_unique=body.unique, by=request.auth)
    return _in_full(request, slug)


@router.put("/workflows/{slug}/retention", **_IN_FULL)
@pooled
def set_retention(request: ApiRequest, slug: str, body: RetentionRule) -> JsonObject:
    """Erase runs' data this many days after they end. Null keeps it."""
    erasing.set_retention(slug, body.days, by=request.auth)
    return _in_full(request, slug)


@router.put("/workflows/{slug}/approval", **_IN_FULL)
@pooled
def set_approval(request: ApiRequest, slug: str, body: ApprovalRule) -> JsonObject:
    """Whether a second person must approve each new version."""
    workflow = find_workflow(slug, by=request.auth)
    keeping.set_second_approver(workflow, body.needsSecondApprover, by=request.auth)
    return _in_full(request, slug)


@router.put("/workflows/{slug}/mcp", **_IN_FULL)
@pooled
def offer_to_agents(request: ApiRequest, slug: str, body: ToolOffer) -> JsonObject:
    """Offer it as a tool of the MCP server, with this description. Null withdraws it."""
    offers.set_offer(find_workflow(slug, by=request.auth), body.description, by=request.auth)
    return _in_full(request, slug)


@router.get("/workflows/{slug}/figures", **returns(replies.Figures))
@pooled
def read_figures(
    request: ApiRequest,
    slug: str,
    days: Annotated[int, Query(30, ge=1, le=366)] = 30,
) -> JsonObject:
    """Of the real runs that have ended. They may lag by 20 seconds."""
    whole, _ = figures_of(find_workflow(slug, by=request.auth).pk, days)
    return {
        "runs": whole.runs,
        "statuses": dict(whole.statuses),
        "failingSteps": dict(whole.failing_steps),
        "meanSeconds": whole.mean_seconds,
        "costUsd": whole.cost_usd,
    }


@router.get("/workflows/{slug}/tools", **returns(replies.Page[replies.ToolSignature]))
@pooled
def list_usable_tools(request: ApiRequest, slug: str) -> JsonObject:
    return whole_list(
        {
            "name": tool.name,
            "argsSchema": tool.args_schema,
            "resultSchema": tool.result_schema,
            "readOnly": tool.read_only,
        }
        for tool in tool_signatures(find_workflow(slug, by=request.auth).pk).values()
    )


def _brief(workflow: Workflow) -> JsonObject:
    return {
        "slug": workflow.slug,
        "title": workflow.title,
        "description": workflow.description,
        "version": workflow.latest.number if workflow.latest else None,
        "archived": workflow.archived_at is not None,
        "needsSecondApprover": workflow.needs_second_approver,
        "reference": {
            "pattern": workflow.reference_pattern,
            "unique": workflow.reference_is_unique,
        },
        "createdAt": workflow.created_at,
    }


def _in_full(request: ApiRequest, slug: str) -> JsonObject:
    workflow = (find_startable if request.auth.limited_by else find_workflow)(slug, by=request.auth)
    retention = Retention.objects.filter(workflow=workflow).first()
    offer = Offer.objects.filter(workflow=workflow).first()
    return _brief(workflow) | {
        "inputSchema": input_schema(workflow) if workflow.latest_id else None,
        "retentionDays": retention.days if retention else None,
        "mcpDescription": offer.description if offer else None,
    }
