"""The ASGI application: pages, API, MCP and WebSockets. `agentrun serve` adds the runner."""

import os
import warnings
from typing import Any

from django.conf import settings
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
    elif scope["path"] in ("/healthz", "/readyz"):  # a probe calls this machine by any name
        await _pages(
            scope | {"headers": [(b"host", b"localhost")], "scheme": "https"}, receive, send
        )
    else:
        await _pages(_as_the_browser_sent_it(scope), receive, send)


def _as_the_browser_sent_it(scope: dict[str, Any]) -> dict[str, Any]:
    """With a public https address a proxy has taken the TLS off, unless it says there was none."""
    is_plain = (b"x-forwarded-proto", b"http") in scope["headers"]
    return scope | {"scheme": "https"} if settings.BEHIND_TLS and not is_plain else scope
