"""The writer's transactions and savepoints, by hand: `atomic` adds a fifth to a small commit."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from django.conf import settings
from django.db import Error, OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper

from agentrun_web.storage.statements import execute, this_threads_database

T = TypeVar("T")

_LONGEST_OUTAGE_S = 15.0
# Postgres checks each event's run with a query, and planning that anew took most of its time. A
# plan that is kept must not be the table scan that suited the first few runs.
_KEEP_PLANS = "SET plan_cache_mode = auto; SET enable_seqscan = off"


def begin(database: BaseDatabaseWrapper) -> None:
    """`database` stays out of autocommit, so an `atomic` within is a savepoint."""
    if settings.ON_POSTGRES:
        _reach(database)
    if database.connection is None or database.autocommit:
        if settings.ON_POSTGRES:
            execute(_KEEP_PLANS, ())
        database.set_autocommit(False)
    if not settings.ON_POSTGRES:  # psycopg begins by itself
        execute("BEGIN IMMEDIATE", ())


def commit(database: BaseDatabaseWrapper) -> None:
    database.validate_no_broken_transaction()
    database.commit()


def roll_back(database: BaseDatabaseWrapper) -> None:
    database.in_atomic_block = False  # an `atomic` that fails to make its savepoint leaves it set
    with suppress(Error):
        database.rollback()
    if database.errors_occurred:
        database.close()


def apart(change: Callable[[], T]) -> T | Exception:
    """Inside a write: if `change` fails, undo it alone and return the error."""
    database = this_threads_database()
    execute("SAVEPOINT apart", ())
    try:
        outcome = change()
        database.validate_no_broken_transaction()
        execute("RELEASE apart", ())
    except Exception as error:
        try:
            execute("ROLLBACK TO apart", ())
        except Error:  # a full disk rolls back the whole transaction, with the changes before this
            raise error from None
        execute("RELEASE apart", ())
        database.needs_rollback = False
        return error
    return outcome


def _reach(postgres: Any) -> None:
    """Waits out a restart: the answer to a payment may be among these changes."""
    give_up_at = time.monotonic() + _LONGEST_OUTAGE_S
    while True:
        try:
            postgres.close_if_hung_up()
            postgres.ensure_connection()
            return
        except OperationalError:
            if time.monotonic() > give_up_at:
                raise
            time.sleep(0.1)
