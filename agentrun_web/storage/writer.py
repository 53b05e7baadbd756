"""One thread makes this process's changes, many to a transaction.

SQLite allows one writer, and a durable commit costs the same for one row as for a thousand. So
changes queue here instead of competing for the lock. Each succeeds or fails on its own, and its
caller hears only after the commit.
"""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

from django.db import connection, transaction

T = TypeVar("T")
_Job = tuple[Callable[[], Any], Future[Any]]

_MOST_JOBS_PER_COMMIT = 200
_jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()


def write(change: Callable[[], T]) -> T:
    """Make a change atomically and return once it is durable. Do slow work beforehand."""
    if threading.current_thread() is _thread:
        return change()
    return submit(change).result()


def submit(change: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    _jobs.put((change, future))
    return future


def _serve() -> None:
    while True:
        jobs = [_jobs.get()]
        while len(jobs) < _MOST_JOBS_PER_COMMIT and not _jobs.empty():
            jobs.append(_jobs.get())
        _commit([job for job in jobs if job[1].set_running_or_notify_cancel()])


def _commit(jobs: list[_Job]) -> None:
    try:
        with transaction.atomic():
            replies = [_attempt(job, alone=len(jobs) == 1) for job in jobs]
    except Exception as error:
        replies = [partial(future.set_exception, error) for _, future in jobs]
        if connection.errors_occurred:
            connection.close()
    for reply in replies:
        reply()


def _attempt(job: _Job, *, alone: bool) -> Callable[[], None]:
    change, future = job
    try:
        with nullcontext() if alone else transaction.atomic():
            return partial(future.set_result, change())
    except Exception as error:
        # A full disk rolls back the whole transaction, and so the changes before this one too.
        if alone or connection.needs_rollback:
            raise
        return partial(future.set_exception, error)


_thread = threading.Thread(target=_serve, name="writer", daemon=True)
_thread.start()
