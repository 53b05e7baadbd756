"""Tools of an MCP server, over Streamable HTTP. An address never starts a local program."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, METHOD_NOT_FOUND, CallToolResult, TextContent

from agentrun_web.adapters.sdk_http import causes, new_client, own_failure
from agentrun_web.adapters.statuses import refused, status_failure, unusable
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.failures import Failure, effect_failure

T = TypeVar("T")

_WHO = "The MCP server"
_MOST_TOOLS = 1000

# The client logs replies that it cannot read, and a server may have echoed a secret in one.
logging.getLogger("mcp.client").setLevel(logging.CRITICAL)
logging.getLogger("client").setLevel(logging.CRITICAL)


class McpServer:
    """Each call has a session of its own, so that no run sees what another left behind."""

    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._url = url
        self._headers = headers

    async def tools(self) -> list[JsonObject]:
        return await self._in_session(_list_tools)

    async def send(self, name: str, args: Json, idempotency_key: str) -> Json:
        if not isinstance(args, dict):
            raise refused("The arguments must be an object of names and values.")
        reply = await self._in_session(
            lambda client: client.call_tool(name, args, meta={"idempotencyKey": idempotency_key})  # type: ignore[arg-type]
        )
        return _result(reply)

    async def _in_session(self, work: Callable[[Client], Awaitable[T]]) -> T:
        last: list[httpx2.Response] = []
        results: list[T] = []
        began = False

        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                last[:] = [response]

        try:
            async with new_client(self._headers) as http:
                http.event_hooks["response"].append(note)
                transport = streamable_http_client(self._url, http_client=http)
                async with Client(transport, validate_tool_results=False, cache=None) as client:
                    began = True
                    last.clear()
                    results.append(await work(client))
        except Exception as error:
            if not results:  # trouble in saying goodbye does not undo an answer
                failure = _failure(error, last[0] if last else None)
                failure.may_have_acted &= began
                raise failure from None
        return results[0]


async def _list_tools(client: Client) -> list[JsonObject]:
    found: list[JsonObject] = []
    cursor = None
    while len(found) < _MOST_TOOLS:
        page = await client.list_tools(cursor=cursor)
        found += [
            {
                "name": tool.name,
                "description": tool.description or "",
                "args_schema": tool.input_schema,
                "result_schema": tool.output_schema or {},
            }
            for tool in page.tools
        ]
        if not (cursor := page.next_cursor) or not page.tools:
            break
    codec.check(found)
    return found


def _result(reply: CallToolResult) -> Json:
    text = "\n".join(part.text for part in reply.content if isinstance(part, TextContent))
    if reply.is_error:
        # The tool ran and broke, like an HTTP 500: nothing says how far it got.
        message = f"The tool reported an error: {text}"
        raise Failure("effect_failed", message, item_failure=True, may_have_acted=True)
    if reply.structured_content is None and text.lstrip().startswith(("{", "[")):
        with suppress(JsonError):
            return codec.parse(text)
    try:
        structured = reply.structured_content
        return codec.check({"text": text} if structured is None else structured)
    except JsonError as error:
        raise unusable(f"{_WHO} answered with something unusable: {error}") from None


def _failure(error: Exception, last: httpx2.Response | None) -> Failure:
    if ours := own_failure(error):
        return ours
    found = [one for one in causes(error) if not isinstance(one, BaseExceptionGroup)]
    if last is not None and last.status_code >= 300:
        return status_failure(_WHO, last.status_code, str(found[0]), last.headers)
    for cause in found:
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
            return effect_failure("connection", f"{_WHO} cannot be reached: {cause}")
        if isinstance(cause, MCPError) and cause.code in (INVALID_PARAMS, METHOD_NOT_FOUND):
            return refused(f"{_WHO} refused the call: {cause}")
    return effect_failure("connection", f"{_WHO} gave no answer: {found[0]}", may_have_acted=True)
