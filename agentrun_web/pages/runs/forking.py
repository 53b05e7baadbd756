"""Trying a run again from one step, with other values."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentrun_web.accounts.access import Right, require
from agentrun_web.actions.rerunning import fork_run
from agentrun_web.language.document import walk_nodes
from agentrun_web.language.paths import ABSENT, node_pointer
from agentrun_web.language.values import same
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.values.fields import Fields
from agentrun_web.pages.values.reading import posted_value
from agentrun_web.refusals import NotFound
from agentrun_web.runner.recalling import state_at
from agentrun_web.runs.events import events_of
from agentrun_web.runs.reading import find_run
from agentrun_web.workflows.versions import program_of


def fork(request: SignedInRequest, run_id: str) -> HttpResponse:
    require(request.user, Right.AUTHOR)
    run, path = find_run(run_id, by=request.user), request.GET.get("path", "")
    program, pointer = program_of(run.version.digest), node_pointer(path)
    node = dict(walk_nodes(program.document)).get(pointer)
    if node is None or (state := state_at(run, path, events_of(run.pk))) is None:
        raise NotFound("The run did not reach this step, or its data was erased.")
    keys = [key for key in state if "." not in key and not key.startswith("$")]
    if request.method == "POST":
        given = {key: posted_value(request, f"value{at}") for at, key in enumerate(keys)}
        changes = {
            key: one
            for key, one in given.items()
            if one is not ABSENT and not same(one, state[key])
        }
        return redirect("run", fork_run(run.pk, path, changes, by=request.user).pk)
    schemas = [program.types.schema_at(pointer, key) for key in keys]
    fields = [
        Fields(schema).of(schema, state[key], f"value{at}", key, "")
        for at, (key, schema) in enumerate(zip(keys, schemas, strict=True))
    ]
    return render(
        request,
        "runs/fork.html",
        {"run": run, "label": getattr(node, "label", ""), "fields": fields},
    )
