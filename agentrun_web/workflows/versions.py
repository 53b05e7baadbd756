"""Finding workflows and their versions, and storing a new version."""

import hashlib
from collections.abc import Callable
from functools import lru_cache

from django.db.models import Max, QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.interpreter.walk import Program
from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.language.document import parse_document
from agentrun_web.refusals import Conflict, NotFound
from agentrun_web.storage.lookups import Lookup
from agentrun_web.workflows.models import Version, Workflow

workflow_named = Lookup(
    lambda: Workflow.objects.select_related("latest").defer("latest__text"), "slug"
).first


def find_workflow(slug: str, *, by: User) -> Workflow:
    require(by, Right.READ_RUNS)
    return _found(slug, workflow_named(slug))


def startable_workflows(user: User) -> QuerySet[Workflow]:
    require(user, Right.START)
    token = user.limited_by
    return Workflow.objects.filter(pk__in=token.only_workflows) if token else Workflow.objects.all()


def find_startable(
    slug: str, *, by: User, named: Callable[[str], Workflow | None] = workflow_named
) -> Workflow:
    require(by, Right.START)
    return _found(slug, named(slug), by.limited_by.only_workflows if by.limited_by else None)


def _found(slug: str, workflow: Workflow | None, among: list[int] | None = None) -> Workflow:
    if workflow is None or (among is not None and workflow.pk not in among):
        raise NotFound(f'There is no workflow "{slug}".')
    return workflow


def require_in_use(workflow: Workflow) -> None:
    if workflow.archived_at:
        raise Conflict(f'The workflow "{workflow.slug}" is archived. Bring it back first.')


def find_version(workflow: Workflow, number: int | None = None) -> Version:
    """That published version, or else the latest. Its text is loaded only when it is read."""
    version = workflow.latest
    if number is not None and (version is None or version.number != number):
        version = workflow.versions.defer("text").filter(number=number).first()
    if version is None:
        which = "published version yet" if number is None else f"version {number}"
        raise NotFound(f'The workflow "{workflow.slug}" has no {which}.')
    return version


def latest_number(workflow: Workflow) -> int:
    """0 until a version is published."""
    return workflow.versions.aggregate(last=Max("number"))["last"] or 0


def document_of(version: Version) -> Json:
    return codec.decode(version.text)


@lru_cache(maxsize=256)
def program_of(digest: str) -> Program:
    """The compiled form of the document with this digest."""
    text = Version.objects.filter(digest=digest).values_list("text", flat=True)[0]
    return Program(parse_document(codec.decode(text)))


def unsaved_version(workflow: Workflow, document: Json, by: User | None, note: str = "") -> Version:
    text = codec.encode(document)
    digest = hashlib.sha256(text).hexdigest()
    return Version(workflow=workflow, text=text.decode(), digest=digest, note=note, created_by=by)


def store_as_latest(version: Version) -> None:
    """Call it inside a write."""
    workflow = version.workflow
    version.number = latest_number(workflow) + 1
    version.save()
    workflow.latest = version
    workflow.save(update_fields=["latest"])
