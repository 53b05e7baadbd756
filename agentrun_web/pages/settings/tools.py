"""A tool's own page, where it is changed and tested."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agentrun_web.accounts.access import Right, require
from agentrun_web.connections import changes, trials
from agentrun_web.connections.models import Kind, Tool
from agentrun_web.pages.refusing import refusals_on
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.settings.connections import find_connection
from agentrun_web.pages.settings.tool_form import ToolForm, TrialForm
from agentrun_web.refusals import NotFound


def new(request: SignedInRequest, connection_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    return _edit(request, Tool(connection=find_connection(connection_id, Kind.HTTP)))


def tool(request: SignedInRequest, tool_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER if request.method == "POST" else Right.AUDIT)
    return _edit(request, _find(tool_id))


def _edit(request: SignedInRequest, tool: Tool) -> HttpResponse:
    form = ToolForm(request.POST or None, tool)
    if form.is_valid():
        form.apply()
        with refusals_on(form):
            changes.save_tools([tool], by=request.user)
            messages.success(request, f"{tool.name} is saved, and applies from the next call.")
            return redirect("tool", tool.pk)
    return _show(
        request, _find(tool.pk) if tool.pk else Tool(connection=tool.connection), form=form
    )


@require_POST
def test(request: SignedInRequest, tool_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    found = _find(tool_id)
    form = TrialForm(request.POST, found)
    if not form.is_valid():
        return _show(request, found, trial_form=form)
    trial = trials.try_tool(found, form.cleaned_data["arguments"], by=request.user)
    return _show(request, found, trial_form=form, trial=trial)


@require_POST
def remove(request: SignedInRequest, tool_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    found = _find(tool_id)
    changes.remove(found, by=request.user)
    messages.success(request, f"{found.name} is removed.")
    return redirect("tools")


def _show(request: SignedInRequest, tool: Tool, **shown: object) -> HttpResponse:
    context = {
        "tab": "tools",
        "tool": tool,
        "form": ToolForm(None, tool),
        "trial_form": TrialForm(None, tool),
    }
    return render(request, "settings/tool.html", context | shown)


def _find(tool_id: int) -> Tool:
    if found := Tool.objects.select_related("connection").filter(pk=tool_id).first():
        return found
    raise NotFound("There is no such tool. It may have been removed.")
