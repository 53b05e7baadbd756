"""Trying test cases on a document. It needs no Django."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import TypeVar

from agentrun_web.adapters.fixtures import Fixtures
from agentrun_web.adapters.local import LocalHost, Result
from agentrun_web.evaluation.cases import Call, Case, Expectation
from agentrun_web.evaluation.coverage import Branch, branches_of, branches_taken
from agentrun_web.evaluation.expecting import unmet_expectations
from agentrun_web.interpreter.host import Escalated, Rejected
from agentrun_web.interpreter.lanes import current_slots, suspend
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
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.questions import Answers

T = TypeVar("T")

MOST_STEPS = 200_000
LONGEST_S = 120
"""For all the cases together."""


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
        deadline = time.monotonic() + LONGEST_S
        return [await _try_case(program, case, procedures, deadline) for case in cases]

    return CaseReport(asyncio.run(in_turn()), branches_of(program.document))


async def _try_case(program: Program, case: Case, procedures: str, deadline: float) -> CaseResult:
    host = _CaseHost(
        fixtures=Fixtures(case.fixtures),
        sop=procedures or case.procedures or "",
        run_id=case.run_id,
        deadline=deadline,
        began_at=case.now.timestamp() if case.now else time.time(),
    )
    current_slots.set(host)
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
    differences = (
        [_why_stuck(result)] if is_stuck else unmet_expectations(case.expect, found, result)
    )
    return CaseResult(case, found, differences, branches_taken(host.events), is_stuck)


@dataclass(kw_only=True)
class _CaseHost(LocalHost):
    """As on the server, a lane that has no answer waits while the others go on."""

    began_at: float
    deadline: float
    steps: int = 0
    reviews: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    _waiting: list[tuple[Exception, asyncio.Future[None]]] = field(default_factory=list)

    def release(self) -> None:
        """Nothing can move, so the run ends as a waiting lane does: at a review, if any is."""
        waiting = [one for one in self._waiting if not one[1].done()]
        min(waiting, key=lambda one: not isinstance(one[0], Escalated))[1].set_result(None)

    async def acquire(self) -> None:
        return

    async def _answered(self, asking: Awaitable[T]) -> T:
        try:
            return await asking
        except (Escalated, Failure) as halt:
            if isinstance(halt, Escalated) or halt.code == "fixture_missing":
                self._waiting.append((halt, asyncio.get_running_loop().create_future()))
                await suspend(self._waiting[-1][1])
            raise

    async def admit(self, place: Place) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Failure("limit_exceeded", f"It takes more than {MOST_STEPS:,} steps.")
        if time.monotonic() > self.deadline:
            raise Failure("limit_exceeded", f"The cases take more than {LONGEST_S} seconds.")

    async def now(self, place: Place) -> float:
        await self.admit(place)  # a poll is one step, however often it repeats
        return self.began_at + self._skipped_s

    async def run_effect(self, request: EffectRequest) -> Json:
        if isinstance(request.node, nodes.ToolCall):
            self._reject_if_scripted("effect", request.place)
            if request.attempt == 1:
                self.calls.append(Call(tool=request.node.tool, args=request.input))
        return await self._answered(super().run_effect(request))

    async def run_node(self, request: NodeRequest) -> Json:
        self._reject_if_scripted("gen", request.place)
        return await self._answered(super().run_node(request))

    async def run_judge(self, request: JudgeRequest) -> Answers:
        if request.kind != "ask":
            self._reject_if_scripted("judge", request.place)
        return await self._answered(super().run_judge(request))

    def _reject_if_scripted(self, table: str, place: Place) -> None:
        """On the server, a person who stands in for a model or approves a call may refuse."""
        script = self.fixtures
        if script and not script.has(table, place) and script.has("review", place):
            asked = Escalation(place=place, kind="", stage="", summary="", state={})
            if (decision := script.decision(asked)).decision == "reject":
                raise Rejected(place, decision)

    async def escalate(self, escalation: Escalation) -> Decision:
        self.reviews.append(escalation.place.label)
        return await self._answered(super().escalate(escalation))

    async def replace_refusal(
        self, request: JudgeRequest, answers: Answers, escalation: Escalation
    ) -> Answers:
        self._reject_if_scripted("", request.place)
        return await self._answered(super().replace_refusal(request, answers, escalation))


def _why_stuck(result: Result) -> str:
    assert result.error
    if result.error.code == "fixture_missing":
        return f"It reaches “{result.error.label}”, for which this case has no answer."
    return result.error.message
