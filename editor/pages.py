"""The editor's page, and the gallery that leads to it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_http_methods, require_safe

from agentrun_web.accounts.access import Right, require
from agentrun_web.actions.beginning import begin_workflow
from agentrun_web.evaluation.saved_cases import add_example_cases
from agentrun_web.examples import EXAMPLES
from agentrun_web.language import codec
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Invalid, NotFound
from agentrun_web.workflows.drafts import empty_document, read_draft
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_workflow, latest_number
from editor.endpoints import draft_json
from editor.plumbing import uploaded_document


@require_safe
@never_cache
@ensure_csrf_cookie
def edit(request: SignedInRequest, slug: str) -> HttpResponse:
    require(request.user, Right.AUTHOR)
    workflow = find_workflow(slug, by=request.user)
    if workflow.archived_at:
        messages.info(request, "This workflow is archived. Bring it back to edit it.")
        return redirect("workflow-history", slug)
    # The draft comes with the page, so the editor never opens without it.
    opening = {
        "slug": workflow.slug,
        "title": workflow.title,
        "user": request.user.username,
        "latest": latest_number(workflow),
        "draft": codec.encode(draft_json(read_draft(workflow, by=request.user))).decode(),
    }
    return render(request, "editor/edit.html", {"workflow": workflow, "opening": opening})


@require_http_methods(["GET", "HEAD", "POST"])
def new_workflow(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.AUTHOR)
    problem = ""
    if request.method == "POST":
        try:
            return redirect("editor", _begin(request).slug)
        except Invalid as refusal:
            problem = refusal.message
    context = {"examples": EXAMPLES, "problem": problem}
    return render(request, "editor/new.html", context, status=422 if problem else 200)


def _begin(request: SignedInRequest) -> Workflow:
    if slug := request.POST.get("example"):
        example = next((one for one in EXAMPLES if one.slug == slug), None)
        if example is None:
            raise NotFound("There is no such example.")
        workflow = begin_workflow(
            example.title, example.document, by=request.user, description=example.description
        )
        add_example_cases(workflow, example.cases, request.user.username)
        return workflow
    if "import" in request.POST:
        document = uploaded_document(request.FILES.get("file"))
        name = str(document.get("name") or "").strip()[:200]
        return begin_workflow(name or "Imported workflow", document, by=request.user)
    title = request.POST.get("title", "").strip()
    return begin_workflow(title, empty_document(title), by=request.user)
