"""Tells the parts of this process, and on Postgres of all others, that something has changed.

An announcement carries no data: listeners read the database. So a burst collapses into one read,
and a slow listener can neither lose anything nor hold up a writer.
"""

import asyncio
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache

from django.conf import settings
from django.db import transaction

INBOX = "inbox"
QUEUED_RUNS = "queued runs"

_Listener = Callable[[], object]
_listeners: dict[str, tuple[_Listener, ...]] = {}
_lock = threading.Lock()
_gathered = threading.local()


def run_events(run_id: str) -> str:
    return f"events {run_id}"


def run_status(run_id: str) -> str:
    return f"status {run_id}"


def run_wakeups(run_id: str) -> str:
    return f"wakeups {run_id}"


def announce(*topics: str) -> None:
    """Tell listeners once the current transaction has committed."""
    transaction.on_commit(lambda: _tell(topics), robust=True)
    if (gathered := getattr(_gathered, "topics", None)) is None:
        tell_other_processes(*topics)
    else:
        gathered.update(dict.fromkeys(topics))


@contextmanager
def gathering() -> Iterator[None]:
    """Inside a transaction: other processes get all its announcements in one statement."""
    _gathered.topics = topics = dict[str, None]()
    try:
        yield
    finally:
        del _gathered.topics
    tell_other_processes(*topics)


def tell_other_processes(*topics: str) -> None:
    if topics and settings.ON_POSTGRES:
        from agentrun_web.storage.postgres import relay

        relay.send(topics)


@cache
def hear_other_processes() -> None:
    if settings.ON_POSTGRES:
        from agentrun_web.storage.postgres import relay

        arguments = (_tell, lambda: _tell(tuple(_listeners)))
        threading.Thread(target=relay.listen, args=arguments, name="relay", daemon=True).start()


def _tell(topics: Iterable[str]) -> None:
    for topic in topics:
        for listener in _listeners.get(topic, ()):
            listener()


def subscribe_for_good(topic: str, listener: _Listener) -> None:
    """`listener` is called on the announcing thread, and must return at once."""
    with _lock:
        _listeners[topic] = (*_listeners.get(topic, ()), listener)


@contextmanager
def subscribe(topic: str, listener: _Listener) -> Iterator[None]:
    subscribe_for_good(topic, listener)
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
