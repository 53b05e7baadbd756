"""One thread makes this process's changes, many to a transaction.

SQLite allows one writer, and a durable commit costs the same for one row as for a thousand. So
changes queue here instead of competing for the lock. Each succeeds or fails on its own, and its
caller hears only after the commit.

On Postgres the writers of all processes take turns at one lock, so a change that checks and then
writes is as safe there. Only claims and journals, the bulk of the work, are written side by side.
"""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple, TypeVar

from django.conf import settings
from django.db import OperationalError, connection, transaction

from agentrun_web.storage import hub, locks

T = TypeVar("T")


class _Job(NamedTuple):
    change: Callable[[], Any]
    future: Future[Any]
    alongside: bool


_LONGEST_OUTAGE_S = 15.0
_MOST_JOBS_PER_COMMIT = 200
_jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()


def write(change: Callable[[], T]) -> T:
    """Make a change atomically and return once it is durable. Do slow work beforehand."""
    if threading.current_thread() is _thread:
        return change()
    return submit(change).result()


def submit(change: Callable[[], T], *, alongside: bool = False) -> Future[T]:
    """`alongside` is for a change to rows that no other change made alongside can touch."""
    future: Future[T] = Future()
    _jobs.put(_Job(change, future, alongside))
    return future


def _serve() -> None:
    while True:
        jobs = [_jobs.get()]
        while len(jobs) < _MOST_JOBS_PER_COMMIT and not _jobs.empty():
            jobs.append(_jobs.get())
        _commit([job for job in jobs if job.future.set_running_or_notify_cancel()])


def _commit(jobs: list[_Job]) -> None:
    try:
        _connect()
        with transaction.atomic(), hub.gathering():
            locks.hold(locks.WRITING, shared=all(job.alongside for job in jobs))
            replies = [_attempt(job, alone=len(jobs) == 1) for job in jobs]
    except Exception as error:
        replies = [partial(job.future.set_exception, error) for job in jobs]
        if connection.errors_occurred:
            connection.close()
    for reply in replies:
        reply()


def _connect() -> None:
    """Waits out a restart of Postgres: the answer to a payment may be among these changes."""
    give_up_at = time.monotonic() + _LONGEST_OUTAGE_S
    while settings.ON_POSTGRES:
        try:
            connection.close_if_health_check_failed()
            connection.ensure_connection()
            return
        except OperationalError:
            if time.monotonic() > give_up_at:
                raise
            time.sleep(0.1)


def _attempt(job: _Job, *, alone: bool) -> Callable[[], None]:
    change, future, _ = job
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
