"""Refuses a body that is too large as it arrives. Daphne would first take all of it into memory."""

from typing import Any

from daphne.http_protocol import WebRequest
from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest

from agentrun_web.api.problems import explain


class _BoundedRequest(WebRequest):  # type: ignore[misc]
    _received = 0
    _is_refused = False

    def __init__(self, channel: Any, *_: object) -> None:
        # Django reads forms. Twisted would read each one too, on the thread that serves everyone.
        super().__init__(channel, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        self._refuse_if_over(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        self._refuse_if_over(self._received)
        # The rest is read and dropped, since most clients look for an answer only after sending.
        if not self._is_refused:
            super().handleContentChunk(data)

    def process(self) -> Any:
        return self.channel.loseConnection() if self._is_refused else super().process()

    def _refuse_if_over(self, size: int) -> None:
        if size > settings.MAX_BODY_BYTES and not self._is_refused:
            self._is_refused = True
            answer = explain(HttpRequest(), RequestDataTooBig())
            answer["Content-Length"], answer["Connection"] = len(answer.content), "close"
            self.channel.write(b"HTTP/1.1 413 Content Too Large\r\n" + answer.serialize())


def bound_bodies(factory: Any) -> None:
    build = factory.buildProtocol

    def build_bounded(address: Any) -> Any:
        protocol = build(address)
        protocol.requestFactory = _BoundedRequest
        return protocol

    factory.buildProtocol = build_bounded
