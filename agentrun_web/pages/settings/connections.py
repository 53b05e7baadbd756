"""The lists of models and tools, and a connection's own page. Auditors may look."""

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agentrun_web.accounts.access import Right, require
from agentrun_web.connections import catalog, changes, knowledge, trials
from agentrun_web.connections.models import MODEL_KINDS, TOOL_KINDS, Connection, Kind, Tool, Use
from agentrun_web.connections.trials import Trial
from agentrun_web.pages.refusing import refusals_on
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.settings.connection_form import KINDS, ConnectionForm, new_connection
from agentrun_web.refusals import NotFound


def models(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.AUDIT)
    listed = catalog.load().models
    general = {use for one in listed if one.grant is None for use in one.uses}
    context = {
        "tab": "models",
        "models": [(one, [Use(use).label for use in one.uses]) for one in listed],
        "lacks_judge": Use.JUDGE not in general,
        "lacks_agent": Use.DEFAULT not in general,
        "kinds": [(kind, KINDS[kind].about) for kind in MODEL_KINDS],
    }
    return render(request, "settings/models.html", context)


def tools(request: SignedInRequest) -> HttpResponse:
    require(request.user, Right.AUDIT)
    their_tools = Prefetch(
        "tools", Tool.objects.defer("args_schema", "result_schema").order_by("name")
    )
    found = Connection.objects.filter(kind__in=TOOL_KINDS).prefetch_related(their_tools)
    context = {
        "tab": "tools",
        "connections": found.order_by("name"),
        "kinds": [(kind, KINDS[kind].about) for kind in TOOL_KINDS if kind in KINDS],
    }
    return render(request, "settings/tools.html", context)


def new(request: SignedInRequest, kind: str) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    if kind not in KINDS:
        raise NotFound("There is no such kind of connection.")
    return _edit(request, new_connection(Kind(kind)))


def connection(request: SignedInRequest, connection_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER if request.method == "POST" else Right.AUDIT)
    found = find_connection(connection_id)
    if found.kind == Kind.MESSAGE:
        return redirect("channel", found.pk)
    return _edit(request, found)


def _edit(request: SignedInRequest, connection: Connection) -> HttpResponse:
    form = ConnectionForm(request.POST or None, connection)
    connection_id = connection.pk
    if form.is_valid():
        form.apply()
        name = form.cleaned_data.get("tool_name")
        with refusals_on(form, {"/name": "tool_name" if name else "name"}):
            made = [knowledge.search_tool(name)] if name else []
            changes.save_connection(
                connection, by=request.user, secret=form.secret_change, tools=made
            )
            messages.success(
                request, f"{connection.name} is saved, and applies from the next call."
            )
            return redirect("connection", connection.pk)
    stored = (
        find_connection(connection_id) if connection_id else new_connection(Kind(connection.kind))
    )
    return show(request, stored, form=form)


def show(request: SignedInRequest, connection: Connection, **shown: object) -> HttpResponse:
    context: dict[str, object] = {
        "tab": "models" if connection.is_model else "tools",
        "connection": connection,
        "about": KINDS[Kind(connection.kind)].about,
        "form": ConnectionForm(None, connection),
    }
    if connection.pk:
        context["tools"] = connection.tools.order_by("name")
        context["articles"] = connection.articles.defer("passages").order_by("name")
    return render(request, "settings/connection.html", context | shown)


@require_POST
def test_model(request: SignedInRequest) -> HttpResponse:
    """By key, since a model from the environment has no row."""
    require(request.user, Right.ADMINISTER)
    wanted = request.POST.get("model")
    for listed in catalog.load().models:
        if listed.key == wanted:
            _report(request, listed.model.spec.name, trials.try_model(listed, by=request.user))
            is_on_its_page = listed.connection_id and "stay" in request.POST
            return (
                redirect("connection", listed.connection_id)
                if is_on_its_page
                else redirect("settings")
            )
    raise NotFound("That model has been removed.")


@require_POST
def test_connection(request: SignedInRequest, connection_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    found = find_connection(connection_id, Kind.HTTP, Kind.MCP)
    _report(request, found.name, trials.try_connection(found, by=request.user))
    return redirect("connection", found.pk)


def _report(request: SignedInRequest, name: str, trial: Trial) -> None:
    if trial.works:
        messages.success(request, f"{name} works. {trial.message}")
    else:
        messages.error(request, f"The test failed. {trial.message}")


@require_POST
def remove(request: SignedInRequest, connection_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    found = find_connection(connection_id)
    changes.remove(found, by=request.user)
    messages.success(request, f"{found.name} is removed.")
    return redirect("settings" if found.is_model else "tools")


def find_connection(connection_id: int, *kinds: Kind) -> Connection:
    found = Connection.objects.filter(pk=connection_id, kind__in=kinds or Kind.values).first()
    if found is None:
        raise NotFound("There is no such connection. It may have been removed.")
    return found
