"""An agent's conversation, in a form that any kind of model can be given.

A *reply* is what the journal keeps of one turn:

    calls     tools that the model asked for: `{id, tool, arguments, problem?}`
    answer    the model's final answer, if it gave one; `problem` says why it could not be read
    refusal   present if the model declined
    text, model, usage, cost_usd, and `message` for the provider's own record of the turn
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agentrun_web.adapters.attachments import Attachment
from agentrun_web.interpreter.requests import NodeRequest
from agentrun_web.language.codec import Json, JsonObject


@dataclass(frozen=True, slots=True)
class ToolOffer:
    name: str
    description: str
    args_schema: JsonObject


@dataclass(slots=True)
class Turn:
    reply: JsonObject
    results: list[Json] = field(default_factory=list)
    """What the model is told of each of the reply's calls."""
    feedback: str | None = None
    """Why its answer was not taken."""


@dataclass(slots=True)
class Conversation:
    request: NodeRequest
    files: Sequence[Attachment] = ()
    tools: list[ToolOffer] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    must_answer: bool = False
