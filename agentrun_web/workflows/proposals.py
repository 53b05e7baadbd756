"""Versions that wait for a second person."""

from django.db.models import QuerySet
from django.utils import timezone

from agentrun_web.accounts.access import Right, may, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.refusals import Conflict, Forbidden, NotFound
from agentrun_web.storage import hub
from agentrun_web.storage.writer import write
from agentrun_web.workflows.models import Proposal, ProposalStatus, Version, Workflow


def all_proposals() -> QuerySet[Proposal]:
    return Proposal.objects.select_related("workflow", "version__created_by", "decided_by")


def find_proposal(proposal_id: int, *, by: User) -> Proposal:
    if not may(by, Right.REVIEW):
        require(by, Right.READ_RUNS)
    proposal = all_proposals().filter(pk=proposal_id).first()
    if proposal is None:
        raise NotFound("There is no such proposed version.")
    return proposal


def awaiting(user: User) -> QuerySet[Proposal]:
    """The open proposals that this person may decide, oldest first."""
    if not may(user, Right.REVIEW):
        return Proposal.objects.none()
    still_open = all_proposals().filter(status=ProposalStatus.OPEN).defer("version__text")
    return still_open.exclude(version__created_by=user).order_by("pk")


def require_may_decide(proposal: Proposal, user: User) -> None:
    require(user, Right.REVIEW)
    if proposal.version.created_by == user:
        raise Forbidden("You proposed this version, so someone else must decide it.")


def withdraw(proposal_id: int, *, by: User) -> None:
    require(by, Right.AUTHOR)
    proposal = find_proposal(proposal_id, by=by)
    write(lambda: close(proposal, ProposalStatus.WITHDRAWN, by, ""))


# Call the rest inside a write.


def propose(version: Version, by: User) -> Version:
    workflow = version.workflow
    version.save()
    proposal = Proposal.objects.create(
        workflow=workflow, version=version, replaces_id=workflow.latest_id
    )
    _record(proposal, "proposed", by)
    return version


def withdraw_open(workflow: Workflow, by: User, reason: str) -> None:
    for proposal in all_proposals().filter(workflow=workflow, status=ProposalStatus.OPEN):
        close(proposal, ProposalStatus.WITHDRAWN, by, reason)


def close(proposal: Proposal, status: ProposalStatus, by: User, reason: str) -> None:
    closed = Proposal.objects.filter(pk=proposal.pk, status=ProposalStatus.OPEN).update(
        status=status, decided_by=by, decided_at=timezone.now(), reason=reason.replace("\0", "")
    )
    proposal.refresh_from_db(fields=["status", "decided_by", "decided_at", "reason"])
    if not closed:
        raise Conflict(f"This version was already {proposal.status} by {proposal.decided_by}.")
    _record(proposal, status.value, by)


def _record(proposal: Proposal, happened: str, by: User) -> None:
    facts = {"proposal": proposal.pk, "digest": proposal.version.digest}
    log.record(by.username, f"version.{happened}", proposal.workflow.slug, **facts)
    hub.announce(hub.INBOX)
