"""A workflow's Triggers tab, and its smaller pages."""

from django.conf import settings
from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from agentrun_web.actions.referencing import (
    EARLIER_RUNS_COUNTED,
    release_reference,
    set_reference,
)
from agentrun_web.pages.refusing import refusals_on
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.triggers import snippets
from agentrun_web.pages.triggers.forms import OfferForm, ReferenceForm, status_of
from agentrun_web.pages.triggers.timing import in_words
from agentrun_web.refusals import Conflict
from agentrun_web.triggers import callbacks
from agentrun_web.triggers.fields import fields_of, input_schema
from agentrun_web.triggers.models import Delivery, Offer
from agentrun_web.triggers.offers import RESULT_TOOL, set_offer
from agentrun_web.workflows.versions import find_workflow


@require_safe
def overview(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    sent = callbacks.messages(request.user).filter(run__workflow=workflow)
    newest = Delivery.objects.filter(webhook=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    last_ids = workflow.webhooks.annotate(last=Subquery(newest)).values("last")
    latest = {one.webhook_id: one for one in Delivery.objects.filter(pk__in=last_ids)}
    context = {
        "workflow": workflow,
        "schedules": [(one, in_words(one.cron)) for one in workflow.schedules.order_by("pk")],
        "webhooks": [(one, latest.get(one.pk)) for one in workflow.webhooks.order_by("pk")],
        "callbacks": workflow.callbacks.select_related("receiver").order_by("pk"),
        "undelivered": sent.exclude(problem="").count(),
        "is_offered": Offer.objects.filter(workflow=workflow).exists(),
    }
    return render(request, "triggers/overview.html", context)


@require_safe
def from_a_program(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    example = snippets.example_input(input_schema(workflow))
    context = {
        "workflow": workflow,
        "snippets": [
            ("curl", "With curl", snippets.curl(slug, example)),
            ("python", "With Python", snippets.python(slug, example)),
        ],
    }
    return render(request, "triggers/api.html", context)


def for_agents(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    offer = Offer.objects.filter(workflow=workflow).first()
    description = offer.description if offer else workflow.description
    form = OfferForm(request, {"is_offered": bool(offer), "description": description})
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            wanted = given["description"] if given["is_offered"] else None
            set_offer(workflow, wanted, by=request.user)
            messages.success(request, f"Agents can {'now' if wanted else 'no longer'} call it.")
            return redirect("trigger-agents", slug)
    context = {
        "workflow": workflow,
        "form": form,
        "address": f"{settings.PUBLIC_URL}/mcp",
        "result_tool": RESULT_TOOL,
        "snippets": [("client", "In an MCP client’s settings", snippets.mcp_client())],
    }
    return render(request, "triggers/agents.html", context, status=status_of(form))


def reference(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    now = {"pattern": workflow.reference_pattern, "is_unique": workflow.reference_is_unique}
    form = ReferenceForm(request, now)
    if form.is_valid():
        with refusals_on(form):
            set_reference(slug, **form.cleaned_data, by=request.user)
            messages.success(request, "The reference is saved.")
            return redirect("triggers", slug)
    context = {
        "workflow": workflow,
        "form": form,
        "fields": fields_of(input_schema(workflow)),
        "counted": EARLIER_RUNS_COUNTED,
    }
    return render(request, "triggers/reference.html", context, status=status_of(form))


@require_POST
def release(request: SignedInRequest, run_id: str) -> HttpResponse:
    try:
        release_reference(run_id, by=request.user)
        messages.success(request, "Another run may now have this reference.")
    except Conflict as refusal:
        messages.error(request, refusal.message)
    return redirect("run", run_id)
