"""Python functions that installed packages offer through an entry point."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, create_model

from agentrun_web.adapters.statuses import refused, unusable
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.failures import Failure

TOOLS = "agentrun_web.tools"
AGENTS = "agentrun_web.agents"
_KEY_PARAMETER = "idempotency_key"
_loaded: set[str] = set()
_is_async = cache(inspect.iscoroutinefunction)


def installed(group: str) -> list[str]:
    return sorted(entry_points(group=group).names)


@cache
def load(group: str, name: str) -> Callable[..., Any]:
    try:
        function: Callable[..., Any] = entry_points(group=group)[name].load()
    except Exception as error:
        raise refused(f'The Python function "{name}" cannot be loaded: {error!r}') from None
    return function


async def run_function(function: Callable[..., Any], *args: Any, **named: Any) -> Any:
    """A blocking function gets a thread, so that it holds up no other run."""
    try:
        if _is_async(function):
            return await function(*args, **named)
        return await asyncio.to_thread(function, *args, **named)
    except Failure:
        raise
    except (Exception, SystemExit) as error:
        message = f"The function raised {type(error).__name__}: {error}"
        raise Failure("effect_failed", message, item_failure=True, may_have_acted=True) from None


@dataclass(frozen=True)
class PythonTool:
    function: Callable[..., Any]
    arguments: type[BaseModel]
    result: TypeAdapter[Any]
    parameters: dict[str, str]
    """By field of `arguments`."""
    takes_key: bool

    def describe(self) -> JsonObject:
        return {
            "description": inspect.getdoc(self.function) or "",
            "args_schema": self.arguments.model_json_schema(),
            "result_schema": self.result.json_schema(mode="serialization"),
        }

    async def send(self, args: Json, idempotency_key: str) -> Json:
        try:
            parsed = self.arguments.model_validate_json(codec.encode(args))
        except ValidationError as error:
            raise refused(f"The arguments do not fit the function: {error}") from None
        named = {name: getattr(parsed, field) for field, name in self.parameters.items()}
        if self.takes_key:
            named[_KEY_PARAMETER] = idempotency_key
        returned = await run_function(self.function, **named)
        try:
            return codec.check(self.result.dump_python(returned, mode="json", warnings=False))
        except (JsonError, ValueError) as error:
            raise unusable(f"The function returned something that is not JSON: {error}") from None


@cache
def python_tool(name: str) -> PythonTool:
    function = load(TOOLS, name)
    try:
        hints = get_type_hints(function, include_extras=True)
        # Aliases, since a parameter may be named like one of BaseModel's own attributes.
        fields: dict[str, Any] = {
            f"field_{at}": (
                hints.get(one.name, Any),
                Field(... if one.default is one.empty else one.default, alias=one.name),
            )
            for at, one in enumerate(inspect.signature(function).parameters.values())
            if one.name != _KEY_PARAMETER and one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
        }
        arguments = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
        parameters = {field: str(info.alias) for field, (_, info) in fields.items()}
        takes_key = _KEY_PARAMETER in inspect.signature(function).parameters
        return PythonTool(
            function, arguments, TypeAdapter(hints.get("return", Any)), parameters, takes_key
        )
    except Exception as error:
        raise refused(f'The annotations of "{name}" do not describe JSON: {error}') from None


async def send_to_function(name: str, args: Json, idempotency_key: str) -> Json:
    if name not in _loaded:  # importing its package may take seconds
        await asyncio.to_thread(python_tool, name)
        _loaded.add(name)
    return await python_tool(name).send(args, idempotency_key)
