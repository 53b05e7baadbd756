"""The protocol, by the official SDK. Each request has a server of its own, for its token's user."""

from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from agentrun_web.accounts.models import User
from agentrun_web.language import codec
from agentrun_web.mcp import tools
from agentrun_web.refusals import Refusal
from agentrun_web.storage.pool import on_pool


async def serve(user: User, scope: dict[str, Any], receive: Any, send: Any) -> None:
    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        described = await on_pool(tools.described, user)
        return types.ListToolsResult(tools=[types.Tool.model_validate(one) for one in described])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        key = str(dict(params.meta or {}).get("idempotencyKey") or "")
        try:
            result = await tools.call(params.name, params.arguments or {}, key, by=user)
        except Refusal as refusal:
            text = types.TextContent(text=tools.explained(refusal))
            return types.CallToolResult(content=[text], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=codec.encode(result).decode())],
            structured_content=result,
            is_error=result["status"] == "failed",
        )

    server: Server[Any] = Server(
        "agentrun-web",
        version="1",
        title="AgentRun Web",
        instructions=tools.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
