"""Locks among the processes that share a Postgres database. SQLite's own lock does for all."""

import zlib

from django.conf import settings
from django.db import connection

WRITING = "writing"


def hold(name: str, *, shared: bool = False) -> None:
    """Wait for the lock, and keep it until the current transaction ends."""
    if settings.ON_POSTGRES:
        function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}({number_of(name)})")


def number_of(name: str) -> int:
    return zlib.crc32(name.encode())


def allow_long_transactions() -> None:
    """For this thread's connection, which is about to migrate or copy a whole database."""
    if settings.ON_POSTGRES:
        with connection.cursor() as cursor:
            cursor.execute("SET idle_in_transaction_session_timeout = 0; SET tcp_user_timeout = 0")
