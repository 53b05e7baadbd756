"""The run form, made from a workflow's input schema."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from agentrun_web.accounts.access import Right, require
from agentrun_web.actions.starting import Start, start_run
from agentrun_web.examples import EXAMPLES
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.validation import input_validator
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.values.fields import Fields, problems_of
from agentrun_web.pages.values.reading import posted_value
from agentrun_web.refusals import Conflict, Invalid
from agentrun_web.storage.ids import new_id
from agentrun_web.workflows.versions import find_version, find_workflow, program_of


def start(request: SignedInRequest, slug: str) -> HttpResponse:
    require(request.user, Right.AUTHOR)
    workflow = find_workflow(slug, by=request.user)
    version = find_version(workflow)
    schema = {"type": "object"} | input_validator(program_of(version.digest).document).schema
    cases, given, problems = _scripted_cases(slug), ABSENT, dict[str, str]()
    if request.method == "POST":
        case = cases.get(request.POST.get("case", ""))
        try:
            given = case["input"] if case else posted_value(request, "input")
            run = start_run(
                Start(
                    slug,
                    {} if given is ABSENT else given,
                    by=request.user,
                    trigger="form",
                    fixtures=case and case["fixtures"],
                    # A double click, or a reload of the reply, starts nothing more.
                    idempotency_key=request.POST.get("once", ""),
                )
            )
            return redirect("run", run.pk)
        except (Conflict, Invalid) as refusal:
            problems = problems_of(refusal)
    status = 422 if problems else 200
    field = Fields(schema, problems).of(schema, given, "input", "Input", "/input")
    context = {"workflow": workflow, "version": version, "field": field, "problems": problems}
    return render(
        request,
        "workflows/start.html",
        context | {"cases": cases.values(), "once": new_id()},
        status=status,
    )


def _scripted_cases(slug: str) -> dict[str, JsonObject]:
    return {
        case["name"]: case for example in EXAMPLES if example.slug == slug for case in example.cases
    }
