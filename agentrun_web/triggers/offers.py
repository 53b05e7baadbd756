"""Which workflows agents may call as tools."""

from django.db.models import QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.refusals import invalid
from agentrun_web.storage.writer import write
from agentrun_web.triggers.models import Offer
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_version, startable_workflows

RESULT_TOOL = "get_run_result"
LONGEST_DESCRIPTION = 2000


def offers_to(user: User) -> QuerySet[Offer]:
    usable = startable_workflows(user).filter(archived_at=None)
    return Offer.objects.filter(workflow__in=usable).select_related("workflow").order_by("pk")


def set_offer(workflow: Workflow, description: str | None, *, by: User) -> None:
    """`description` tells an agent when to use it. None withdraws the offer."""
    require(by, Right.AUTHOR)
    if description is not None:
        find_version(workflow)
        if workflow.slug == RESULT_TOOL:
            raise invalid("", f'The name "{RESULT_TOOL}" belongs to the tool that reads results.')
        if not 0 < len(description := description.replace("\0", "").strip()) <= LONGEST_DESCRIPTION:
            message = f"Say what it does, in up to {LONGEST_DESCRIPTION:,} characters."
            raise invalid("/description", message)

    def store() -> None:
        if description is None:
            Offer.objects.filter(workflow=workflow).delete()
        else:
            Offer(workflow=workflow, description=description).save()
        action = "withdrawn_from_agents" if description is None else "offered_to_agents"
        log.record(by.username, f"workflow.{action}", workflow.slug)

    write(store)
