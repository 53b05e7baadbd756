"""HTTP tools, on aiohttp."""

from base64 import b64encode
from dataclasses import dataclass, field
from typing import Literal

import aiohttp
from yarl import URL

from agentrun_web.adapters.clients import kept
from agentrun_web.adapters.last_look import last_look, take_last_look
from agentrun_web.adapters.statuses import (
    MOST_REPLY_BYTES,
    refused,
    status_failure,
    too_large,
    unusable,
)
from agentrun_web.adapters.tools.addresses import PARAMETER, fill, query_pairs
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.failures import Failure, effect_failure

_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(slots=True, kw_only=True)
class Credentials:
    how: Literal["bearer", "header", "query", "basic"] = "bearer"
    name: str = ""
    """Of the header or query parameter."""
    secret: str = field(default="", repr=False)

    def headers(self) -> dict[str, str]:
        if not self.secret or self.how == "query":
            return {}
        if self.how == "basic":
            return {"Authorization": f"Basic {b64encode(self.secret.encode()).decode()}"}
        if self.how == "header":
            return {self.name: self.secret}
        return {"Authorization": f"Bearer {self.secret}"}

    def query(self) -> list[str]:
        return query_pairs({self.name: self.secret}) if self.secret and self.how == "query" else []


class Endpoint:
    """Arguments that `url` does not name go in the JSON body, or for GET and DELETE the query."""

    def __init__(
        self,
        url: str,
        *,
        method: str = "POST",
        headers: dict[str, str] | None = None,
        credentials: Credentials | None = None,
        in_query: list[str] | None = None,
        body_argument: str | None = None,
    ) -> None:
        credentials = credentials or Credentials()
        host = url.partition("?")[0].split("/")[:3]
        self._origin = URL("/".join(host)).origin()
        self._template = url[len("/".join(host)) :]
        self._method = method
        self._headers = {"Accept": "application/json", **(headers or {}), **credentials.headers()}
        self._secret_query = credentials.query()
        self._in_address = set(PARAMETER.findall(self._template))
        self._in_query = set(in_query or ())
        self._body_argument = body_argument
        self._has_body = method not in ("GET", "DELETE") or bool(body_argument)
        fixed = [pair.partition("=")[0] for pair in self._template.partition("?")[2].split("&")]
        self._fixed_query = {*fixed, credentials.name if self._secret_query else ""} - {""}
        self._who = f"The service at {self._origin.host_port_subcomponent}"
        is_plain = self._has_body and not (self._in_address or self._in_query or body_argument)
        self._plain_url = self._url({}, {}) if is_plain else None

    async def send(self, args: Json, idempotency_key: str) -> Json:
        url, body = (self._plain_url, codec.encode(args)) if self._plain_url else self._place(args)
        headers = self._headers | {"Idempotency-Key": idempotency_key}
        if body is not None:
            headers["Content-Type"] = "application/json"
        method, acted = self._method, False
        try:
            for _ in range(_MOST_REDIRECTS + 1):
                response, content = await self._exchange(method, url, headers, body)
                if response.status not in _REDIRECTS:
                    return self._result(response, content)
                acted = acted or response.status in (302, 303)
                url = self._redirected(method, url, response)
                if response.status == 303:
                    method, body = "GET", None
            raise unusable(f"{self._who} redirected more than {_MOST_REDIRECTS} times.")
        except Failure as failure:
            failure.may_have_acted |= acted
            raise

    def _place(self, args: JsonObject) -> tuple[URL, bytes | None]:
        if not isinstance(args, dict):
            raise refused("The arguments must be an object of names and values.")
        rest = {name: value for name, value in args.items() if name not in self._in_address}
        if self._body_argument:
            body = codec.encode(rest.pop(self._body_argument, {}))
            return self._url(args, rest), body
        if not self._has_body:
            return self._url(args, rest), None
        query = {name: rest.pop(name) for name in list(rest) if name in self._in_query}
        return self._url(args, query), codec.encode(rest)

    def _url(self, args: JsonObject, query: JsonObject) -> URL:
        if taken := self._fixed_query.intersection(query):
            raise refused(f'"{min(taken)}" is set by the tool, and cannot be an argument.')
        address = fill(self._template, args)
        if pairs := query_pairs(query) + self._secret_query:
            address += ("&" if "?" in address else "?") + "&".join(pairs)
        return URL(f"{self._origin}{address}", encoded=True)

    async def _exchange(
        self, method: str, url: URL, headers: dict[str, str], body: bytes | None
    ) -> tuple[aiohttp.ClientResponse, bytes]:
        make = _new_looking_session if last_look.get() else _new_session
        session = kept(make, make, aiohttp.ClientSession.close)
        try:
            async with session.request(
                method, url, headers=headers, data=body, allow_redirects=False
            ) as response:
                return response, await _read(response)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            cause = getattr(error, "os_error", None) or error
            raise effect_failure("connection", f"{self._who} cannot be reached: {cause}") from None
        except aiohttp.ClientError as error:
            message = f"{self._who} broke off before it had answered: {error}"
            raise effect_failure("connection", message, may_have_acted=True) from None

    def _redirected(self, method: str, url: URL, response: aiohttp.ClientResponse) -> URL:
        target = url.join(URL(response.headers.get("Location", "")))
        if (target.scheme, target.host, target.port) != (url.scheme, url.host, url.port):
            elsewhere = f"{target.scheme}://{target.host_port_subcomponent}"
            raise refused(
                f"{self._who} redirected to {elsewhere}, and we never follow to another host."
            )
        if response.status in (301, 302) and method != "GET":
            raise refused(f"{self._who} redirected to {target.path}. Give the tool that address.")
        return target.with_user(None)

    def _result(self, response: aiohttp.ClientResponse, content: bytes) -> Json:
        if not 200 <= response.status < 300:
            text = content.decode(errors="replace")
            raise status_failure(self._who, response.status, text, response.headers)
        try:
            return codec.parse(content) if content.strip() else None
        except JsonError as error:
            raise unusable(f"{self._who} answered with something unusable: {error}") from None


async def _read(response: aiohttp.ClientResponse) -> bytes:
    if (response.content_length or 0) > MOST_REPLY_BYTES:
        raise too_large()
    chunks, size = [], 0
    while chunk := await response.content.readany():
        if (size := size + len(chunk)) > MOST_REPLY_BYTES:
            raise too_large()
        chunks.append(chunk)
    return b"".join(chunks)


def _new_looking_session() -> aiohttp.ClientSession:
    """Despite their names, these two signals come just before the bytes are written."""
    signals = aiohttp.TraceConfig()
    signals.on_request_headers_sent.append(take_last_look)
    signals.on_request_chunk_sent.append(take_last_look)
    return _new_session(signals)


def _new_session(*signals: aiohttp.TraceConfig) -> aiohttp.ClientSession:
    session = aiohttp.ClientSession(
        trace_configs=list(signals),
        # A call sent just as the server drops an idle connection has an unknown outcome, so ours
        # are dropped sooner than servers drop theirs.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=1.0),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
    )
    # aiohttp would silently send a PUT or DELETE again after a broken connection.
    session._retry_connection = False
    return session
