"""Whether an approval's edits and answer are ones that its case allows."""

from collections.abc import Iterator

from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.conditions import holds
from agentrun_web.language.failures import Failure
from agentrun_web.language.paths import ABSENT, replace, resolve
from agentrun_web.language.predicates import parse_predicate
from agentrun_web.language.schemas import misfits
from agentrun_web.refusals import Invalid, issue
from agentrun_web.reviews.models import ReviewType


def check_approval(case: JsonObject, edits: JsonObject, answer: Json) -> None:
    if issues := [*_edit_issues(case, edits), *_answer_issues(case, answer)]:
        raise Invalid(issues)


def _edit_issues(case: JsonObject, edits: JsonObject) -> Iterator[JsonObject]:
    editable: JsonObject = case.get("editable", {})
    state = case.get("values", {})
    touched = set()
    for path, value in edits.items():
        place = "/edits" + pointer_step(path)
        if not any(_within(path, allowed) for allowed in editable):
            yield issue(place, f'"{path}" may not be changed in this review.', "EDIT_NOT_ALLOWED")
            return
        try:
            state = replace(state, path, value)
        except (Failure, LookupError, ValueError):
            yield issue(place, f'There is no "{path}" to change.', "EDIT_NOT_ALLOWED")
            return
        touched |= {one for one in editable if _within(path, one) or _within(one, path)}
    unfit = [
        issue("/edits" + pointer_step(path) + misfit.pointer, misfit.message, "EDIT_INVALID")
        for path in sorted(touched)
        if (value := resolve(state, path)) is not ABSENT
        for misfit in misfits(editable[path], value)
    ]
    yield from unfit
    if not unfit and case.get("check"):
        yield from _check_issues(case["check"], state)


def _check_issues(check: JsonObject, state: JsonObject) -> Iterator[JsonObject]:
    try:
        if not holds(parse_predicate(check), state):
            yield issue("/edits", "These values do not pass this review's check.", "CHECK_FAILED")
    except Failure as failure:
        yield issue("/edits", failure.message, "CHECK_FAILED")


def _answer_issues(case: JsonObject, answer: Json) -> Iterator[JsonObject]:
    if case["type"] == ReviewType.UNKNOWN_OUTCOME:
        yield from _outcome_issues(case["result"], answer)
    elif case.get("form") is None:
        if answer is not None:
            yield issue("/answer", "This review takes no answer.", "ANSWER_NOT_ALLOWED")
    elif answer is None:
        yield issue("/answer", "Approving this review needs an answer.", "ANSWER_MISSING")
    else:
        yield from _misfit_issues("/answer", case["form"], answer)


def _outcome_issues(result_schema: JsonObject, answer: Json) -> Iterator[JsonObject]:
    if not isinstance(answer, dict) or not isinstance(answer.get("happened"), bool):
        message = "Say whether the call went through: `happened` must be true or false."
        yield issue("/answer/happened", message, "ANSWER_MISSING")
    elif answer["happened"] and "result" not in answer:
        yield issue("/answer/result", "Give the result that the call had.", "ANSWER_MISSING")
    elif answer["happened"]:
        yield from _misfit_issues("/answer/result", result_schema, answer["result"])


def _misfit_issues(place: str, schema: JsonObject, value: Json) -> Iterator[JsonObject]:
    for misfit in misfits(schema, value):
        yield issue(place + misfit.pointer, misfit.message, "ANSWER_INVALID")


def _within(path: str, outer: str) -> bool:
    return path == outer or path.startswith(outer + ".")
