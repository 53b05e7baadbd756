"""The HTTP client that SDKs are given: no redirects, no cookies, and replies of bounded size."""

from collections.abc import AsyncIterator, Mapping
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx2

from agentrun_web.adapters.clients import kept
from agentrun_web.adapters.statuses import MOST_REPLY_BYTES, too_large, unusable
from agentrun_web.language.failures import Failure

_trusted_authorities = cache(httpx2.create_ssl_context)


def shared_client() -> httpx2.AsyncClient:
    return kept("sdk", new_client, httpx2.AsyncClient.aclose)


def new_client(headers: Mapping[str, str] | None = None) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        headers={"Accept-Encoding": "identity", **(headers or {})},
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        timeout=httpx2.Timeout(600, connect=10),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64),
        verify=_trusted_authorities(),
        event_hooks={"response": [_bound_size]},
    )


def causes(error: BaseException) -> list[BaseException]:
    """An error and all that led to it, since SDKs wrap what happened in layers of their own."""
    inner = list(error.exceptions) if isinstance(error, BaseExceptionGroup) else []
    inner += [error.__cause__] if error.__cause__ else []
    return [error, *(cause for one in inner for cause in causes(one))]


def own_failure(error: BaseException) -> Failure | None:
    return next((cause for cause in causes(error) if isinstance(cause, Failure)), None)


async def _bound_size(response: httpx2.Response) -> None:
    if response.headers.get("content-encoding", "identity") != "identity":
        # Its real size would be known only after unpacking it.
        raise unusable("The reply is compressed, though a plain one was asked for.")
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MOST_REPLY_BYTES:
                raise too_large()
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
