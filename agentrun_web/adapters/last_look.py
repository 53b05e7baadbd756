"""A check that a tool makes at the last moment before its request leaves."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar

last_look: ContextVar[Callable[[], Awaitable[None]] | None] = ContextVar("last_look", default=None)
"""Set by the caller for one call. It raises if the call must not be sent after all."""


async def take_last_look(*_: object) -> None:
    if look := last_look.get():
        await look()
