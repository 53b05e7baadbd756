"""The host: everything that a document does not determine.

Live runs, fixtures, dry runs and replay are the same walk with different hosts. Given the same
answers, the walk makes the same requests in the same order at each execution path.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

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
from agentrun_web.language.codec import Json, JsonObject


class Ending(Exception):
    """Ends a walk early, as its document or a person has decided. A replay meets it again."""


@dataclass(eq=False)
class Escalated(Ending):
    """Raised by a host that has nobody to ask. It ends the run."""

    escalation: Escalation


@dataclass(eq=False)
class Rejected(Ending):
    """A person refused to let the run go on."""

    place: Place
    decision: Decision


class Host(Protocol):
    """A request that fails raises `Failure`. The walk lets any other exception pass untouched."""

    run_id: str
    sop: str
    max_questions_per_request: int
    max_bytes_per_request: int
    detours: Mapping[str, Callable[[JsonObject], JsonObject]]
    """By execution path: changes the state just before that node, as a fork does."""

    def emit(self, event_type: str, place: Place, detail: JsonObject) -> None: ...

    async def admit(self, place: Place) -> None:
        """Awaited before every node: the host's chance to yield, hold back or refuse."""

    async def run_effect(self, request: EffectRequest) -> Json: ...

    async def run_node(self, request: NodeRequest) -> Json: ...

    async def run_judge(self, request: JudgeRequest) -> dict[str, JsonObject]:
        """The raw answers by question id. The interpreter checks them."""

    async def run_code(self, request: CodeRequest) -> Json:
        """The function's result. A throw is a `code_transform_failed` with the thrown message."""

    async def escalate(self, escalation: Escalation) -> Decision: ...

    async def replace_refusal(
        self, request: JudgeRequest, answers: dict[str, JsonObject], escalation: Escalation
    ) -> dict[str, JsonObject]:
        """`answers`, with a person's in place of those that the judge refused."""

    async def now(self, place: Place) -> float:
        """Seconds since the epoch."""

    async def sleep(self, place: Place, seconds: float) -> None: ...

    async def wait_for_signal(self, request: WaitRequest) -> Signal | None:
        """None if time ran out."""

    def siblings_stopped(self, place: Place, index: int) -> None:
        """Item or branch `index` of this map or parallel was the first to fail."""

    def stopped_by(self, place: Place) -> int | None:
        """What `siblings_stopped` was told here before the run was interrupted, if anything."""
