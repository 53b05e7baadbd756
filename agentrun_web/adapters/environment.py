"""The models that environment variables name."""

import os
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from agentrun_web.adapters.agent_journal import ToolOutcome
from agentrun_web.adapters.clients import kept
from agentrun_web.adapters.limits import Limiter
from agentrun_web.adapters.models.agent_loop import BoundAgent
from agentrun_web.adapters.models.bound import BoundModel
from agentrun_web.adapters.models.conversation import ToolOffer
from agentrun_web.adapters.models.spec import VENDOR_ADDRESSES, ModelSpec
from agentrun_web.adapters.redaction import Redactor
from agentrun_web.interpreter.requests import JudgeRequest, NodeRequest
from agentrun_web.language.codec import Json, JsonObject

MODEL_CALLS_AT_ONCE = 32


class Models(NamedTuple):
    run_node: Callable[[NodeRequest], Awaitable[Json]] | None
    run_judge: Callable[[JudgeRequest], Awaitable[JsonObject]] | None


def models_from_environment() -> Models:
    """Adapters for a run without the server. Its agents have no tools."""
    agent, judge = agent_spec(), judge_spec()
    redactor = Redactor(environment_secrets())

    def bind(spec: ModelSpec | None) -> BoundModel:
        assert spec
        return BoundModel(
            spec, kept((Limiter, spec), lambda: Limiter(MODEL_CALLS_AT_ONCE)), redactor
        )

    async def equip() -> tuple[BoundModel, list[ToolOffer]]:
        return bind(agent), []

    async def run_node(request: NodeRequest) -> Json:
        return await BoundAgent(equip).run(request, UnrecordedJournal())

    async def run_judge(request: JudgeRequest) -> JsonObject:
        model = bind(judge)
        async with model.slot():
            return await model.ask(request)

    return Models(run_node if agent else None, run_judge if judge else None)


def judge_spec() -> ModelSpec | None:
    key, url = _variable("TYPESAFE_API_KEY"), _variable("TYPESAFE_BASE_URL")
    if not key and not url:
        return None
    model = _variable("TYPESAFE_DEFAULT_MODEL") or "jev-latest"
    url = url or VENDOR_ADDRESSES["system_one"]
    return ModelSpec(name=model, kind="system_one", model=model, url=url, key=key)


def agent_spec() -> ModelSpec | None:
    model = _variable("AGENTRUN_MODEL")
    return ModelSpec(name=model, kind="named", model=model) if model else None


def environment_secrets() -> list[str]:
    return [_variable(name) for name in os.environ if name.endswith(("_API_KEY", "_AUTH_TOKEN"))]


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


class UnrecordedJournal:
    async def turn(
        self,
        detail: JsonObject,
        slot: AbstractAsyncContextManager[object],
        perform: Callable[[], Awaitable[JsonObject]],
    ) -> JsonObject:
        async with slot:
            return await perform()

    async def call_tools(self, calls: list[tuple[str, Json]]) -> list[ToolOutcome]:
        raise AssertionError("an agent that is offered no tools has no calls to make")
