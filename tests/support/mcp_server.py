"""A real MCP server, from the official SDK, over Streamable HTTP on a free local port."""

import asyncio
import socket
import threading

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel
from starlette.responses import PlainTextResponse

from tests.support.server import eventually


class Order(BaseModel):
    number: str
    total: float
    status: str


class McpShop:
    """`with McpShop() as shop:` serves at `shop.url`. `shop.calls` lists what its tools were asked.

    With a `key` it insists on that bearer token. `shop.server.add_tool(function)` adds a tool.
    """

    def __init__(self, key=None):
        self.key = key
        self.calls = []
        self.server = MCPServer("shop", log_level="CRITICAL")
        for tool in (self.find_order, self.refund, self.opening_hours):
            self.server.add_tool(tool, structured_output=tool != self.opening_hours)
        self._app = self.server.streamable_http_app()
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/mcp"
        config = uvicorn.Config(
            self._guarded, interface="asgi3", log_config=None, timeout_graceful_shutdown=1
        )
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        eventually(lambda: self._uvicorn.started)
        return self

    def __exit__(self, *error):
        self._uvicorn.should_exit = True
        self._thread.join()

    def find_order(self, number: str) -> Order:
        """Looks up an order by its number."""
        self.calls.append(("find_order", number))
        return Order(number=number, total=42.5, status="shipped")

    def refund(self, number: str, amount: float) -> dict[str, float]:
        """Pays an amount back."""
        self.calls.append(("refund", number, amount))
        if amount > 100:
            raise ToolError(f"Too much for the key {self.key}")
        return {"refunded": amount}

    def opening_hours(self) -> str:
        """Says when the shop is open."""
        self.calls.append(("opening_hours",))
        return "Nine to five"

    def _serve(self):
        asyncio.run(self._uvicorn.serve([self._socket]))

    async def _guarded(self, scope, receive, send):
        given = dict(scope.get("headers", [])).get(b"authorization", b"").decode()
        is_refused = scope["type"] == "http" and self.key and given != f"Bearer {self.key}"
        app = PlainTextResponse(f"Unknown key: {given}", 401) if is_refused else self._app
        await app(scope, receive, send)
