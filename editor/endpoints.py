"""What the open editor asks of the server while a draft is saved, checked and published."""

import re

from django.template.loader import render_to_string
from django.urls import reverse
from pydantic import Field

from agentrun_web.actions import publishing
from agentrun_web.connections import catalog as connections
from agentrun_web.connections.procedures import read_procedures
from agentrun_web.connections.registry import tool_signatures
from agentrun_web.evaluation.saved_cases import try_saved_cases
from agentrun_web.language.checker import values_at
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Conflict
from agentrun_web.reviews.models import Queue
from agentrun_web.workflows.comparing import compare
from agentrun_web.workflows.drafts import DraftChanged, DraftContent, save_draft
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import document_of, find_workflow
from editor.plumbing import Body, body_of, endpoint
from editor.tool_schemas import without_references


class WithDocument(Body):
    document: JsonObject


class Save(WithDocument):
    trial: JsonObject
    revision: int
    base: int = Field(ge=0, lt=2**31)
    writer: str
    overwrite: bool = False


class Place(WithDocument):
    pointer: str


class Publication(WithDocument):
    note: str
    replacing: int


def draft_json(content: DraftContent) -> JsonObject:
    return {
        "document": content.document,
        "trial": content.trial,
        "revision": content.revision,
        "base": content.base,
        "savedBy": content.saved_by,
    }


@endpoint("POST")
def draft(request: SignedInRequest, slug: str) -> JsonObject:
    workflow, save = find_workflow(slug, by=request.user), body_of(request, Save)
    content = DraftContent(save.document, save.revision, save.base, save.trial)
    try:
        revision = save_draft(
            workflow, content, by=request.user, writer=save.writer, overwrite=save.overwrite
        )
    except DraftChanged as changed:
        raise Conflict(changed.message, theirs=draft_json(changed.current)) from None
    return {"revision": revision}


@endpoint("GET")
def catalog(request: SignedInRequest, slug: str) -> JsonObject:
    """All that a step of this workflow can name."""
    known = connections.load().tools
    tools = [
        {
            "name": name,
            "description": known[name][0].description if name in known else "",
            "args": without_references(tool.args_schema or {}),
            "result": without_references(tool.result_schema or {}),
            "readOnly": tool.read_only,
        }
        for name, tool in tool_signatures(find_workflow(slug, by=request.user).pk).items()
    ]
    published = Workflow.objects.filter(latest__isnull=False, archived_at=None).order_by("title")
    return {
        "tools": tools,
        "queues": list(Queue.objects.order_by("name").values_list("name", flat=True)),
        "sections": re.findall(r"^## +(.*\S)", read_procedures(), re.MULTILINE),
        "workflows": [
            {"slug": other, "title": title, "version": number}
            for other, title, number in published.values_list("slug", "title", "latest__number")
        ],
    }


@endpoint("POST")
def check(request: SignedInRequest, slug: str) -> JsonObject:
    workflow = find_workflow(slug, by=request.user)
    return publishing.check_document(body_of(request, WithDocument).document, workflow.pk).to_json()


@endpoint("POST")
def values(request: SignedInRequest, slug: str) -> Json:
    workflow, place = find_workflow(slug, by=request.user), body_of(request, Place)
    return values_at(place.document, place.pointer, tool_signatures(workflow.pk))


@endpoint("POST")
def changes(request: SignedInRequest, slug: str) -> JsonObject:
    """What publishing this document would change."""
    workflow = find_workflow(slug, by=request.user)
    document, latest = body_of(request, WithDocument).document, workflow.latest
    found = compare(document_of(latest), document) if latest else []
    html = render_to_string("editor/changes.html", {"changes": found}) if latest else ""
    tests = ""
    if publishing.check_document(document, workflow.pk).ok:
        tested = {"workflow": workflow, "report": try_saved_cases(workflow, document)}
        tests = render_to_string("evaluation/before_publishing.html", tested).strip()
    return {
        "latest": latest.number if latest else 0,
        "needsApproval": workflow.needs_second_approver,
        "html": html,
        "tests": tests,
    }


@endpoint("POST")
def publish(request: SignedInRequest, slug: str) -> JsonObject:
    asked = body_of(request, Publication)
    version = publishing.publish(
        slug, asked.document, by=request.user, note=asked.note, replacing=asked.replacing
    )
    if version.number:
        return {"version": version.number}
    return {"proposal": reverse("proposal", args=[version.proposal.pk])}
