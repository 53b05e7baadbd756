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
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from django.conf import settings
from django.db import (
    DEFAULT_DB_ALIAS,
    Error,
    OperationalError,
    connection,
    connections,
    transaction,
)
from django.db.backends.base.base import BaseDatabaseWrapper

from agentrun_web.storage import hub, locks
from agentrun_web.storage.statements import execute

T = TypeVar("T")


class _Job(NamedTuple):
    change: Callable[[], Any]
    reply: Callable[[Any], object]
    alongside: bool


_LONGEST_OUTAGE_S = 15.0
_MOST_JOBS_PER_COMMIT = 200
# Postgres checks each event's run with a query, and planning that anew took most of its time. A
# plan that is kept must not be the table scan that suited the first few runs.
_KEEP_PLANS = "SET plan_cache_mode = auto; SET enable_seqscan = off"
_jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
_topics: list[str] = []


def write(change: Callable[[], T]) -> T:
    """Make a change atomically and return once it is durable. Do slow work beforehand."""
    if threading.current_thread() is _thread:
        return change()
    return submit(change).result()


def submit(change: Callable[[], T], *, alongside: bool = False) -> Future[T]:
    """`alongside` is for a change to rows that no other change made alongside can touch."""
    future: Future[T] = Future()

    def unless_cancelled() -> T:
        if not future.set_running_or_notify_cancel():
            raise CancelledError
        return change()

    enqueue(unless_cancelled, partial(_settle, future), alongside=alongside)
    return future


def enqueue(
    change: Callable[[], T], reply: Callable[[T | Exception], object], *, alongside: bool
) -> None:
    """`reply` is called on the writer's thread. It must return at once, and never raise."""
    _jobs.put(_Job(change, reply, alongside))


def _settle(future: Future[T], outcome: T | Exception) -> None:
    with suppress(InvalidStateError):  # it was cancelled
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)


def _serve() -> None:
    hub.gather_into(_topics)
    database = connections[DEFAULT_DB_ALIAS]
    while True:
        jobs = [_jobs.get()]
        while len(jobs) < _MOST_JOBS_PER_COMMIT and not _jobs.empty():
            jobs.append(_jobs.get())
        for job, outcome in zip(jobs, _commit(database, jobs), strict=True):
            job.reply(outcome)
        del jobs, job, outcome  # they may hold a large input


def _commit(database: BaseDatabaseWrapper, jobs: list[_Job]) -> list[object]:
    try:
        _begin(database)
        locks.hold(locks.WRITING, shared=all(job.alongside for job in jobs))
        outcomes = [apart(job.change) for job in jobs] if jobs[1:] else [jobs[0].change()]
        database.validate_no_broken_transaction()
        topics = dict.fromkeys(_topics)
        hub.tell_other_processes(*topics)
        database.commit()
    except Exception as error:
        _roll_back(database)
        return [error] * len(jobs)
    finally:
        _topics.clear()
    hub.tell(topics)
    return outcomes


def _begin(database: BaseDatabaseWrapper) -> None:
    """By hand, since `atomic` would add a fifth to the time of a small commit."""
    if settings.ON_POSTGRES:
        _reach(database)
    if database.connection is None or database.autocommit:
        if settings.ON_POSTGRES:
            with database.cursor() as cursor:
                cursor.execute(_KEEP_PLANS)
        database.set_autocommit(False)
    if not settings.ON_POSTGRES:
        execute("BEGIN IMMEDIATE", ())


def _roll_back(database: BaseDatabaseWrapper) -> None:
    with suppress(Error):
        database.rollback()
    if database.errors_occurred:
        database.close()


def _reach(database: BaseDatabaseWrapper) -> None:
    """Waits out a restart of Postgres: the answer to a payment may be among these changes."""
    give_up_at = time.monotonic() + _LONGEST_OUTAGE_S
    while True:
        try:
            database.close_if_health_check_failed()
            database.ensure_connection()
            return
        except OperationalError:
            if time.monotonic() > give_up_at:
                raise
            time.sleep(0.1)


def apart(change: Callable[[], T]) -> T | Exception:
    """Inside a write: if `change` fails, undo it alone and return the error."""
    try:
        with transaction.atomic():
            return change()
    except Exception as error:
        # A full disk rolls back the whole transaction, and so the changes before this one too.
        if connection.needs_rollback:
            raise
        return error


_thread = threading.Thread(target=_serve, name="writer", daemon=True)
_thread.start()
