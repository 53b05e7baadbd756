"""Lets a WebSocket send a frame of any size, but no faster than its viewer reads.

Daphne's limit is meant for what arrives, yet it refuses to send more too. And it would keep all
that a slow viewer has not read in memory.
"""

import asyncio
from typing import Any

from daphne.ws_protocol import WebSocketProtocol


class PatientSocket(WebSocketProtocol):  # type: ignore[misc]
    maxMessagePayloadSize: int

    def __init__(self) -> None:
        super().__init__()
        self.has_room = asyncio.Event()
        self.has_room.set()

    def onOpen(self) -> None:
        self.unregisterProducer()  # the HTTP connection that this one was made from
        self.registerProducer(self, streaming=True)
        super().onOpen()

    def serverSend(self, *message: Any) -> None:
        limit, self.maxMessagePayloadSize = self.maxMessagePayloadSize, 0
        try:
            super().serverSend(*message)
        finally:
            self.maxMessagePayloadSize = limit

    def pauseProducing(self) -> None:
        self.has_room.clear()

    def resumeProducing(self) -> None:
        self.has_room.set()

    stopProducing = resumeProducing
