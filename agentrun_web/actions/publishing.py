"""Checking a document as this server would run it, and publishing it."""

import re

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.adapters.sandbox import parse_code
from agentrun_web.audit import log
from agentrun_web.connections.grants import claim_grants
from agentrun_web.connections.registry import tool_signatures
from agentrun_web.language.codec import Json
from agentrun_web.language.validation import Report, validate
from agentrun_web.refusals import Conflict, Invalid, invalid
from agentrun_web.storage.writer import write
from agentrun_web.workflows.models import Version, Workflow
from agentrun_web.workflows.versions import find_workflow, store_as_latest, unsaved_version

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

    return write(store)


def publish(slug: str, document: Json, *, by: User, note: str = "") -> Version:
    require(by, Right.AUTHOR)
    workflow = find_workflow(slug, by=by)
    require_valid(document, workflow.pk)
    version = unsaved_version(workflow, document, by, note)
    return write(lambda: _store_version(version))


def _store_version(version: Version) -> Version:
    store_as_latest(version)
    actor = version.created_by.username if version.created_by else log.INSTALLATION
    log.record(
        actor,
        "workflow.published",
        version.workflow.slug,
        version=version.number,
        digest=version.digest,
    )
    return version
