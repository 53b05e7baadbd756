"""How each kind of connection delivers a tool's call. Its library is loaded by the first call."""

import asyncio
import threading
from functools import partial
from typing import TYPE_CHECKING

from agentrun_web.adapters.clients import preload
from agentrun_web.adapters.statuses import refused
from agentrun_web.adapters.tools.bound import Send
from agentrun_web.connections.models import Article, Connection, Kind, Tool
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.storage.pool import on_pool

if TYPE_CHECKING:
    from agentrun_web.adapters.tools.http import Credentials
    from agentrun_web.adapters.tools.mcp import McpServer
    from agentrun_web.adapters.tools.search import Index

_PASSAGES = 5
_indexing = threading.Lock()
_indexes: dict[int, tuple[int, "Index"]] = {}


def lost_secret(connection: Connection) -> str:
    return f'The secret of "{connection.name}" can no longer be read. An admin must enter it again.'


def sender(tool: Tool, secret: str | None) -> Send:
    connection = tool.connection
    made: list[Send] = []

    async def send(args: Json, idempotency_key: str) -> Json:
        if secret is None:
            raise refused(lost_secret(connection))
        if not made:
            module = "search" if connection.kind == Kind.KNOWLEDGE else connection.kind
            await preload(f"agentrun_web.adapters.tools.{module}")
            made.append(_new_sender(tool, secret))
        return await made[0](args, idempotency_key)

    return send


def _new_sender(tool: Tool, secret: str) -> Send:
    connection = tool.connection
    match connection.kind:
        case Kind.HTTP:
            from agentrun_web.adapters.tools.http import Endpoint

            return Endpoint(
                connection.url + tool.config.get("path", ""),
                method=tool.config.get("method", "POST"),
                headers=connection.config.get("headers", {}) | tool.config.get("headers", {}),
                credentials=_credentials(connection, secret),
                in_query=tool.config.get("in_query"),
                body_argument=tool.config.get("body_argument"),
            ).send
        case Kind.MCP:
            return partial(mcp_server(connection, secret).send, tool.config["remote_name"])
        case Kind.PYTHON:
            from agentrun_web.adapters.tools.python import send_to_function

            return partial(send_to_function, tool.config["remote_name"])
        case Kind.MESSAGE:
            from agentrun_web.adapters.tools.message import send_message

            return partial(send_message, secret)
    return partial(_search, connection)


def mcp_server(connection: Connection, secret: str) -> "McpServer":
    from agentrun_web.adapters.tools.mcp import McpServer

    headers = connection.config.get("headers", {}) | _credentials(connection, secret).headers()
    return McpServer(connection.url, headers)


def _credentials(connection: Connection, secret: str) -> "Credentials":
    from agentrun_web.adapters.tools.http import Credentials

    config = connection.config
    return Credentials(
        how=config.get("auth", "bearer"), name=config.get("auth_name", ""), secret=secret
    )


async def _search(connection: Connection, args: JsonObject, idempotency_key: str) -> Json:
    revision, index = _indexes.get(connection.pk, (-1, None))
    if index is None or revision < connection.revision:
        index = await on_pool(_index_of, connection)
    limit = int(args.get("limit", _PASSAGES))
    return {"passages": await asyncio.to_thread(index.search, args["query"], limit)}


def _index_of(connection: Connection) -> "Index":
    from agentrun_web.adapters.tools.search import Index

    with _indexing:
        if connection.pk not in _indexes or _indexes[connection.pk][0] < connection.revision:
            articles = Article.objects.filter(connection=connection).order_by("name")
            passages = [passage for article in articles for passage in article.passages]
            index = Index(passages, connection.config.get("language", "english"))
            _indexes[connection.pk] = connection.revision, index
        return _indexes[connection.pk][1]
