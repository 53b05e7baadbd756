"""Test cases: an input, scripted answers, and how the run should end. It needs no Django."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from agentrun_web.adapters.fixtures import Fixtures, FixturesError
from agentrun_web.adapters.local import LocalHost, Result
from agentrun_web.evaluation.coverage import Branch, branches_of, branches_taken
from agentrun_web.interpreter.host import Escalated, Rejected
from agentrun_web.interpreter.program import Program
from agentrun_web.interpreter.requests import (
    Decision,
    EffectRequest,
    Escalation,
    JudgeRequest,
    NodeRequest,
    Place,
)
from agentrun_web.language import nodes
from agentrun_web.language.codec import Json, JsonError, JsonObject, pointer_step
from agentrun_web.language.explaining import path_in_words, value_in_words
from agentrun_web.language.failures import Failure
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.questions import Answers
from agentrun_web.language.values import identity, same

LONGEST_CASE_S = 20
_MOST_TOLD = 3


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Call(_Strict):
    tool: str
    args: Any


class Expectation(_Strict):
    """Only `status` is needed. What is left out is not compared."""

    status: Literal["complete", "escalated", "rejected", "failed"]
    outcome: str | None = None
    output: Any = None
    error: str | None = None
    """The code of the failure."""
    reviews: list[str] | None = None
    """The label of each review that is opened, in any order."""
    calls: list[Call] = []
    """Calls that must be made, with these arguments."""


class Case(_Strict):
    name: Annotated[str, Field(min_length=1)]
    input: Any
    fixtures: JsonObject = {}
    expect: Expectation
    now: AwareDatetime | None = None
    run_id: Annotated[str, Field(alias="runId")] = "test"
    procedures: str | None = None


class CasesError(JsonError):
    pass


def parse_cases(written: Json) -> list[Case]:
    if not isinstance(written, list):
        raise CasesError("Cases are a JSON list of {name, input, fixtures, expect}.")
    return [parse_case(one, pointer_step(index)) for index, one in enumerate(written)]


def parse_case(written: Json, pointer: str = "") -> Case:
    if not isinstance(written, dict):
        raise CasesError("A case is an object of name, input, fixtures and expect.", pointer)
    try:
        case = Case.model_validate(written)
        Fixtures(case.fixtures)
    except ValidationError as error:
        first = error.errors()[0]
        place = pointer + "".join(map(pointer_step, first["loc"]))
        cause = "There is no such field" if first["type"] == "extra_forbidden" else first["msg"]
        raise CasesError(f"{cause}.", place) from None
    except FixturesError as error:
        raise CasesError(error.cause, f"{pointer}/fixtures{error.pointer}") from None
    return case


@dataclass
class CaseResult:
    case: Case
    found: Expectation
    """What the case would have to expect, in order to pass."""
    differences: list[str]
    taken: set[tuple[str, str]]
    is_stuck: bool = False
    """It stopped for want of a scripted answer, so `found` says nothing of the workflow."""

    @property
    def passed(self) -> bool:
        return not self.differences


@dataclass
class CaseReport:
    results: list[CaseResult]
    branches: list[Branch]

    @property
    def failed(self) -> int:
        return sum(not result.passed for result in self.results)

    @property
    def passed(self) -> int:
        return len(self.results) - self.failed

    @property
    def uncovered(self) -> list[Branch]:
        taken = set().union(*(result.taken for result in self.results))
        return [branch for branch in self.branches if (branch.path, branch.name) not in taken]

    def to_json(self) -> JsonObject:
        return {
            "ok": not self.failed,
            "passed": self.passed,
            "failed": self.failed,
            "cases": [
                {"name": one.case.name, "passed": one.passed, "differences": one.differences}
                for one in self.results
            ],
            "branches": len(self.branches),
            "uncovered": [
                {"path": one.path, "label": one.label, "way": one.way} for one in self.uncovered
            ],
        }


def try_cases(program: Program, cases: list[Case], procedures: str = "") -> CaseReport:
    """Tools and models answer from each case's fixtures. Nothing is called."""

    async def in_turn() -> list[CaseResult]:
        return [await _try_case(program, case, procedures) for case in cases]

    return CaseReport(asyncio.run(in_turn()), branches_of(program.document))


async def _try_case(program: Program, case: Case, procedures: str) -> CaseResult:
    host = _CaseHost(
        fixtures=Fixtures(case.fixtures),
        sop=procedures or case.procedures or "",
        run_id=case.run_id,
        began_at=case.now.timestamp() if case.now else time.time(),
    )
    result = await host.run(program, case.input)
    code = result.error.code if result.error else None
    found = Expectation(
        status="rejected" if code == "rejected" else result.status,
        reviews=host.reviews,
        calls=host.calls,
    )
    if found.status == "complete":
        found.outcome, found.output = result.outcome, result.output
    elif found.status == "failed":
        found.error = code
    is_stuck = code in ("fixture_missing", "fixture_invalid", "limit_exceeded")
    differences = [_why_stuck(result)] if is_stuck else _differences(case.expect, found, result)
    return CaseResult(case, found, differences, branches_taken(host.events), is_stuck)


