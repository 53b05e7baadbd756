from dataclasses import asdict, replace
from typing import Any, Literal

from ninja import Router, Status

from agentrun_web.accounts.access import Right, may, require
from agentrun_web.actions import publishing
from agentrun_web.actions.starting import Start, start_run
from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, Text, paged, pooled, whole_list
from agentrun_web.api.runs import described
from agentrun_web.language.codec import JsonObject
from agentrun_web.workflows import drafts, proposals
from agentrun_web.workflows.comparing import compare
from agentrun_web.workflows.models import Proposal, ProposalStatus, Version, Workflow
from agentrun_web.workflows.versions import document_of, find_version, find_workflow

router = Router()


class NewVersion(Body):
    document: Any
    note: str = ""
    replacing: int | None = None


class Document(Body):
    document: Any


class DraftChange(Document):
    revision: int


class Restoration(Body):
    version: int


class NewTest(Body):
    input: Any
    document: dict[str, Any] | None = None
    fixtures: dict[str, Any] | None = None
    pins: dict[str, Any] | None = None


class ProposalDecision(Body):
    decision: Literal["approve", "reject"]
    reason: Text = ""


@router.get("/workflows/{slug}/versions", **returns(replies.Page[replies.Version]))
@pooled
def list_versions(request: ApiRequest, slug: str, after: int = 0) -> JsonObject:
    """Oldest first, without their documents."""
    versions = find_workflow(slug, by=request.auth).versions.filter(number__gt=after)
    versions = versions.select_related("created_by").defer("text").order_by("number")
    return paged(request, versions, _brief, "after", "version")


@router.post("/workflows/{slug}/versions", **returns(replies.Published, 201, 202))
@pooled
def publish(request: ApiRequest, slug: str, body: NewVersion) -> Status[JsonObject]:
    """Publish the next version, or with 202, propose it to a second person.

    With `replacing`, it is refused unless that is still the latest version.
    """
    version = publishing.publish(slug, by=request.auth, **dict(body))
    if version.number is None:
        return Status(202, _brief(version) | {"proposal": version.proposal.pk})
    return Status(201, _brief(version))


@router.get("/workflows/{slug}/versions/{int:number}", **returns(replies.Version))
@pooled
def read_version(request: ApiRequest, slug: str, number: int) -> JsonObject:
    """A version, with its document as it was sent."""
    version = find_version(find_workflow(slug, by=request.auth), number)
    return _brief(version) | {"document": document_of(version)}


@router.get("/workflows/{slug}/changes", **returns(replies.Page[replies.Change]))
@pooled
def compare_versions(request: ApiRequest, slug: str, old: int, new: int = 0) -> JsonObject:
    """The steps that differ between two versions. Without `new`, between one and the draft."""
    workflow = find_workflow(slug, by=request.auth)
    before = document_of(find_version(workflow, old))
    if new:
        after = document_of(find_version(workflow, new))
    else:
        after = drafts.read_draft(workflow, by=request.auth).document
    return whole_list(map(asdict, compare(before, after)))


@router.post("/workflows/{slug}/checks", **returns(replies.Checked))
@pooled
def check_document(request: ApiRequest, slug: str, body: Document) -> JsonObject:
    """What publishing would say of this document. Nothing is stored."""
    require(request.auth, Right.AUTHOR)
    workflow = find_workflow(slug, by=request.auth)
    return publishing.check_document(body.document, workflow.pk).to_json()


@router.get("/workflows/{slug}/draft", **returns(replies.Draft))
@pooled
def read_draft(request: ApiRequest, slug: str) -> JsonObject:
    return _draft(request, find_workflow(slug, by=request.auth))


@router.put("/workflows/{slug}/draft", **returns(replies.Draft))
@pooled
def save_draft(request: ApiRequest, slug: str, body: DraftChange) -> JsonObject:
    """`revision` is the one that you read. If somebody has saved since, the reply is 409."""
    workflow = find_workflow(slug, by=request.auth)
    current = drafts.read_draft(workflow, by=request.auth)
    drafts.save_draft(workflow, replace(current, **dict(body)), by=request.auth)
    return _draft(request, workflow)


@router.post("/workflows/{slug}/draft/restore", **returns(replies.Draft))
@pooled
def restore_version(request: ApiRequest, slug: str, body: Restoration) -> JsonObject:
    """Make a version the draft. Unpublished work is kept in the history."""
    workflow = find_workflow(slug, by=request.auth)
    document = document_of(find_version(workflow, body.version))
    drafts.replace_draft(workflow, document, f"Version {body.version}", by=request.auth)
    return _draft(request, workflow)


@router.post("/workflows/{slug}/tests", **returns(replies.Run, 201))
@pooled
def start_test(request: ApiRequest, slug: str, body: NewTest) -> Status[JsonObject]:
    """A run of the draft, or of `document`, that cannot act."""
    draft = body.document
    if draft is None:
        draft = drafts.read_draft(find_workflow(slug, by=request.auth), by=request.auth).document
    asked = Start(
        slug,
        body.input,
        by=request.auth,
        trigger="api",
        draft=draft,
        fixtures=body.fixtures,
        pins=body.pins,
    )
    return Status(201, described([start_run(asked)])[0])


@router.get("/proposals", **returns(replies.Page[replies.Proposal]))
@pooled
def list_open_proposals(request: ApiRequest, after: int = 0) -> JsonObject:
    """The versions that wait for a second person."""
    if not may(request.auth, Right.REVIEW):
        require(request.auth, Right.READ_RUNS)
    waiting = proposals.all_proposals().filter(status=ProposalStatus.OPEN, pk__gt=after)
    return paged(request, waiting.order_by("pk"), _proposal, "after")


@router.get("/proposals/{int:proposal_id}", **returns(replies.Proposal))
@pooled
def read_proposal(request: ApiRequest, proposal_id: int) -> JsonObject:
    return _proposal(proposals.find_proposal(proposal_id, by=request.auth))


@router.post("/proposals/{int:proposal_id}/decision", **returns(replies.Proposal))
@pooled
def decide_proposal(request: ApiRequest, proposal_id: int, body: ProposalDecision) -> JsonObject:
    """Approving publishes it. A rejection needs a reason."""
    approve = body.decision == "approve"
    return _proposal(
        publishing.decide_proposal(
            proposal_id, approve=approve, reason=body.reason, by=request.auth
        )
    )


@router.post("/proposals/{int:proposal_id}/withdraw", **returns(replies.Proposal))
@pooled
def withdraw_proposal(request: ApiRequest, proposal_id: int) -> JsonObject:
    proposals.withdraw(proposal_id, by=request.auth)
    return _proposal(proposals.find_proposal(proposal_id, by=request.auth))


def _brief(version: Version) -> JsonObject:
    return {
        "slug": version.workflow.slug,
        "version": version.number,
        "note": version.note,
        "createdBy": version.created_by.username if version.created_by else None,
        "createdAt": version.created_at,
    }


def _draft(request: ApiRequest, workflow: Workflow) -> JsonObject:
    draft = drafts.read_draft(workflow, by=request.auth)
    return {"document": draft.document, "revision": draft.revision, "base": draft.base}


def _proposal(proposal: Proposal) -> JsonObject:
    author, decider = proposal.version.created_by, proposal.decided_by
    return {
        "id": proposal.pk,
        "workflow": proposal.workflow.slug,
        "status": proposal.status,
        "version": proposal.version.number,
        "proposedBy": author.username if author else None,
        "decidedBy": decider.username if decider else None,
        "reason": proposal.reason,
        "document": document_of(proposal.version),
    }
