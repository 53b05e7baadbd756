"""The fields in which a reviewer edits a case's values and gives its answer."""

import time

from agentrun_web.language.approvals import with_edits
from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.explaining import condition_in_words, explain
from agentrun_web.language.formulas import Circumstances
from agentrun_web.language.naming import label_of
from agentrun_web.language.paths import ABSENT, resolve
from agentrun_web.language.predicates import All, parse_predicate
from agentrun_web.language.values import same
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.values.fields import Field, Fields
from agentrun_web.pages.values.reading import posted_value
from agentrun_web.reviews.models import ReviewType


class CaseForm:
    def __init__(self, case: JsonObject, edits: JsonObject, answer: Json) -> None:
        """`edits` and `answer` are those approved so far."""
        self._case, self._approved_edits = case, edits
        self._editable: JsonObject = case.get("editable", {})
        values = with_edits(case.get("values", {}), edits)
        self._current = {path: resolve(values, path) for path in self._editable}
        self._typed = dict(self._current)
        self._is_outcome = case.get("type") == ReviewType.UNKNOWN_OUTCOME
        self._schema = case.get("result" if self._is_outcome else "form")
        self._answer = ABSENT if answer is None else answer

    def read(self, request: SignedInRequest) -> tuple[JsonObject, Json]:
        """The edits and the answer that were posted."""
        self._typed = {
            path: posted_value(request, f"edit{at}") for at, path in enumerate(self._editable)
        }
        edits = {
            # Emptying a field is a change too, which its schema may refuse.
            path: None if value is ABSENT else value
            for path, value in self._typed.items()
            if not same(value, self._current[path])
        }
        self._answer = posted_value(request, "answer")
        answer = None if self._answer is ABSENT else self._answer
        if not self._is_outcome:
            return edits, answer
        return edits, {"happened": False} if "resend" in request.POST else {
            "happened": True,
            "result": answer,
        }

    def fields(self, problems: dict[str, str]) -> JsonObject:
        edit_fields = [
            Fields(schema, problems).of(
                schema,
                self._typed[path],
                f"edit{at}",
                path,
                "/edits" + pointer_step(path),
                self._current[path] is not ABSENT,
            )
            for at, (path, schema) in enumerate(self._editable.items())
        ]
        answer, choice = self._answer_field(problems), None
        if answer and not self._is_outcome:
            # A lone choice is the decision itself, so it is made of buttons.
            lone = (
                answer.members[0]
                if answer.kind == "object" and len(answer.members) == 1
                else answer
            )
            choice = lone if lone.control == "radio" else None
        if choice:
            choice.control = "buttons"
        return {"edit_fields": edit_fields, "answer_field": answer, "choice": choice}

    def checks(self) -> list[JsonObject]:
        """Each condition that an approval must meet, and how the values as they stand meet it."""
        if not self._case.get("check"):
            return []
        check = parse_predicate(self._case["check"])
        values = with_edits(self._case["values"], self._approved_edits)
        return [
            {"rule": condition_in_words(part)}
            | explain(part, values, Circumstances(now=time.time()))
            for part in (check.of if isinstance(check, All) else [check])
        ]

    def _answer_field(self, problems: dict[str, str]) -> Field | None:
        if self._schema is None:
            return None
        key, pointer = (
            ("What the call returned", "/answer/result")
            if self._is_outcome
            else ("Your answer", "/answer")
        )
        return Fields(self._schema, problems).of(self._schema, self._answer, "answer", key, pointer)

    def changes(self) -> list[tuple[str, Json, Json]]:
        """Each approved edit: its name, the value before, and the value after."""
        before = {
            path: resolve(self._case.get("values", {}), path) for path in self._approved_edits
        }
        return [
            (
                label_of(path, self._editable.get(path, {})),
                None if before[path] is ABSENT else before[path],
                value,
            )
            for path, value in self._approved_edits.items()
        ]
