from typing import Any

from ninja import Router, Status

from agentrun_web.actions import publishing
from agentrun_web.api.plumbing import ApiRequest, Body, pooled
from agentrun_web.language.codec import JsonObject
from agentrun_web.workflows.models import Version
from agentrun_web.workflows.versions import document_of, find_version, find_workflow

router = Router()


class NewVersion(Body):
    document: Any
    note: str = ""


class NewWorkflow(Body):
    slug: str
    document: Any


@router.post("/workflows", response={201: Any})
@pooled
def create_workflow(request: ApiRequest, body: NewWorkflow) -> Status[JsonObject]:
    """Create a workflow, with the document published as version 1."""
    return Status(
        201, _brief(publishing.create_workflow(body.slug, body.document, by=request.auth))
    )


@router.post("/workflows/{slug}/versions", response={201: Any, 202: Any})
@pooled
def publish(request: ApiRequest, slug: str, body: NewVersion) -> Status[JsonObject]:
    """Publish the document as the next version. 202 means that a second person must approve it."""
    version = publishing.publish(slug, body.document, by=request.auth, note=body.note)
    return Status(201 if version.number else 202, _brief(version))


@router.get("/workflows/{slug}/versions/{int:number}")
@pooled
def read_version(request: ApiRequest, slug: str, number: int) -> JsonObject:
    """A version, with its document as it was sent."""
    version = find_version(find_workflow(slug, by=request.auth), number)
    return _brief(version) | {"document": document_of(version)}


def _brief(version: Version) -> JsonObject:
    return {"slug": version.workflow.slug, "version": version.number}
