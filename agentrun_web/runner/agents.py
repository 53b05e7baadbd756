"""Agent steps: by a script, by a model whose every turn is journalled, or by a person."""

import hashlib
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from agentrun_web.adapters.agent_journal import AgentJournal, ToolOutcome
from agentrun_web.connections.registry import BoundAgent, agent_for
from agentrun_web.interpreter.host import Host
from agentrun_web.interpreter.lanes import fan_out
from agentrun_web.interpreter.requests import NodeRequest, Place, Verdict
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.files import files_in
from agentrun_web.language.values import identity
from agentrun_web.reviews.cases import agent_case
from agentrun_web.runner.answers import as_result, ask_model, record_answer
from agentrun_web.runner.budgets import Spend
from agentrun_web.runner.calls import ToolCall
from agentrun_web.runner.context import RunContext
from agentrun_web.runner.recorder import Request
from agentrun_web.runs.files import attachments_in
from agentrun_web.storage.pool import on_pool

_TOOL_DEADLINE_S = 120.0
_TOOLS_AT_ONCE = 8


async def run_agent(host: Host, context: RunContext, work: NodeRequest) -> Json:
    request = context.recorder.next_request("agent", work.place)
    asked = _asked(work)
    context.recorder.compare(request, "agent.started", asked)
    if ended := request.events.get("agent.answered") or request.events.get("agent.failed"):
        # The interpreter learns of `verify` drives only by being asked for them.
        for candidate in ended.get("candidates", ()):
            assert work.review
            await work.review(candidate)
    while not (answered := request.outcome("agent.answered", "agent.failed")):
        if "review.opened" in request.events:
            decision = await context.waits.decision_on(request)
            request.append("agent.answered", {"result": decision.answer, "by": decision.by})
        else:
            await _start(host, context, request, work, asked)
    return answered["result"]


def _asked(work: NodeRequest) -> JsonObject:
    asked: JsonObject = {"kind": work.kind, "system": work.system, "input": work.input}
    if work.input_is_default_view:
        # That is nearly the whole state, which the journal already determines.
        digest = hashlib.sha256(codec.encode(work.input)).hexdigest()
        asked |= {"input": None, "inputDigest": digest}
    return asked


async def _start(
    host: Host, context: RunContext, request: Request, work: NodeRequest, asked: JsonObject
) -> None:
    if "agent.started" not in request.events:
        await context.recorder.go_live()
        request.append("agent.started", asked)
    facts: JsonObject = {}
    if review := work.review:
        facts["candidates"] = []

        async def noting_review(candidate: Json) -> Verdict:
            facts["candidates"].append(candidate)
            return await review(candidate)

        work = replace(work, review=noting_review)
    if fixtures := context.script.answering("gen", work.place):
        facts["scripted"] = "gen"
        submission = fixtures.run_node(work)
    elif agent := await agent_for(work, context.run.workflow_id):
        submission = _converse(
            agent, work, _Transcript(host, context, work.place, facts), context.run.pk
        )
    else:
        await context.recorder.go_live()
        context.waits.open_review(request, agent_case(work))
        return
    await record_answer(request, "agent.answered", "agent.failed", as_result(submission), facts)


async def _converse(
    agent: BoundAgent, work: NodeRequest, transcript: AgentJournal, run_id: str
) -> Json:
    files = await on_pool(attachments_in, run_id, work.input) if any(files_in(work.input)) else {}
    return await agent.run(work, transcript, list(files.values()))


class _Transcript:
    """Journals an agent's turns and tool calls, so that after a crash none is paid for again."""

    def __init__(self, host: Host, context: RunContext, place: Place, facts: JsonObject) -> None:
        """It keeps what the step has spent in `facts`."""
        self._facts = facts
        self._spend = Spend()
        self._host = host
        self._context = context
        self._place = place
        self._rounds = 0

    async def turn(
        self,
        detail: JsonObject,
        slot: AbstractAsyncContextManager[object],
        perform: Callable[[], Awaitable[JsonObject]],
    ) -> JsonObject:
        recorder = self._context.recorder
        request = recorder.next_request("turn", self._place)
        while not (answered := request.outcome("turn.answered", "turn.failed")):
            await ask_model(self._context, request, "turn", detail, slot, perform)
        self._spend.calls += 1
        self._spend.add(answered)
        self._facts.update(self._spend.to_json())
        return answered

    async def call_tools(self, calls: list[tuple[str, Json]]) -> list[ToolOutcome]:
        path = f"{self._place.execution_path}/turns/{self._rounds}"
        self._rounds += 1

        async def call(index: int) -> ToolOutcome:
            return await self._call(f"{path}/calls/{index}", *calls[index])

        place = replace(self._place, execution_path=path)
        return await fan_out(self._host, place, len(calls), _TOOLS_AT_ONCE, call)

    async def _call(self, path: str, tool: str, arguments: Json) -> ToolOutcome:
        call = ToolCall(
            place=replace(self._place, execution_path=path),
            tool=tool,
            input=arguments,
            result_schema={},
            attempt=1,
            deadline_s=_TOOL_DEADLINE_S,
            idempotency_key=hashlib.sha256(
                identity([self._host.run_id, path, tool, arguments])
            ).hexdigest(),
            is_by_agent=True,
        )
        try:
            result = await self._context.calls.make(call)
        except Failure as failure:
            return ToolOutcome(arguments=call.input, failure=failure)
        return ToolOutcome(arguments=call.input, result=result)
