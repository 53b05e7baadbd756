"""Renaming and archiving workflows, and saying who approves them."""

from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.language.codec import Json
from agentrun_web.refusals import invalid
from agentrun_web.storage.writer import write
from agentrun_web.workflows import proposals
from agentrun_web.workflows.models import Workflow


def rename(workflow: Workflow, title: str, description: str, *, by: User) -> None:
    """The slug stays, since links and other programs use it."""
    require(by, Right.AUTHOR)
    _change(
        workflow,
        by,
        "renamed",
        title=checked_title(title),
        description=description.replace("\0", ""),
    )


def set_archived(workflow: Workflow, archived: bool, *, by: User) -> None:
    """An archived workflow keeps its history and finishes its runs, but starts no more."""
    require(by, Right.AUTHOR)

    def change() -> None:
        if archived:
            proposals.withdraw_open(workflow, by, "The workflow was archived.")
        happened = "archived" if archived else "unarchived"
        _change(workflow, by, happened, archived_at=timezone.now() if archived else None)

    write(change)


def set_second_approver(workflow: Workflow, needed: bool, *, by: User) -> None:
    require(by, Right.ADMINISTER)
    _change(workflow, by, "approval_changed", needs_second_approver=needed)


def _change(workflow: Workflow, by: User, happened: str, **fields: Json) -> None:
    def change() -> None:
        Workflow.objects.filter(pk=workflow.pk).update(**fields)
        facts = {name: value for name, value in fields.items() if isinstance(value, str | bool)}
        log.record(by.username, f"workflow.{happened}", workflow.slug, **facts)

    write(change)


def checked_title(title: str) -> str:
    title = " ".join(title.replace("\0", " ").split())
    if not 0 < len(title) <= 200:
        raise invalid("", "Give the workflow a name of up to 200 characters.")
    return title
