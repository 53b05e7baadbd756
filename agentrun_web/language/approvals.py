"""Whether a reviewer's edits and answer are ones that the review allows."""

from collections.abc import Iterator

from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.explaining import explain
from agentrun_web.language.failures import Failure
from agentrun_web.language.formulas import Circumstances, holds
from agentrun_web.language.issues import Issue
from agentrun_web.language.paths import ABSENT, replace, resolve, within
from agentrun_web.language.predicates import parse_predicate
from agentrun_web.language.schemas import misfits


def with_edits(values: JsonObject, edits: JsonObject) -> JsonObject:
    for path, value in edits.items():
        values = replace(values, path, value)
    return values


def edit_issues(
    editable: JsonObject,
    values: JsonObject,
    check: JsonObject | None,
    edits: JsonObject,
    now: float,
) -> list[Issue]:
    """`editable` has a schema for each path. `check` must hold with or without edits."""
    for path, value in edits.items():
        place = "/edits" + pointer_step(path)
        if not any(within(path, allowed) for allowed in editable):
            return [
                Issue(place, "EDIT_NOT_ALLOWED", f'"{path}" may not be changed in this review.')
            ]
        try:
            values = replace(values, path, value)
        except LookupError:
            return [Issue(place, "EDIT_NOT_ALLOWED", f'There is no "{path}" to change.')]
    unfit = [
        issue
        for path, schema in editable.items()
        if any(within(one, path) or within(path, one) for one in edits)
        if (value := resolve(values, path)) is not ABSENT
        for issue in misfit_issues("/edits" + pointer_step(path), "EDIT_INVALID", schema, value)
    ]
    return unfit or (list(_check_issues(check, values, now)) if check else [])


def _check_issues(check: JsonObject, values: JsonObject, now: float) -> Iterator[Issue]:
    predicate = parse_predicate(check)
    try:
        if not holds(predicate, values, now):
            found = explain(predicate, values, Circumstances(now=now))["text"]
            message = f"This cannot be approved as it stands: {found}."
            yield Issue("/edits", "CHECK_FAILED", message)
    except Failure as failure:
        yield Issue("/edits", "CHECK_FAILED", failure.message)


def answer_issues(form: JsonObject | None, answer: Json) -> list[Issue]:
    if form is None:
        unasked = Issue("/answer", "ANSWER_NOT_ALLOWED", "This review takes no answer.")
        return [] if answer is None else [unasked]
    if answer is None:
        return [Issue("/answer", "ANSWER_MISSING", "Approving this review needs an answer.")]
    return misfit_issues("/answer", "ANSWER_INVALID", form, answer)


def misfit_issues(place: str, code: str, schema: JsonObject, value: Json) -> list[Issue]:
    return [Issue(place + one.pointer, code, one.message) for one in misfits(schema, value)]
