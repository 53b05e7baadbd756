"""What the interpreter asks of a host, and what it gets back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.nodes import Call
from agentrun_web.language.values import as_text


@dataclass(slots=True)
class MapItem:
    label: str
    index: int


@dataclass(slots=True)
class Place:
    """One visit to a node. A run visits each execution path at most once."""

    label: str
    execution_path: str
    item: MapItem | None = None


@dataclass(slots=True, kw_only=True)
class _Placed:
    place: Place

    @property
    def label(self) -> str:
        return self.place.label

    @property
    def execution_path(self) -> str:
        return self.place.execution_path

    @property
    def item(self) -> MapItem | None:
        return self.place.item


@dataclass(slots=True, kw_only=True)
class EffectRequest(_Placed):
    """One attempt at a call. The host enforces `deadline_s`, from the moment that it sends."""

    node: Call
    input: Json
    schema: JsonObject
    attempt: int
    deadline_s: float
    idempotency_key: str
    produces: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Verdict:
    accepted: bool
    message: str | None = None


@dataclass(slots=True, kw_only=True)
class NodeRequest(_Placed):
    """Work for an agent. `input` is the step's `state` map, or else the default view."""

    kind: Literal["agent", "decide", "extract", "report"]
    system: list[str]
    input: JsonObject
    input_is_default_view: bool
    schema: JsonObject
    tools: list[str] | None = None
    effort: str | None = None
    thinking: str | None = None
    tier: str | None = None
    budget_usd: float | None = None
    max_turns: int | None = None
    context: str | None = None
    review: Callable[[Json], Awaitable[Verdict]] | None = None
    """With `verify`: asks the judge about a candidate. It may raise, which must end the step."""

    @property
    def user(self) -> str:
        """The input as the JSON text that a model is given."""
        return as_text(self.input)


@dataclass(slots=True, kw_only=True)
class JudgeRequest(_Placed):
    """Questions by id, each `{type, instructions, criteria}`, about `state`."""

    kind: Literal["judge", "pick", "sift", "route", "ask"]
    state: JsonObject
    questions: dict[str, JsonObject]
    provider: str | None = None
    model: str | None = None
    evidence: str | None = None
    timeout_ms: int | None = None


@dataclass(slots=True, kw_only=True)
class CodeRequest:
    place: Place
    source: str
    state: JsonObject
    sop: str


@dataclass(slots=True, kw_only=True)
class ReviewSettings:
    """An `escalate.review`, with its placeholders filled from the branch's state."""

    queue: str | None = None
    show: list[str] | None = None
    editable: list[str] = field(default_factory=list)
    check: JsonObject | None = None
    """The predicate, as written in the document."""
    form: JsonObject | None = None
    """A self-contained schema."""
    approvals: int = 1
    priority: int = 0
    due_s: float | None = None
    on_timeout: str | JsonObject = "wait"
    on_reject: Literal["stop", "continue"] = "stop"


@dataclass(slots=True, kw_only=True)
class Escalation:
    place: Place
    kind: str
    stage: str
    summary: str
    state: JsonObject
    settings: ReviewSettings = field(default_factory=ReviewSettings)
    reasons: Callable[[], list[JsonObject]] = list
    """The conditions that led here, with their real values. Lazy, since replay needs none."""


@dataclass(slots=True, kw_only=True)
class Decision:
    decision: Literal["approve", "reject"]
    by: list[str] = field(default_factory=list)
    reason: str | None = None
    answer: Json = None
    edits: JsonObject = field(default_factory=dict)
    timed_out: bool = False


@dataclass(slots=True, kw_only=True)
class WaitRequest:
    place: Place
    key: str
    timeout_s: float
    schema: JsonObject | None


@dataclass(slots=True)
class Signal:
    value: Json