@dataclass(kw_only=True)
class _CaseHost(LocalHost):
    began_at: float
    reviews: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    _deadline: float = field(default_factory=lambda: time.monotonic() + LONGEST_CASE_S)

    async def admit(self, place: Place) -> None:
        if time.monotonic() > self._deadline:
            raise Failure("limit_exceeded", f"It takes more than {LONGEST_CASE_S} seconds.")

    async def now(self, place: Place) -> float:
        await self.admit(place)  # a poll is one step, however often it repeats
        return self.began_at + self._skipped_s

    async def run_effect(self, request: EffectRequest) -> Json:
        if isinstance(request.node, nodes.ToolCall):
            self._reject_if_scripted("effect", request.place)
            if request.attempt == 1:
                self.calls.append(Call(tool=request.node.tool, args=request.input))
        return await super().run_effect(request)

    async def run_node(self, request: NodeRequest) -> Json:
        self._reject_if_scripted("gen", request.place)
        return await super().run_node(request)

    async def run_judge(self, request: JudgeRequest) -> Answers:
        if request.kind != "ask":
            self._reject_if_scripted("judge", request.place)
        return await super().run_judge(request)

    def _reject_if_scripted(self, table: str, place: Place) -> None:
        """On the server, a person who stands in for a model or approves a call may refuse."""
        script = self.fixtures
        if script and not script.has(table, place) and script.has("review", place):
            asked = Escalation(place=place, kind="", stage="", summary="", state={})
            if (decision := script.decision(asked)).decision == "reject":
                raise Rejected(place, decision)

    async def escalate(self, escalation: Escalation) -> Decision:
        self.reviews.append(escalation.place.label)
        return await super().escalate(escalation)

    async def replace_refusal(
        self, request: JudgeRequest, answers: Answers, escalation: Escalation
    ) -> Answers:
        self._reject_if_scripted("", request.place)
        raise Escalated(escalation)


def _why_stuck(result: Result) -> str:
    assert result.error
    if result.error.code == "fixture_missing":
        return f"It reaches “{result.error.label}”, for which this case has no answer."
    return result.error.message


def _differences(expect: Expectation, found: Expectation, result: Result) -> list[str]:
    if expect.status != found.status:
        cause = f" {result.error.message}" if found.error and result.error else ""
        where = (result.escalation or {}).get("label") or (result.error and result.error.label)
        ends = status_in_words(found) + (f" at “{where}”" if where else "")
        return [f"It should {status_in_words(expect)}, but would {ends}.{cause}"]
    given, differences = expect.model_fields_set, list[str]()
    if "outcome" in given and expect.outcome != found.outcome:
        differences += [f"It should {status_in_words(expect)}, but would {status_in_words(found)}."]
    if expect.error not in (None, found.error):
        differences += [f"It should fail with {expect.error}, but fails with {found.error}."]
    if expect.reviews is not None:
        wanted, opened = Counter(expect.reviews), Counter(found.reviews)
        differences += [f"It no longer asks a person at “{one}”." for one in wanted - opened]
        differences += [f"It now asks a person at “{one}”." for one in opened - wanted]
    differences += list(_other_calls(expect.calls, found.calls))[:_MOST_TOLD]
    if "output" in given:
        differences += list(_other_values("The result", expect.output, found.output))[:_MOST_TOLD]
    return differences


def status_in_words(ending: Expectation) -> str:
    """What follows "It should"."""
    if ending.status == "complete":
        return f"end as “{ending.outcome}”" if ending.outcome else "complete"
    words = {"escalated": "wait for a person", "rejected": "be rejected", "failed": "fail"}
    return words[ending.status]


def _other_calls(wanted: list[Call], made: list[Call]) -> Iterator[str]:
    unmatched = Counter(identity([one.tool, one.args]) for one in made)
    missing = []
    for call in wanted:
        key = identity([call.tool, call.args])
        unmatched[key] -= 1
        if unmatched[key] < 0:
            missing.append(call)
    spare = [one for one in made if unmatched[identity([one.tool, one.args])] > 0]
    for call in missing:
        if instead := next((one for one in spare if one.tool == call.tool), None):
            yield from _other_values(f"The call to {call.tool}", call.args, instead.args)
        else:
            yield f"It no longer calls {call.tool}."
    if again := next((one for one in spare if not missing and one.tool in _tools(wanted)), None):
        yield f"It now makes another call to {again.tool}."


def _tools(calls: list[Call]) -> set[str]:
    return {call.tool for call in calls}


def _other_values(whose: str, wanted: Json, found: Json, path: str = "") -> Iterator[str]:
    if isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        wanted, found = dict(enumerate(wanted)), dict(enumerate(found))
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key in wanted | found:
            pair = wanted.get(key, ABSENT), found.get(key, ABSENT)
            yield from _other_values(whose, *pair, f"{path}.{key}".lstrip("."))
    elif not same(wanted, found):
        what = f"{whose}: {path_in_words(path)}" if path else whose
        yield f"{what} should be {value_in_words(wanted)}, but is {value_in_words(found)}."
