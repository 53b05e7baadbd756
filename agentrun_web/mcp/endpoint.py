"""`/mcp`: checks the host and the token, which Django's middleware does for other addresses."""

from importlib import import_module
from typing import Any

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from agentrun_web.accounts.access import Right, may
from agentrun_web.accounts.tokens import bearer_of
from agentrun_web.adapters.clients import preload
from agentrun_web.language import codec

_SERVER = "agentrun_web.mcp.server"


async def application(scope: dict[str, Any], receive: Any, send: Any) -> None:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    host, (scheme, _, token) = (
        headers.get("host", ""),
        headers.get("authorization", "").partition(" "),
    )
    ours = (settings.PUBLIC_URL, f"http://{host}", f"https://{host}")
    if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        await _refuse(send, 400, "This server does not answer to that host name.")
    elif headers.get("origin", ours[1]) not in ours:
        await _refuse(send, 403, "A page of another origin may not call here.")
    elif scheme.lower() != "bearer" or not (user := await bearer_of(token)):
        await _refuse(send, 401, "Send a valid API token as `Authorization: Bearer TOKEN`.")
    elif not may(user, Right.START):
        await _refuse(send, 403, "This token's user may not start runs.")
    elif scope["method"] != "POST":
        await _refuse(send, 405, "This server keeps no sessions, and takes only POST.")
    else:
        await preload(_SERVER)
        await import_module(_SERVER).serve(user, scope, receive, send)


async def _refuse(send: Any, status: int, detail: str) -> None:
    headers = [(b"content-type", b"application/problem+json")]
    headers += {401: [(b"www-authenticate", b"Bearer")], 405: [(b"allow", b"POST")]}.get(status, [])
    await send({"type": "http.response.start", "status": status, "headers": headers})
    body = codec.encode({"type": "about:blank", "status": status, "detail": detail})
    await send({"type": "http.response.body", "body": body})
