from dataclasses import asdict

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentrun_web.accounts.access import Right, require
from agentrun_web.connections import budgets, catalog
from agentrun_web.connections.budgets import Budget
from agentrun_web.connections.models import DaySpend
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_workflow


class BudgetForm(forms.Form):
    run_calls = forms.IntegerField(label="Model calls in one run", min_value=1, max_value=10**9)
    run_usd = forms.FloatField(label="US dollars in one run", min_value=0.01, max_value=10**9)
    day_calls = forms.IntegerField(label="Model calls in a day", min_value=1, max_value=10**9)
    day_usd = forms.FloatField(label="US dollars in a day", min_value=0.01, max_value=10**9)


def budget(request: SignedInRequest, slug: str | None = None) -> HttpResponse:
    """The usual budget, or one workflow's own."""
    require(request.user, Right.ADMINISTER if request.method == "POST" else Right.AUDIT)
    workflow = find_workflow(slug, by=request.user) if slug else None
    workflow_id = workflow.pk if workflow else None
    current = budgets.budget_of(catalog.load(), workflow_id)
    form = BudgetForm(request.POST or None, initial=asdict(current))
    if "usual" in request.POST or form.is_valid():
        chosen = None if "usual" in request.POST else Budget(**form.cleaned_data)
        budgets.save_budget(workflow_id, slug or "all workflows", chosen, by=request.user)
        messages.success(request, "The budget is saved, and applies from the next model call.")
        return redirect("budgets")
    context = {"tab": "budgets", "form": form, "workflow": workflow}
    return render(request, "settings/budgets.html", context | {"rows": [] if slug else _rows()})


def _rows() -> list[dict[str, object]]:
    known = catalog.load()
    spent = {one.workflow_id: one for one in DaySpend.objects.filter(day=budgets.today())}
    return [
        {
            "workflow": workflow,
            "budget": budgets.budget_of(known, workflow.pk),
            "is_own": budgets.setting_of(workflow.pk) in known.settings,
            "spent": spent.get(workflow.pk) or DaySpend(),
        }
        for workflow in Workflow.objects.order_by("title")
    ]
