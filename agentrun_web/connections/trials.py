"""The Test buttons: try a connection as a run would use it, and say what happened."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from typing import TypeVar
from urllib.parse import urlsplit
from uuid import uuid4

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.adapters.environment import UnrecordedJournal
from agentrun_web.adapters.limits import Limiter
from agentrun_web.adapters.models.agent_loop import BoundAgent
from agentrun_web.adapters.models.bound import BoundModel
from agentrun_web.adapters.models.conversation import ToolOffer
from agentrun_web.adapters.statuses import refused
from agentrun_web.adapters.tools import python
from agentrun_web.audit.log import record
from agentrun_web.connections import catalog
from agentrun_web.connections.catalog import ListedModel
from agentrun_web.connections.models import Connection, Kind, Tool, Use
from agentrun_web.connections.secrets import unseal
from agentrun_web.connections.senders import lost_secret, mcp_server
from agentrun_web.interpreter.requests import JudgeRequest, NodeRequest, Place
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.questions import check_answers
from agentrun_web.storage.writer import write

T = TypeVar("T")

_PATIENCE_S = 60
_PLACE = Place("Test", "/root")
_STATE = {"message": "Hello, how do I reset my password?"}
_QUESTIONS = {"asks": {"type": "noul", "instructions": "Does the message ask a question?"}}
_SCHEMA = {
    "type": "object",
    "properties": {"asks": {"type": "boolean"}},
    "required": ["asks"],
    "additionalProperties": False,
}


@dataclass
class Trial:
    works: bool
    message: str
    result: Json = None


def try_model(listed: ListedModel, *, by: User) -> Trial:
    require(by, Right.ADMINISTER)
    # The connection's own limiter belongs to the runner's event loop.
    model = replace(listed.model, limiter=Limiter(1), is_patient=False)
    return _trial(_ask_model(model, listed.uses))


def try_connection(connection: Connection, *, by: User) -> Trial:
    """Calls none of its tools, so it cannot act."""
    require(by, Right.ADMINISTER)

    async def count_tools() -> str:
        return f"It answered, and offers {len(await _offers(connection))} tools."

    return _trial(count_tools() if connection.kind == Kind.MCP else _reach(connection.url))


def try_tool(tool: Tool, arguments: Json, *, by: User) -> Trial:
    """A real call, so the audit log hears of it first."""
    require(by, Right.ADMINISTER)
    bound = replace(catalog.load().tools[tool.name][0], limiter=Limiter(1))
    write(lambda: record(by.username, "tool.tried", tool.name, revision=bound.revision))
    try:
        return Trial(True, "It answered.", _finish(bound.call(arguments, uuid4().hex)))
    except Failure as failure:
        may_have_acted = failure.may_have_acted and bound.safety != "read_only"
        doubt = " The call may have taken effect all the same." if may_have_acted else ""
        return Trial(False, failure.message + doubt)


def offered_tools(connection: Connection, *, by: User) -> list[JsonObject]:
    """`{name, description, args_schema, result_schema}` of each, or `{name, problem}`."""
    require(by, Right.ADMINISTER)
    offers: list[JsonObject] = catalog.load().redactor.value(_finish(_offers(connection)))
    return offers


async def _offers(connection: Connection) -> list[JsonObject]:
    if connection.kind == Kind.PYTHON:
        return [_function_offer(name) for name in python.installed(python.TOOLS)]
    if (secret := unseal(connection)) is None:
        raise refused(lost_secret(connection))
    return await mcp_server(connection, secret).tools()


def _function_offer(name: str) -> JsonObject:
    try:
        return {"name": name} | python.python_tool(name).describe()
    except Exception as error:
        return {"name": name, "problem": str(error)}


async def _ask_model(model: BoundModel, uses: list[str]) -> str:
    async def equip() -> tuple[BoundModel, list[ToolOffer]]:
        return model, []

    roles = []
    if Use.JUDGE in uses:
        reply = await model.ask(
            JudgeRequest(place=_PLACE, kind="judge", state=_STATE, questions=_QUESTIONS)
        )
        check_answers(_QUESTIONS, reply["answers"])
        roles.append("a judge")
    if set(uses) - {Use.JUDGE}:
        request = NodeRequest(
            place=_PLACE,
            kind="extract",
            system=["Say whether the message asks a question."],
            input=_STATE,
            input_is_default_view=False,
            schema=_SCHEMA,
        )
        await BoundAgent(equip).run(request, UnrecordedJournal())
        roles.append("an agent")
    return f"It answered a sample question as {' and as '.join(roles)}."


async def _reach(url: str) -> str:
    parts = urlsplit(url)
    is_secure = parts.scheme == "https"
    try:
        port = parts.port or (443 if is_secure else 80)
        _, stream = await asyncio.open_connection(parts.hostname, port, ssl=is_secure or None)
    except OSError as error:
        raise refused(f"The service at {parts.netloc} cannot be reached: {error}") from None
    stream.close()
    return f"{parts.netloc} accepts connections. To test the secret too, try one of its tools."


def _trial(work: Awaitable[str]) -> Trial:
    began = time.monotonic()
    try:
        return Trial(True, f"{_finish(work)} That took {time.monotonic() - began:.1f} s.")
    except Failure as failure:
        return Trial(False, failure.message)


def _finish(work: Awaitable[T]) -> T:
    async def bounded() -> T:
        async with asyncio.timeout(_PATIENCE_S):
            return await work

    try:
        return asyncio.run(bounded())
    except TimeoutError:
        message = f"No answer came within {_PATIENCE_S} seconds."
        raise Failure("effect_timeout", message, may_have_acted=True) from None
    except Exception as error:
        raise catalog.load().redactor.failure(error) from None
