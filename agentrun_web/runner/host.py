"""The host of a run on the server: each answer comes from the journal, or goes into it."""

import asyncio
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial

from django.conf import settings

from agentrun_web.adapters import sandbox
from agentrun_web.interpreter.deadlines import within_deadline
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
from agentrun_web.language import nodes
from agentrun_web.language.approvals import with_edits
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.reviews.cases import escalation_case, shown_by
from agentrun_web.runner import agents, judging
from agentrun_web.runner.answers import as_result, record_answer
from agentrun_web.runner.calls import ToolCall
from agentrun_web.runner.context import RunContext
from agentrun_web.runner.judging import Answers

MOST_EVENTS = settings.MOST_RUN_EVENTS
MOST_STORED_BYTES = settings.MOST_RUN_MEGABYTES * 2**20
_MOST_UNSAVED_EVENTS = 500
_LONGEST_TURN_S = 0.01


class DurableHost:
    max_questions_per_request = 256
    max_bytes_per_request = 96_000

    def __init__(self, context: RunContext, program: Program, sop: str, start: JsonObject) -> None:
        """`start` is the detail of `run.started`. A retry keeps its source's id and keys."""
        self.run_id: str = start.get("actsAs", context.run.id)
        self.detours: Mapping[str, Callable[[JsonObject], JsonObject]] = {
            path: partial(with_edits, edits=changes)
            for path, changes in start.get("changes", {}).items()
        }
        self.sop = sop
        self._context = context
        self._recorder = context.recorder
        self._program = program
        self._turn_began = time.monotonic()
        self._commits_seen = 0

    def emit(self, event_type: str, place: Place, detail: JsonObject) -> None:
        self._recorder.emit(event_type, place, detail)

    async def admit(self, place: Place) -> None:
        recorder = self._recorder
        if self._commits_seen != recorder.journal.commits:  # so the loop has turned meanwhile
            self._commits_seen, self._turn_began = recorder.journal.commits, time.monotonic()
        elif time.monotonic() - self._turn_began > _LONGEST_TURN_S:
            # All runs share one loop, and a pure stretch would otherwise hold it.
            await asyncio.sleep(0)
            self._turn_began = time.monotonic()
        if recorder.was_visited(place):
            return
        if recorder.journal.backlog > _MOST_UNSAVED_EVENTS:
            # Or it would outrun the writer, and other runs would wait behind ever larger commits.
            await recorder.journal.commit()
        await recorder.go_live()
        head = recorder.journal.head
        if head.seq > MOST_EVENTS:
            raise Failure("limit_exceeded", f"The run has more than {MOST_EVENTS:,} events.")
        if head.size > MOST_STORED_BYTES:
            raise Failure("limit_exceeded", f"The run holds over {MOST_STORED_BYTES // 2**20} MB.")

    async def run_effect(self, effect: EffectRequest) -> Json:
        node = effect.node
        fixtures = self._context.script.answering("effect", effect.place)
        if isinstance(node, nodes.ToolCall) and not fixtures:
            call = ToolCall(
                place=effect.place,
                tool=node.tool,
                input=effect.input,
                result_schema=effect.schema,
                attempt=effect.attempt,
                deadline_s=effect.deadline_s,
                idempotency_key=effect.idempotency_key,
            )
            return await self._context.calls.make(call)
        request = self._recorder.next_request("effect", effect.place)
        tool = node.tool if isinstance(node, nodes.ToolCall) else None
        asked = {"tool": tool, "input": effect.input, "attempt": effect.attempt}
        self._recorder.compare(request, "effect.started", asked)
        while not (answered := request.outcome("effect.answered", "effect.failed")):
            await self._recorder.go_live()
            request.append("effect.started", asked)
            if fixtures and (tool or fixtures.has("effect", effect.place)):
                work, facts = fixtures.run_effect(effect), {"scripted": "effect"}
            else:
                work, facts = within_deadline(effect.deadline_s, sandbox.run_executor(effect)), {}
            await record_answer(request, "effect.answered", "effect.failed", as_result(work), facts)
        return answered["result"]

    async def run_node(self, request: NodeRequest) -> Json:
        return await agents.run_agent(self, self._context, request)

    async def run_judge(self, request: JudgeRequest) -> Answers:
        return await judging.judge(self._context, request)

    async def replace_refusal(
        self, request: JudgeRequest, answers: Answers, escalation: Escalation
    ) -> Answers:
        return await judging.replace_refusal(self._context, request, answers, escalation)

    async def run_code(self, code: CodeRequest) -> Json:
        request = self._recorder.next_request("code", code.place)
        while not (answered := request.outcome("code.patch", "code.failed")):
            await self._recorder.go_live()
            await record_answer(
                request, "code.patch", "code.failed", as_result(sandbox.run_code(code))
            )
        return answered["result"]

    async def escalate(self, escalation: Escalation) -> Decision:
        place = escalation.place
        request = self._recorder.next_request("review", place)
        if not request.events:
            await self._recorder.go_live()
            fixtures = self._context.script.holding("review", place)
            if fixtures:
                scripted = fixtures.decision(escalation)
                request.append("review.decided", asdict(scripted) | {"scripted": "review"})
            else:
                self._context.waits.open_review(
                    request, escalation_case(escalation, self._program.types)
                )
        else:
            self._recorder.compare(request, "review.opened", {"shown": shown_by(escalation)})
        return await self._context.waits.decision_on(request)

    async def now(self, place: Place) -> float:
        request = self._recorder.next_request("clock", place)
        if not request.events:
            await self._recorder.go_live()
            request.append("clock.read", {"now": time.time()})
        seconds: float = request.events["clock.read"]["now"]
        return seconds

    async def sleep(self, place: Place, seconds: float) -> None:
        await self._context.waits.sleep(place, seconds)

    async def wait_for_signal(self, wait: WaitRequest) -> Signal | None:
        request = self._recorder.next_request("scripted", wait.place)
        if not request.events:
            fixtures = self._context.script.holding("signal", wait.place)
            if not fixtures:
                return await self._context.waits.signal_for(wait)
            await self._recorder.go_live()
            signal = fixtures.signal(wait.place)
            event, detail = ("wait.received", asdict(signal)) if signal else ("wait.timed_out", {})
            request.append(event, detail | {"scripted": "signal"})
        received = request.events.get("wait.received")
        return Signal(received["value"]) if received else None

    def siblings_stopped(self, place: Place, index: int) -> None:
        if not self._recorder.mismatch and not self._recorder.journal.lost:
            self._recorder.emit("siblings.stopped", place, {"index": index})
            self._context.waits.abandon(f"{place.execution_path}/")

    def stopped_by(self, place: Place) -> int | None:
        return self._recorder.stopped_by(place)
