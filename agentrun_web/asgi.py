"""The ASGI application: pages, API, MCP and WebSockets. `agentrun serve` adds the runner."""

import os
import warnings
from typing import Any

from django.core.asgi import get_asgi_application
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentrun_web.settings")
# WhiteNoise's files are blocking iterators; Django reads them on a thread, and says so each time.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

_pages: Any = get_asgi_application()
_api = import_string("agentrun_web.api.handler.ApiHandler")()
_mcp = import_string("agentrun_web.mcp.endpoint.application")
_sockets = import_string("agentrun_web.live.consumers.router")


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    if scope["type"] == "websocket":
        await _sockets(scope, receive, send)
    elif scope["path"].startswith("/api/"):
        await _api(scope, receive, send)
    elif scope["path"] in ("/mcp", "/mcp/"):
        await _mcp(scope, receive, send)
    else:
        await _pages(scope, receive, send)
