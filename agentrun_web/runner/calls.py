"""Tool calls. One that could act twice is never sent again unless a person says so."""

import asyncio
from collections.abc import Awaitable, Coroutine
from dataclasses import dataclass
from functools import partial

from agentrun_web.connections.registry import BoundTool, tool_for
from agentrun_web.interpreter.deadlines import within_deadline
from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure, as_failure
from agentrun_web.reviews.cases import unknown_outcome_case
from agentrun_web.runner.permits import RUNS_CAN_MOVE, Permit
from agentrun_web.runner.recorder import Recorder, Request
from agentrun_web.runner.tool_approvals import ToolApprovals
from agentrun_web.runner.waits import Waits
from agentrun_web.runs.models import Run
from agentrun_web.telemetry import traces

_CUT_OFF = Failure("effect_outcome_unknown", "The server stopped before the answer was recorded.")
_TOOL_CHANGED = Failure(
    "effect_outcome_unknown", "The tool has been changed since sending again was approved."
)
_SETTLED = {"effect.answered", "effect.failed", "effect.unknown", "effect.withdrawn"}


@dataclass(slots=True, kw_only=True)
class ToolCall:
    place: Place
    tool: str
    input: Json
    result_schema: JsonObject
    attempt: int
    deadline_s: float
    idempotency_key: str
    is_by_agent: bool = False

    def asked(self) -> JsonObject:
        return {
            "tool": self.tool,
            "input": self.input,
            "attempt": self.attempt,
            "idempotencyKey": self.idempotency_key,
        }


class Calls:
    def __init__(self, recorder: Recorder, waits: Waits, run: Run) -> None:
        self.unanswered: set[asyncio.Task[None]] = set()
        """Calls in flight that could act. They finish even if their lane is cancelled."""
        self._recorder = recorder
        self._waits = waits
        self._workflow_id, self._is_test = run.workflow_id, run.is_test
        self._approvals = ToolApprovals(recorder, waits)

    async def make(self, call: ToolCall) -> Json:
        approved_revision = None
        while True:
            request = self._recorder.next_request("effect", call.place)
            if self._recorder.recorded:
                await self._approvals.obtain(request, call, None)
            if request.events:
                self._recorder.compare(request, "effect.started", call.asked())
            while _SETTLED.isdisjoint(request.events):
                await self._send(request, call, approved_revision)
                if _SETTLED.isdisjoint(request.events):
                    await self._approvals.obtain(request, call, partial(self._tool, call))
            if answered := request.outcome("effect.answered", "effect.failed"):
                return answered["result"]
            if "effect.unknown" in request.events:
                decision = await self._waits.decision_on(request)
                if decision.answer["happened"]:
                    result = decision.answer["result"]
                    request.append("effect.answered", {"result": result, "by": decision.by})
                    return result
                approved_revision = request.events["review.opened"]["revision"]

    def doubt_forgotten_calls(self) -> None:
        """Ask about calls that a crash cut off, and that the walk will not reach again."""
        for request in self._recorder.recorded.values():
            sent = request.events.get("effect.started", {})
            if sent.get("safety") == "acts" and _SETTLED.isdisjoint(request.events):
                self._doubt(request, sent, {}, _CUT_OFF)

    async def _send(self, request: Request, call: ToolCall, approved_revision: int | None) -> None:
        await self._recorder.go_live()
        earlier = request.events.get("effect.started")
        if earlier and earlier.get("safety") == "acts":
            self._doubt(request, earlier, call.result_schema, _CUT_OFF)
            return
        try:
            if not self._approvals.permit(call, tool := await self._tool(call)):
                # The caller asks for an approval, unless these could never be sent.
                tool.check_arguments(call.input)
                return
            async with tool.slot() as has_waited:
                if has_waited:  # a grant may have been taken away meanwhile
                    tool = await self._tool(call)
                await self._recorder.go_live()
                sent = call.asked() | {"safety": tool.safety, "revision": tool.revision}
                if earlier and tool.safety == "acts":
                    self._doubt(request, sent, call.result_schema, _CUT_OFF)
                elif approved_revision not in (None, tool.revision):
                    self._doubt(request, sent, call.result_schema, _TOOL_CHANGED)
                elif self._approvals.permit(call, tool):
                    await self._commit_and_send(request, call, tool, sent)
        except Failure as refusal:
            request.append("effect.started", call.asked())
            request.append("effect.failed", {"error": refusal.to_json()})

    async def _tool(self, call: ToolCall) -> BoundTool:
        tool = await tool_for(call.tool, self._workflow_id)
        if self._is_test and tool.safety != "read_only":
            message = f'A test never calls "{call.tool}", as it could act. Pin a result for it.'
            raise Failure("effect_needs_pin", message)
        return tool

    async def _commit_and_send(
        self, request: Request, call: ToolCall, tool: BoundTool, sent: JsonObject
    ) -> None:
        with self._recorder.sending():
            request.append("effect.started", sent)
            permit = Permit(self._recorder.journal) if RUNS_CAN_MOVE else None
            try:
                stopping = (await self._recorder.journal.commit()).stopping
            except asyncio.CancelledError:
                request.append("effect.withdrawn", {})
                raise
            if stopping:
                request.append("effect.withdrawn", {})
            elif tool.safety == "acts":
                await self._to_the_end(self._deliver(request, call, tool, sent, permit))
            else:
                await self._deliver(request, call, tool, sent)

    def _to_the_end(self, delivery: Coroutine[None, None, None]) -> Awaitable[None]:
        """Like `asyncio.shield`, which takes one more turn of the loop to pass the answer on."""
        loop = self._recorder.journal.loop
        delivered: asyncio.Future[None] = loop.create_future()

        async def deliver() -> None:
            try:
                await delivery
            except BaseException as error:
                if not delivered.done():
                    delivered.set_exception(error)
            else:
                if not delivered.done():
                    delivered.set_result(None)
            finally:
                self.unanswered.discard(task)

        self.unanswered.add(task := loop.create_task(deliver()))
        return delivered

    async def _deliver(
        self,
        request: Request,
        call: ToolCall,
        tool: BoundTool,
        sent: JsonObject,
        permit: Permit | None = None,
    ) -> None:
        if permit:
            await permit.use()
        try:
            with traces.span(f"tool {call.tool}", step=call.place.label):
                result = await within_deadline(
                    call.deadline_s, tool.call(call.input, call.idempotency_key)
                )
        except Exception as error:
            failure = as_failure(error)
            if failure.may_have_acted and tool.safety == "acts":
                self._doubt(request, sent, call.result_schema, failure)
            else:
                request.append("effect.failed", {"error": failure.to_json()})
        else:
            request.append("effect.answered", {"result": result})

    def _doubt(self, request: Request, sent: JsonObject, schema: JsonObject, why: Failure) -> None:
        request.append("effect.unknown", {"error": why.to_json()})
        self._waits.open_review(request, unknown_outcome_case(sent, schema, why))
