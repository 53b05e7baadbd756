"""The steps that give a model a task, and the judge's double-check of its work."""

import re

from agentrun_web.interpreter.judging import ask_judge
from agentrun_web.interpreter.requests import NodeRequest, Place, Verdict
from agentrun_web.interpreter.scope import Scope, default_view, fitting
from agentrun_web.language import nodes as n
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.model_steps import Override, Verify
from agentrun_web.language.outline import sections_named_by
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.questions import sidecar
from agentrun_web.language.schemas import Validator, followed
from agentrun_web.language.values import same

Structured = n.Agent | n.Decide | n.Extract

_MARKDOWN = {"type": "string", "title": "Report, in Markdown", "minLength": 40, "pattern": r"\S"}
_REPORT = Validator(
    {
        "type": "object",
        "properties": {"report_markdown": _MARKDOWN},
        "required": ["report_markdown"],
        "additionalProperties": False,
    }
)
_SETTINGS = ("tools", "effort", "thinking", "tier", "budget_usd", "max_turns", "context")
_SAYS_NOTHING = re.compile(
    r"|none|null|nil|n/a|na|unknown|-|not (published|stated|available|found|applicable)", re.I
)


def sop_section(sop: str, name: str) -> str:
    heading = re.escape(name.strip())
    if found := re.search(rf"^## +{heading}[ \t\r]*$.*?(?=^## |\Z)", sop, re.M | re.S):
        return found[0].strip()
    raise Failure("sop_section_missing", f'The procedures have no section "## {name}".')


def _request(
    scope: Scope,
    place: Place,
    node: Structured | n.Report | n.ProseArtifact,
    state: JsonObject,
    out: Validator,
) -> NodeRequest:
    sections = [sop_section(scope.host.sop, name) for name in sections_named_by(node)]
    return NodeRequest(
        place=place,
        kind="report" if node.node == "artifact" else node.node,
        system=[*sections, node.instructions],
        input=default_view(state) if node.state is None else scope.fill(node.state, state),
        input_is_default_view=node.state is None,
        schema=out.schema,
        **{name: getattr(node, name, None) for name in _SETTINGS},
    )


async def run_report(
    scope: Scope, place: Place, node: n.Report | n.ProseArtifact, state: JsonObject
) -> JsonObject:
    written = await scope.host.run_node(_request(scope, place, node, state, _REPORT))
    return {
        node.as_ or "report_markdown": fitting(_REPORT, written, "The report")["report_markdown"]
    }


async def run_structured(
    scope: Scope, place: Place, node: Structured, state: JsonObject
) -> JsonObject:
    validator, key = scope.program.validator(node.out), node.as_ or node.label
    request = _request(scope, place, node, state, validator)
    check = node.verify and _DoubleCheck(scope, place, node.verify, key, state)
    request.review = check.review if check else None
    submission = fitting(validator, await scope.host.run_node(request), "The model's answer")
    patch = {f"{key}$verify": await check.conclude(submission)} if check else {}
    declared = followed(validator.schema, validator.schema).get("properties")
    if declared is not None and isinstance(submission, dict):
        submission = {name: value for name, value in submission.items() if name in declared}
    return {key: submission} | patch


class _DoubleCheck:
    def __init__(
        self, scope: Scope, place: Place, verify: Verify, key: str, state: JsonObject
    ) -> None:
        self._scope, self._verify, self._key, self._state = scope, verify, key, state
        self._place = Place(f"{place.label} (verify)", place.execution_path, place.item)
        self._questions = scope.program.questions(verify.out)
        self._drives: list[JsonObject] = []
        self._accepted: Json = ABSENT
        self._failure: Failure | None = None

    async def review(self, candidate: Json) -> Verdict:
        if len(self._drives) == self._verify.max_drives:
            raise self._fail("It would need another check, and has had all that it may.")
        seen = self._state | {"submission": candidate, self._key: candidate}
        shown = self._scope.fill(self._verify.state or {}, seen) | {"submission": candidate}
        answers = await ask_judge(
            self._scope, self._place, self._state, "judge", shown, self._questions
        )
        chances = {name: one["noul"] for name, one in answers.items() if one["type"] == "noul"}
        fields = candidate if isinstance(candidate, dict) else {}
        below = (self._verify.override or Override()).below
        doubted = [
            name for name in chances if _is_filled(fields.get(name)) and chances[name] < below
        ]
        unmet = [name for name in chances if name not in fields and chances[name] < 0.5]
        verdict = {"doubted": doubted, "unmet": unmet, "accepted": not doubted and not unmet}
        drive = {"drive": len(self._drives) + 1, **verdict}
        self._drives.append(drive | {"sidecar": sidecar(answers)})
        self._scope.host.emit("verify.answered", self._place, drive)
        if verdict["accepted"]:
            self._accepted = candidate
            return Verdict(True)
        failed = "; ".join(
            f"{name}: {self._questions[name]['instructions']}" for name in doubted + unmet
        )
        message = f"These checks did not pass. {failed}"
        if len(self._drives) == self._verify.max_drives:
            raise self._fail(message)
        return Verdict(False, message)

    async def conclude(self, submission: Json) -> JsonObject:
        if self._failure:  # the adapter went on in spite of it
            raise self._failure
        if (
            not same(submission, self._accepted)
            and not (last := await self.review(submission)).accepted
        ):
            raise self._fail(last.message or "")
        return {"drives": self._drives, "answers": self._drives[-1]["sidecar"]["answers"]}

    def _fail(self, why: str) -> Failure:
        message = f"The work failed its double-check. {why}"
        self._failure = Failure("WORKFLOW_VERIFICATION_FAILED", message, item_failure=True)
        return self._failure


def _is_filled(value: Json) -> bool:
    if isinstance(value, str):
        return not _SAYS_NOTHING.fullmatch(value.strip())
    return value is not None and value is not False and value != []
