"""What an agent needs of its host. Given the same replies, the agent makes the same requests."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure

REFUSED_BY_REVIEWER = "effect_refused"
"""The failure code of a call that a person would not approve."""


@dataclass(slots=True, kw_only=True)
class ToolOutcome:
    arguments: Json
    """As they were sent, which is not as proposed if a reviewer edited them."""
    result: Json = None
    failure: Failure | None = None


class AgentJournal(Protocol):
    async def turn(
        self,
        detail: JsonObject,
        slot: AbstractAsyncContextManager[object],
        perform: Callable[[], Awaitable[JsonObject]],
    ) -> JsonObject:
        """One model request. On replay, the recorded reply, and `perform` is not called."""

    async def call_tools(self, calls: list[tuple[str, Json]]) -> list[ToolOutcome]:
        """One turn's calls, side by side, under the same rules as a call step."""
