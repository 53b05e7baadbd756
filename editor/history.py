"""A workflow's versions, and what can be done with them and with it."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from agentrun_web.actions.beginning import copy_workflow
from agentrun_web.language import codec
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.workflows import keeping
from agentrun_web.workflows.drafts import read_draft, replace_draft
from agentrun_web.workflows.models import ProposalStatus
from agentrun_web.workflows.versions import find_workflow, latest_number
from editor.plumbing import uploaded_document
from editor.snapshots import find_snapshot, side_by_side

_PAGE_SIZE = 50


@require_safe
def history(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    versions = workflow.versions.exclude(number=None).order_by("-number").defer("text")
    versions = versions.select_related("created_by", "proposal__decided_by")
    proposals = workflow.proposals.exclude(status=ProposalStatus.APPROVED).order_by("-pk")
    shelved = workflow.shelved_drafts.select_related("saved_by").order_by("-pk").defer("text")
    draft = read_draft(workflow, by=request.user)
    published = workflow.latest and workflow.latest.text == codec.encode(draft.document).decode()
    context = {
        "workflow": workflow,
        "draft": None if published else draft,
        "versions": Paginator(versions, _PAGE_SIZE).get_page(request.GET.get("page")),
        "proposals": proposals.select_related("version__created_by", "decided_by")[:10],
        "shelved": Paginator(shelved, _PAGE_SIZE).get_page(request.GET.get("shelf")),
    }
    return render(request, "editor/history.html", context)


@require_safe
def comparison(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    latest = latest_number(workflow)
    refs = {
        "from": request.GET.get("from") or str(latest or "draft"),
        "to": request.GET.get("to") or "draft",
    }
    before, after = (find_snapshot(workflow, ref, by=request.user) for ref in refs.values())
    choices = {"draft": "The draft"} | {str(n): f"Version {n}" for n in range(latest, 0, -1)}
    choices |= {refs["from"]: before.name, refs["to"]: after.name}
    context = {"workflow": workflow, "refs": refs, "choices": choices}
    return render(request, "editor/compare.html", context | side_by_side(before, after))


@require_safe
def download(request: SignedInRequest, slug: str, ref: str) -> HttpResponse:
    snapshot = find_snapshot(find_workflow(slug, by=request.user), ref, by=request.user)
    name = f"{slug}-v{ref}.json" if ref.isdecimal() else f"{slug}-{ref}.json"
    return HttpResponse(
        codec.encode(snapshot.document, indent=2) + b"\n",
        content_type="application/json",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


@require_POST
def restore(request: SignedInRequest, slug: str, ref: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    snapshot = find_snapshot(workflow, ref, by=request.user)
    replace_draft(workflow, snapshot.document, snapshot.name, by=request.user)
    return redirect("editor", slug)


@require_POST
def import_draft(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    document = uploaded_document(request.FILES.get("file"))
    replace_draft(workflow, document, "An imported file", by=request.user)
    return redirect("editor", slug)


@require_POST
def rename(request: SignedInRequest, slug: str) -> HttpResponse:
    title, description = request.POST.get("title", ""), request.POST.get("description", "")
    keeping.rename(find_workflow(slug, by=request.user), title, description, by=request.user)
    messages.success(request, "Saved the name and description.")
    return redirect("workflow-history", slug)


@require_POST
def copy(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    return redirect("editor", copy_workflow(workflow, by=request.user).slug)


@require_POST
def archive(request: SignedInRequest, slug: str) -> HttpResponse:
    archived = request.POST.get("archived") == "yes"
    keeping.set_archived(find_workflow(slug, by=request.user), archived, by=request.user)
    messages.success(request, "Archived." if archived else "The workflow is in use again.")
    return redirect("workflow-history", slug)


@require_POST
def second_approver(request: SignedInRequest, slug: str) -> HttpResponse:
    needed = "needed" in request.POST
    keeping.set_second_approver(find_workflow(slug, by=request.user), needed, by=request.user)
    messages.success(request, f"New versions need {'a' if needed else 'no'} second person.")
    return redirect("workflow-history", slug)
