"""Calls of a tool that needs approval. An approval covers one call, at one revision of the tool."""

import itertools
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from agentrun_web.adapters.agent_journal import REFUSED_BY_REVIEWER
from agentrun_web.connections.registry import BoundTool
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.paths import replace
from agentrun_web.reviews.host_cases import ARGUMENTS, tool_approval_case
from agentrun_web.runner.recorder import Recorder, Request
from agentrun_web.runner.waits import Waits

if TYPE_CHECKING:
    from agentrun_web.runner.calls import ToolCall


class ToolApprovals:
    def __init__(self, recorder: Recorder, waits: Waits) -> None:
        self._recorder = recorder
        self._waits = waits
        self._approved: dict[str, tuple[int, Json]] = {}
        """The revision and arguments by idempotency key, so that a retry needs no new approval."""

    def permit(self, call: "ToolCall", tool: BoundTool) -> bool:
        approved = self._approved.get(call.idempotency_key)
        return not tool.needs_approval or approved == (tool.revision, call.input)

    async def obtain(
        self,
        effect: Request,
        call: "ToolCall",
        find_tool: Callable[[], Awaitable[BoundTool]] | None,
    ) -> None:
        """Put the reviewer's edits into `call`, or raise their refusal.

        With no `find_tool`, only what is recorded is applied, and nobody is asked anew.
        """
        if call.idempotency_key in self._approved:
            call.input = self._approved[call.idempotency_key][1]
        for number in itertools.count():
            name = f"approval.{effect.name}.{number}"
            request = self._recorder.recorded.get((call.place.execution_path, name))
            if request is None:
                if not find_tool or not (tool := await self._unapproved(call, find_tool)):
                    return
                request = Request(self._recorder.journal, call.place, name)
                self._recorder.recorded[call.place.execution_path, name] = request
                self._waits.open_review(request, _case(call, tool))
            await self._apply(request, call)

    async def _unapproved(
        self, call: "ToolCall", find_tool: Callable[[], Awaitable[BoundTool]]
    ) -> BoundTool | None:
        await self._recorder.go_live()
        try:
            tool = await find_tool()
            if self.permit(call, tool):
                return None
            tool.check_arguments(call.input)
        except Failure:
            return None  # sending records the failure, and troubles no reviewer
        await self._recorder.go_live()
        return tool

    async def _apply(self, request: Request, call: "ToolCall") -> None:
        decision = await self._waits.decision_on(request)
        if decision.decision == "reject":
            why = f" They said: {decision.reason}" if decision.reason else ""
            message = f'A reviewer refused this call of "{call.tool}".{why}'
            raise Failure(REFUSED_BY_REVIEWER, message, item_failure=True)
        case = request.events["review.opened"]
        values = case["values"]
        for path, value in decision.edits.items():
            values = replace(values, path, value)
        call.input = values[ARGUMENTS]
        self._approved[call.idempotency_key] = case["revision"], call.input


def _case(call: "ToolCall", tool: BoundTool) -> JsonObject:
    return tool_approval_case(tool.name, call.input, tool.args_schema, call.is_by_agent) | {
        "revision": tool.revision,
        "description": tool.description,
        "queue": tool.approval_queue,
    }
