"""Checking a document as this server would run it, and publishing it."""

import re

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.adapters.sandbox import parse_code
from agentrun_web.audit import log
from agentrun_web.connections.grants import claim_grants
from agentrun_web.connections.registry import tool_signatures
from agentrun_web.evaluation.saved_cases import try_saved_cases
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.validation import Report, validate
from agentrun_web.refusals import Conflict, Invalid, invalid
from agentrun_web.storage.writer import write
from agentrun_web.workflows import drafts, proposals
from agentrun_web.workflows.models import Proposal, ProposalStatus, Version, Workflow
from agentrun_web.workflows.versions import (
    document_of,
    find_workflow,
    latest_number,
    program_of,
    require_in_use,
    store_as_latest,
    unsaved_version,
)

_SLUG = re.compile(r"[a-zA-Z0-9_-]{1,80}")


def check_document(document: Json, workflow_id: int | None) -> Report:
    return validate(
        document, tools=tool_signatures(workflow_id), parse_code=parse_code, trusted=False
    )


def require_valid(document: Json, workflow_id: int | None) -> None:
    report = check_document(document, workflow_id)
    if not report.ok:
        raise Invalid(report.to_json()["issues"])


def create_workflow(slug: str, document: Json, *, by: User) -> Version:
    """A new workflow, with `document` published as its version 1."""
    require(by, Right.AUTHOR)
    if not _SLUG.fullmatch(slug):
        raise invalid("/slug", "Use 1 to 80 letters, digits, hyphens and underscores.")
    require_valid(document, None)
    title = document["name"].replace("\0", " ")[:200]
    return store_workflow(Workflow(slug=slug, title=title), document, by)


def store_workflow(workflow: Workflow, document: Json, by: User | None) -> Version:
    version = unsaved_version(workflow, document, by)

    def store() -> Version:
        if Workflow.objects.filter(slug=workflow.slug).exists():
            raise Conflict(f'There is already a workflow "{workflow.slug}".')
        workflow.save()
        claim_grants(workflow.slug, workflow.pk)
        return _store_version(version)

    return _compiled(write(store))


def publish(
    slug: str, document: Json, *, by: User, note: str = "", replacing: int | None = None
) -> Version:
    """The new version. Where a second person must approve it, it has no number until they do.

    `replacing` is the number of the version that the caller believes to be the latest, 0 for none.
    """
    require(by, Right.AUTHOR)
    workflow = find_workflow(slug, by=by)
    require_valid(document, workflow.pk)
    version = unsaved_version(workflow, document, by, note.replace("\0", ""))
    tested = _test_results(workflow, document)

    def store() -> Version:
        workflow.refresh_from_db()
        require_in_use(workflow)
        if replacing not in (None, latest := latest_number(workflow)):
            raise Conflict(f"Version {latest} has just been published. Look at the changes again.")
        proposals.withdraw_open(workflow, by, "A newer version took its place.")
        if workflow.needs_second_approver:
            return proposals.propose(version, by)
        return _store_version(version, **tested)

    return _compiled(write(store))


def decide_proposal(proposal_id: int, *, approve: bool, reason: str, by: User) -> Proposal:
    """Approving publishes exactly the document that was proposed."""
    proposal = proposals.find_proposal(proposal_id, by=by)
    proposals.require_may_decide(proposal, by)
    if approve:
        # Its tools may have changed while it waited.
        require_valid(document_of(proposal.version), proposal.workflow_id)
    elif not reason.strip():
        raise invalid("", "Say why, so that its author knows what to change.")
    tested = _test_results(proposal.workflow, document_of(proposal.version)) if approve else {}

    def decide() -> Proposal:
        status = ProposalStatus.APPROVED if approve else ProposalStatus.REJECTED
        proposals.close(proposal, status, by, reason)
        if approve:
            _store_version(proposal.version, approved_by=by.username, **tested)
        return proposal

    return write(decide)


def _test_results(workflow: Workflow, document: Json) -> JsonObject:
    """For the audit log. A failing case stops nobody, since the change may be meant."""
    report = try_saved_cases(workflow, document)
    return {"test_cases_passed": report.passed, "test_cases_failed": report.failed}


def _store_version(version: Version, **facts: Json) -> Version:
    store_as_latest(version)
    drafts.note_published(version)
    actor = version.created_by.username if version.created_by else log.INSTALLATION
    log.record(
        actor,
        "workflow.published",
        version.workflow.slug,
        version=version.number,
        digest=version.digest,
        **facts,
    )
    return version


def _compiled(version: Version) -> Version:
    """So that its first run need not wait for that."""
    program_of(version.digest)
    return version
