"""Choosing among the tools that an MCP server, Python packages or an OpenAPI document offer."""

import re
import zlib
from base64 import b64decode, b64encode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentrun_web.accounts.access import Right, require
from agentrun_web.adapters.tools.openapi import MOST_DOCUMENT_BYTES, read_operations
from agentrun_web.adapters.tools.openapi_schemas import OpenApiError
from agentrun_web.connections import changes, trials
from agentrun_web.connections.models import Connection, Kind, Safety, Tool
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.settings.connections import find_connection
from agentrun_web.refusals import Conflict, Invalid


def choose(request: SignedInRequest, connection_id: int) -> HttpResponse:
    require(request.user, Right.ADMINISTER)
    connection = find_connection(connection_id, Kind.HTTP, Kind.MCP, Kind.PYTHON)
    context: JsonObject = {"tab": "tools", "connection": connection, "safeties": Safety.choices}
    try:
        if connection.kind != Kind.HTTP:
            offers = trials.offered_tools(connection, by=request.user)
        elif document := _document(request):
            offers = _operations(document)
            context["document"] = b64encode(zlib.compress(document)).decode()
        else:
            offers = []
        context["rows"] = rows = _rows(request, connection, offers)
        if "save" in request.POST and (
            chosen := [_tool(connection, row) for row in rows if row["chosen"]]
        ):
            changes.save_tools(chosen, by=request.user)
            messages.success(request, f"Saved: {', '.join(tool.name for tool in chosen)}.")
            return redirect("connection", connection.pk)
        if "save" in request.POST:
            context["problem"] = "Tick at least one tool."
    except Invalid as refusal:
        context["problem"] = refusal.issues[0]["message"]
    except (Failure, OpenApiError, Conflict) as error:
        context["problem"] = str(error)
    return render(request, "settings/offers.html", context)


def _document(request: SignedInRequest) -> bytes:
    """As uploaded, or as carried in the page since then."""
    if upload := request.FILES.get("file"):
        return bytes(upload.read(MOST_DOCUMENT_BYTES + 1)) or b" "
    try:
        carried = b64decode(request.POST.get("document", ""))
        return zlib.decompressobj().decompress(carried, MOST_DOCUMENT_BYTES + 1)
    except (ValueError, zlib.error):
        raise OpenApiError("Upload the document again.") from None


def _operations(document: bytes) -> list[JsonObject]:
    return [
        vars(one)
        | {
            "remote_name": f"{one.method} {one.path}",
            "safety": Safety.READ_ONLY if one.method == "GET" else Safety.ACTS,
        }
        for one in read_operations(document)
    ]


def _rows(
    request: SignedInRequest, connection: Connection, offers: list[JsonObject]
) -> list[JsonObject]:
    allowed = {
        tool.config.get("remote_name"): tool for tool in Tool.objects.filter(connection=connection)
    }
    chosen = set(request.POST.getlist("chosen"))
    rows = []
    for offer in offers:
        remote = offer.get("remote_name", offer["name"])
        name = request.POST.get(
            f"name {remote}", re.sub(r"[^\w.:/-]", "_", offer["name"], flags=re.ASCII)
        )
        safety = request.POST.get(f"safety {remote}", offer.get("safety"))
        choices = {
            "remote_name": remote,
            "name": name.strip(),
            "safety": safety if safety in Safety.values else Safety.ACTS,
            "chosen": remote in chosen and not offer.get("problem"),
            "tool": allowed.get(remote),
        }
        rows.append(offer | choices)
    return rows


def _tool(connection: Connection, row: JsonObject) -> Tool:
    """One that is allowed already keeps the admin's choices, and takes the new description."""
    tool: Tool = row["tool"] or Tool(connection=connection, name=row["name"], safety=row["safety"])
    own = {name: value for name, value in tool.config.items() if name == "headers"}
    tool.config = own | row.get("config", {}) | {"remote_name": row["remote_name"]}
    tool.description = row["description"]
    tool.args_schema, tool.result_schema = row["args_schema"], row["result_schema"]
    return tool
