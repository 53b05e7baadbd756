"""The host of a run in the caller's own process, with no database. An escalation ends the run."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from agentrun_web.adapters import sandbox
from agentrun_web.adapters.fixtures import Fixtures
from agentrun_web.adapters.shell import run_shell
from agentrun_web.interpreter import walk
from agentrun_web.interpreter.deadlines import abandonable, within_deadline
from agentrun_web.interpreter.host import Escalated, Rejected
from agentrun_web.interpreter.program import Program
from agentrun_web.interpreter.requests import (
    CodeRequest,
    Decision,
    EffectRequest,
    Escalation,
    JudgeRequest,
    NodeRequest,
    Place,
    Signal,
    WaitRequest,
)
from agentrun_web.interpreter.scope import Steering
from agentrun_web.language import codec, nodes
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.document import walk_nodes
from agentrun_web.language.failures import Failure, as_failure
from agentrun_web.language.model_steps import Prompted
from agentrun_web.language.outline import asks_judge
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.questions import Answers

R = TypeVar("R")
Adapter = Callable[[R], Awaitable[Json]]


@dataclass(kw_only=True)
class Result:
    status: Literal["complete", "escalated", "failed"]
    state: JsonObject | None = None
    output: Json = None
    outcome: str | None = None
    """The name that a `stop` step gave."""
    escalation: JsonObject | None = None
    error: Failure | None = None
    events: list[JsonObject] = field(default_factory=list)


@dataclass(kw_only=True)
class LocalHost:
    effect: Adapter[EffectRequest] | None = None
    node: Adapter[NodeRequest] | None = None
    judge: Adapter[JudgeRequest] | None = None
    fixtures: Fixtures | None = None
    """They answer what no adapter does, and time passes at once."""
    sop: str = ""
    on_event: Callable[[JsonObject], object] | None = None
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    max_questions_per_request: int = 256
    max_bytes_per_request: int = 96_000
    detours: Mapping[str, Callable[[JsonObject], JsonObject]] = field(default_factory=dict)
    events: list[JsonObject] = field(default_factory=list)
    _skipped_s: float = 0.0

    def __post_init__(self) -> None:
        if self.fixtures:
            self.node = self.node or self.fixtures.run_node
            self.judge = self.judge or self.fixtures.run_judge

    async def run(
        self, program: Program, run_input: Json, steering: Steering | None = None
    ) -> Result:
        try:
            self._check_adapters(program)
            done = await walk.run(program, run_input, self, steering)
        except Escalated as escalated:
            why = escalated.escalation
            told = {"kind": why.kind, "stage": why.stage, "summary": why.summary}
            told |= {"label": why.place.label, "executionPath": why.place.execution_path}
            escalation = told | {"state": why.state}
            return Result(
                status="escalated", state=why.state, escalation=escalation, events=self.events
            )
        except Rejected as rejected:
            message = f"The review was rejected. {rejected.decision.reason or ''}".strip()
            error = Failure("rejected", message, label=rejected.place.label)
            return Result(status="failed", error=error, events=self.events)
        except Failure as failure:
            return Result(status="failed", error=failure, events=self.events)
        output = None if done.output is ABSENT else done.output
        return Result(
            status="complete",
            state=done.state,
            output=output,
            outcome=done.outcome,
            events=self.events,
        )

    def _check_adapters(self, program: Program) -> None:
        """Before anything runs, so that no run stops half way for want of one."""
        for _, step in walk_nodes(program.document):
            lacking = {
                "a tool adapter": isinstance(step, nodes.ToolCall)
                and not (self.effect or self.fixtures),
                "a model": isinstance(step, Prompted) and not self.node,
                "a judge": asks_judge(step) and not self.judge,
            }
            for what in filter(lacking.get, lacking):
                label = getattr(step, "label", "")
                raise Failure(
                    "adapter_missing", f'"{label}" needs {what}, and there is none.', label=label
                )

    def emit(self, event_type: str, place: Place, detail: JsonObject) -> None:
        event = {"type": event_type, "label": place.label, "executionPath": place.execution_path}
        self.events.append(event | {"detail": detail})
        if self.on_event:
            self.on_event(self.events[-1])

    async def admit(self, place: Place) -> None:
        if len(self.events) % 64 == 63:
            await asyncio.sleep(0)  # so that a long pure stretch can be cancelled

    async def run_effect(self, request: EffectRequest) -> Json:
        adapter, script = self.effect, self.fixtures
        is_tool = isinstance(request.node, nodes.ToolCall)
        if script and (script.has("effect", request.place) or (is_tool and not adapter)):
            adapter = script.run_effect
        elif isinstance(request.node, nodes.ExecutorCall):
            adapter = sandbox.run_executor
        self.emit("effect.started", request.place, {"attempt": request.attempt})
        return await _answer(
            within_deadline(request.deadline_s, abandonable((adapter or run_shell)(request)))
        )

    async def run_node(self, request: NodeRequest) -> Json:
        assert self.node
        self.emit("agent.started", request.place, {"kind": request.kind})
        return await _answer(self.node(request))

    async def run_judge(self, request: JudgeRequest) -> Answers:
        assert self.judge
        reply = await _answer(self.judge(request))
        if not isinstance(reply, dict) or "answers" not in reply:
            raise Failure("judge_invalid", 'The judge\'s reply has no "answers".')
        self.emit("judge.answered", request.place, reply)
        answers: Answers = reply["answers"]
        return answers

    async def run_code(self, request: CodeRequest) -> Json:
        return await sandbox.run_code(request)

    async def escalate(self, escalation: Escalation) -> Decision:
        if self.fixtures and self.fixtures.has("review", escalation.place):
            return self.fixtures.decision(escalation)
        raise Escalated(escalation)

    async def replace_refusal(
        self, request: JudgeRequest, answers: Answers, escalation: Escalation
    ) -> Answers:
        raise Escalated(escalation)

    async def now(self, place: Place) -> float:
        return time.time() + self._skipped_s

    async def sleep(self, place: Place, seconds: float) -> None:
        self._skipped_s += seconds if self.fixtures else 0
        await asyncio.sleep(0 if self.fixtures else seconds)

    async def wait_for_signal(self, request: WaitRequest) -> Signal | None:
        """No signal can arrive here but a scripted one, so there is no point in waiting."""
        if self.fixtures and self.fixtures.has("signal", request.place):
            return self.fixtures.signal(request.place)
        return None

    def siblings_stopped(self, place: Place, index: int) -> None:
        pass

    def stopped_by(self, place: Place) -> int | None:
        return None


async def _answer(work: Awaitable[Json]) -> Json:
    try:
        return codec.check(await work)
    except (Escalated, Rejected, Failure):
        raise
    except JsonError as error:
        raise Failure(
            "output_invalid", f"The answer is not JSON. {error}", item_failure=True
        ) from None
    except Exception as error:
        raise as_failure(error) from error
