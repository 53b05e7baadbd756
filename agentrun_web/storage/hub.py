"""Tells the parts of this process that something has changed.

An announcement carries no data: listeners read the database. So a burst collapses into one read,
and a slow listener can neither lose anything nor hold up a writer.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from django.db import transaction

INBOX = "inbox"
QUEUED_RUNS = "queued runs"

_Listener = Callable[[], object]
_listeners: dict[str, tuple[_Listener, ...]] = {}
_lock = threading.Lock()


def run_events(run_id: str) -> str:
    return f"events {run_id}"


def run_status(run_id: str) -> str:
    return f"status {run_id}"


def run_wakeups(run_id: str) -> str:
    return f"wakeups {run_id}"


def announce(*topics: str) -> None:
    """Tell listeners once the current transaction has committed."""
    transaction.on_commit(lambda: _tell(topics), robust=True)


def _tell(topics: tuple[str, ...]) -> None:
    for topic in topics:
        for listener in _listeners.get(topic, ()):
            listener()


@contextmanager
def subscribe(topic: str, listener: _Listener) -> Iterator[None]:
    """`listener` is called on the announcing thread, and must return at once."""
    with _lock:
        _listeners[topic] = (*_listeners.get(topic, ()), listener)
    try:
        yield
    finally:
        with _lock:
            _listeners[topic] = tuple(one for one in _listeners[topic] if one is not listener)
            if not _listeners[topic]:
                del _listeners[topic]


def subscribe_on_loop(topic: str, listener: _Listener) -> AbstractContextManager[None]:
    """Like `subscribe`, but `listener` is called on the running event loop."""
    loop = asyncio.get_running_loop()

    def relay() -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(listener)

    return subscribe(topic, relay)


@contextmanager
def watch(*topics: str) -> Iterator[asyncio.Event]:
    """An event that each announcement sets. Clear it before reading, then wait for it."""
    changed = asyncio.Event()
    with ExitStack() as subscriptions:
        for topic in topics:
            subscriptions.enter_context(subscribe_on_loop(topic, changed.set))
        yield changed
