"""One thread makes this process's changes, many to a transaction.

SQLite allows one writer, and a durable commit costs the same for one row as for a thousand. So
changes queue here instead of competing for the lock. Each succeeds or fails on its own, and its
caller hears only after the commit.

On Postgres the writers of all processes take turns at one lock, so a change that checks and then
writes is as safe there. Only plain starts, claims and journals are written side by side.
"""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

from agentrun_web.storage import hub, locks, transactions
from agentrun_web.storage.transactions import apart

T = TypeVar("T")


class _Job(NamedTuple):
    change: Callable[[], Any]
    reply: Callable[[Any], object]
    alongside: bool


_MOST_JOBS_PER_COMMIT = 200
_jobs: queue.SimpleQueue[_Job] = queue.SimpleQueue()
_topics: list[str] = []
_followers: dict[str, "Follower"] = {}


def write(change: Callable[[], T]) -> T:
    """Make a change atomically and return once it is durable. Do slow work beforehand."""
    if threading.current_thread() is _thread:
        return change()
    return submit(change).result()


def submit(change: Callable[[], T], *, alongside: bool = False) -> Future[T]:
    """`alongside` is for a change to rows that no other change made alongside can touch."""
    job, future = _job_for(change, alongside)
    _jobs.put(job)
    return future


class Follower:
    """Makes each of its changes in the next commit that announces `topic`, and so saves one."""

    def __init__(self, topic: str) -> None:
        self.is_due = True
        """The topic has been announced since the last change, so the next need not wait."""
        self.waiting: _Job | None = None
        _followers[topic] = self

    def submit(self, change: Callable[[], T]) -> Future[T]:
        self.waiting, future = _job_for(change, alongside=True)
        if self.is_due:
            submit(lambda: None, alongside=True)
        return future


def _job_for(change: Callable[[], T], alongside: bool) -> tuple[_Job, Future[T]]:
    future: Future[T] = Future()

    def unless_cancelled() -> T:
        if not future.set_running_or_notify_cancel():
            raise CancelledError
        return change()

    return _Job(unless_cancelled, partial(_settle, future), alongside), future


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
        outcomes = _commit(database, jobs)
        for job, outcome in zip(jobs, outcomes, strict=True):
            job.reply(outcome)
        del jobs, job, outcomes, outcome  # they may hold a large input


def _commit(database: BaseDatabaseWrapper, jobs: list[_Job]) -> list[object]:
    """Followers that join in are added to `jobs`."""
    try:
        transactions.begin(database)
        locks.hold(locks.WRITING, shared=all(job.alongside for job in jobs))
        outcomes = [apart(job.change) for job in jobs] if jobs[1:] else [jobs[0].change()]
        for topic, follower in tuple(_followers.items()):
            if topic in _topics:
                follower.is_due = True
            if follower.is_due and (job := follower.waiting):
                follower.is_due, follower.waiting = False, None
                jobs.append(job)
                outcomes.append(apart(job.change))
        topics = dict.fromkeys(_topics)
        hub.tell_other_processes(*topics)
        transactions.commit(database)
    except Exception as error:
        transactions.roll_back(database)
        return [error] * len(jobs)
    finally:
        _topics.clear()
    hub.tell(topics)
    return outcomes


_thread = threading.Thread(target=_serve, name="writer", daemon=True)
_thread.start()
