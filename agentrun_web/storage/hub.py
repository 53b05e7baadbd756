"""Tells the parts of this process, and on Postgres of all others, that something has changed.

An announcement carries no data: listeners read the database. So a burst collapses into one read,
and a slow listener can neither lose anything nor hold up a writer.
"""

import asyncio
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from django.conf import settings
from django.db import transaction

INBOX = "inbox"
QUEUED_RUNS = "queued runs"

_Listener = Callable[[], object]
_Subscription = tuple[_Listener, asyncio.AbstractEventLoop | None]
_subscriptions: dict[str, tuple[_Subscription, ...]] = {}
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
    if (gathered := getattr(_gathered, "topics", None)) is None:
        transaction.on_commit(lambda: tell(topics))
        tell_other_processes(*topics)
    else:
        gathered.extend(topics)


def gather_into(topics: list[str]) -> None:
    """From now on this thread's announcements only go there, and it must pass them on itself."""
    _gathered.topics = topics


def tell_other_processes(*topics: str) -> None:
    if topics and settings.ON_POSTGRES:
        from agentrun_web.storage.postgres import relay

        relay.send(topics)


@cache
def hear_other_processes() -> None:
    if settings.ON_POSTGRES:
        from agentrun_web.storage.postgres import relay

        arguments = (tell, lambda: tell(tuple(_subscriptions)))
        threading.Thread(target=relay.listen, args=arguments, name="relay", daemon=True).start()


def tell(topics: Iterable[str]) -> None:
    """Tell this process. Each event loop is woken once, and after the other listeners."""
    by_loop: dict[asyncio.AbstractEventLoop, list[_Listener]] = {}
    for topic in topics:
        for listener, loop in _subscriptions.get(topic, ()):
            if loop:
                by_loop.setdefault(loop, []).append(listener)
            else:
                listener()
    for loop, listeners in by_loop.items():
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(_call_each, listeners)


def _call_each(listeners: list[_Listener]) -> None:
    for listener in listeners:
        listener()


class Subscription:
    """Lasts for a `with` block. `listener` must return at once, and never raise."""

    def __init__(
        self, topic: str, listener: _Listener, loop: asyncio.AbstractEventLoop | None = None
    ) -> None:
        """With no `loop`, it is called on the announcing thread."""
        self._topic, self._entry = topic, (listener, loop)

    def __enter__(self) -> None:
        with _lock:
            _subscriptions[self._topic] = (*_subscriptions.get(self._topic, ()), self._entry)

    def __exit__(self, *error: object) -> None:
        with _lock:
            if others := [one for one in _subscriptions[self._topic] if one is not self._entry]:
                _subscriptions[self._topic] = tuple(others)
            else:
                del _subscriptions[self._topic]


def subscribe_for_good(topic: str, listener: _Listener) -> None:
    Subscription(topic, listener).__enter__()


def subscribe_on_loop(topic: str, listener: _Listener) -> Subscription:
    return Subscription(topic, listener, asyncio.get_running_loop())


@contextmanager
def watch(topic: str) -> Iterator[asyncio.Event]:
    """An event that each announcement sets. Clear it before reading, then wait for it."""
    changed = asyncio.Event()
    with subscribe_on_loop(topic, changed.set):
        yield changed
