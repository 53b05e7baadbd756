"""A workflow's test cases, tried on its draft whenever they are looked at."""

from collections.abc import Iterator
from itertools import groupby

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from agentrun_web.accounts.access import Right, require
from agentrun_web.evaluation import saved_cases
from agentrun_web.evaluation.cases import Case, parse_case
from agentrun_web.evaluation.expecting import status_in_words
from agentrun_web.evaluation.models import LONGEST_CASE_NAME
from agentrun_web.evaluation.testing import CaseReport
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.questions import REFUSAL, confidence_of, value_of
from agentrun_web.pages.evaluation.drafts import draft_of
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.refusals import Conflict, Invalid, NotFound
from agentrun_web.runs.reading import find_run

_ANSWERED_BY = {
    "effect": "The tool",
    "gen": "The model",
    "judge": "The judge",
    "review": "The reviewer",
    "signal": "The signal",
}


@require_safe
def case_list(request: SignedInRequest, slug: str) -> HttpResponse:
    draft = draft_of(slug, request.user)
    saved = list(draft.workflow.cases.all())
    context = draft.context()
    results = {}
    if not draft.problems:
        report = saved_cases.try_saved_cases(draft.workflow, draft.document)
        results = {result.case.name: result for result in report.results}
        context |= {"report": report, "forks": _forks(report)}
        context["covered"] = len(report.branches) - len(report.uncovered)
    context["rows"] = [
        (one, result := results.get(one.name), result and status_in_words(result.case.expect))
        for one in saved
    ]
    return render(request, "evaluation/cases.html", context)


def _forks(report: CaseReport) -> list[JsonObject]:
    uncovered = set(report.uncovered)
    return [
        {"label": label, "ways": [(one.way, one not in uncovered) for one in branches]}
        for (_, label), branches in groupby(report.branches, lambda one: (one.path, one.label))
    ]


def one_case(request: SignedInRequest, slug: str, case_id: int) -> HttpResponse:
    draft = draft_of(slug, request.user)
    saved = saved_cases.find_case(draft.workflow, case_id)
    if request.method == "POST":
        if "delete" in request.POST:
            saved_cases.delete_case(draft.workflow, case_id, by=request.user)
            messages.success(request, f"Deleted “{saved.name}”.")
        elif draft.problems:
            raise Conflict("The draft has problems now. Mend them in the editor first.")
        else:
            saved_cases.accept_new_ending(draft.workflow, case_id, draft.document, by=request.user)
            messages.success(request, f"“{saved.name}” now expects what the draft does.")
        return redirect("cases", slug)
    case = parse_case(saved_cases.written(saved))
    context = draft.context() | {
        "saved": saved,
        "case": case,
        "should": status_in_words(case.expect),
        "answers": list(_answers(case)),
        "result": None if draft.problems else saved_cases.try_case(case, draft.document),
    }
    return render(request, "evaluation/case.html", context)


def _answers(case: Case) -> Iterator[tuple[str, str, Json]]:
    for table, who in _ANSWERED_BY.items():
        for step, entries in case.fixtures.get(table, {}).items():
            for entry in entries if isinstance(entries, list) else [entries]:
                yield step, who, _in_short(entry)


def _in_short(entry: JsonObject) -> Json:
    if "throw" in entry:
        return {"fails": entry["throw"]}
    if "decision" in entry:
        return {name: said for name, said in entry.items() if name != "by"}
    if "items" in entry:
        return [_in_short(one) for one in entry["items"]]
    if "answers" in entry:
        return {
            name: "refused"
            if answer == REFUSAL
            else {"answer": value_of(answer), "confidence": round(confidence_of(answer), 4)}
            for name, answer in entry["answers"].items()
        }
    return next((entry[one] for one in ("result", "submission", "value") if one in entry), entry)


@require_safe
def download(request: SignedInRequest, slug: str, what: str) -> HttpResponse:
    """The two files that `agentrun test` takes."""
    draft = draft_of(slug, request.user)
    content: Json = draft.document
    if what == "cases":
        content = [saved_cases.written(one) for one in draft.workflow.cases.all()]
    elif what != "workflow":
        raise NotFound("There is no such file.")
    name = f"{slug}.cases.json" if what == "cases" else f"{slug}.json"
    return HttpResponse(
        codec.encode(content, indent=2) + b"\n",
        content_type="application/json",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


def save_run(request: SignedInRequest, run_id: str) -> HttpResponse:
    require(request.user, Right.AUTHOR)
    run = find_run(run_id, by=request.user)
    name = request.POST.get("name", (run.reference or run.title)[:LONGEST_CASE_NAME])
    problem = ""
    if request.method == "POST":
        try:
            saved = saved_cases.save_run_as_case(run.pk, name, by=request.user)
            messages.success(request, f"Saved “{saved.name}” as a test case.")
            return redirect("cases", run.workflow.slug)
        except Invalid as refusal:
            problem = refusal.issues[0]["message"]
        except Conflict as refusal:
            problem = refusal.message
    context = {"run": run, "name": name, "longest": LONGEST_CASE_NAME, "problem": problem}
    return render(request, "evaluation/save_case.html", context, status=422 if problem else 200)
