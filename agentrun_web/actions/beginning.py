"""Beginning a workflow as a draft, with no version yet."""

from itertools import count

from django.utils.text import slugify

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.connections.grants import claim_grants
from agentrun_web.language.codec import Json
from agentrun_web.storage.writer import write
from agentrun_web.workflows.drafts import DraftContent, read_draft, save_draft
from agentrun_web.workflows.keeping import checked_title
from agentrun_web.workflows.models import Workflow

# /workflows/new/ is the gallery.
_RESERVED_SLUGS = {"new"}


def begin_workflow(title: str, document: Json, *, by: User, description: str = "") -> Workflow:
    """Its slug is made from the title."""
    require(by, Right.AUTHOR)
    workflow = Workflow(title=checked_title(title), description=description)

    def begin() -> Workflow:
        workflow.slug = _free_slug(workflow.title)
        workflow.save()
        claim_grants(workflow.slug, workflow.pk)
        save_draft(workflow, DraftContent(document), by=by)
        log.record(by.username, "workflow.created", workflow.slug)
        return workflow

    return write(begin)


def copy_workflow(workflow: Workflow, *, by: User) -> Workflow:
    title = f"Copy of {workflow.title}"[:200]
    document = read_draft(workflow, by=by).document
    return begin_workflow(title, document, by=by, description=workflow.description)


def _free_slug(title: str) -> str:
    stem = slugify(title)[:70].strip("-") or "workflow"
    similar = Workflow.objects.filter(slug__startswith=stem).values_list("slug", flat=True)
    taken = _RESERVED_SLUGS | set(similar)
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if slug not in taken)
