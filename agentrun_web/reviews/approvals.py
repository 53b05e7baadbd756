"""Whether an approval's edits and answer are ones that its case allows."""

import time

from agentrun_web.language.approvals import answer_issues, edit_issues, misfit_issues
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.issues import Issue
from agentrun_web.refusals import Invalid, issue
from agentrun_web.reviews.models import ReviewType


def approval_issues(case: JsonObject, edits: JsonObject, answer: Json) -> list[Issue]:
    editable, values = case.get("editable", {}), case.get("values", {})
    issues = edit_issues(editable, values, case.get("check"), edits, time.time())
    if case["type"] == ReviewType.UNKNOWN_OUTCOME:
        return issues + _outcome_issues(case["result"], answer)
    return issues + answer_issues(case.get("form"), answer)


def check_approval(case: JsonObject, edits: JsonObject, answer: Json) -> None:
    if issues := approval_issues(case, edits, answer):
        raise Invalid(issue(one.path, one.message, one.code) for one in issues)


def _outcome_issues(result_schema: JsonObject, answer: Json) -> list[Issue]:
    if not isinstance(answer, dict) or not isinstance(answer.get("happened"), bool):
        message = "Say whether the call went through: `happened` must be true or false."
        return [Issue("/answer/happened", "ANSWER_MISSING", message)]
    if not answer["happened"]:
        return []
    if "result" not in answer:
        return [Issue("/answer/result", "ANSWER_MISSING", "Give the result that the call had.")]
    return misfit_issues("/answer/result", "ANSWER_INVALID", result_schema, answer["result"])
