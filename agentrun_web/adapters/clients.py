"""Network clients, kept for reuse. Each belongs to the event loop that made it."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class _Kept:
    clients: dict[Hashable, Any] = field(default_factory=dict)
    closers: list[Callable[[], Awaitable[object]]] = field(default_factory=list)
    keeper: asyncio.Task[None] | None = None


_by_loop: dict[asyncio.AbstractEventLoop, _Kept] = {}
_imported: set[str] = set()


def kept(
    key: Hashable, make: Callable[[], T], close: Callable[[T], Awaitable[object]] | None = None
) -> T:
    loop = asyncio.get_running_loop()
    if (ours := _by_loop.get(loop)) is None:
        ours = _by_loop[loop] = _Kept()
        ours.keeper = loop.create_task(_close_with_the_loop())
    if key not in ours.clients:
        made = ours.clients[key] = make()
        if close:
            ours.closers.append(lambda: close(made))
    client: T = ours.clients[key]
    return client


async def close_clients() -> None:
    if ours := _by_loop.pop(asyncio.get_running_loop(), None):
        if ours.keeper and ours.keeper is not asyncio.current_task():
            ours.keeper.cancel()
        for close in ours.closers:
            await close()


async def _close_with_the_loop() -> None:
    """`asyncio.run` cancels this on its way out, so a program need not close anything itself."""
    try:
        await asyncio.Future()
    finally:
        ours = _by_loop.get(asyncio.get_running_loop())
        if ours and ours.keeper is asyncio.current_task():
            await close_clients()


async def preload(module: str) -> None:
    """Some SDKs take seconds to import, and on the loop that would hold up every run."""
    if module not in _imported:
        await asyncio.to_thread(import_module, module)
        _imported.add(module)
