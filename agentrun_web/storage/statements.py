"""For the few statements that every run needs: the ORM takes ten times longer to build one than
the database takes to answer it."""

import re
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain, count
from operator import attrgetter, methodcaller
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, Model

from agentrun_web.storage.instances import mark_stored

Row = tuple[Any, ...]

# One statement for many rows: `executemany` gives up the GIL at each, and must queue for it again.
_ROWS_PER_STATEMENT = 64
AS_TIME = "::timestamptz" if settings.ON_POSTGRES else ""
"""Follows a time that comes from `VALUES`, where Postgres cannot tell its type."""
_PLAIN = {str, int, bool, type(None)}

_cursor_of: Callable[[Any], Any] = methodcaller("cursor")
if settings.ON_POSTGRES:
    # It sends the values apart from the statement. Django's cursor quotes each into it, in Python.
    from psycopg import RawCursor

    _cursor_of = RawCursor


class _OfThisThread(threading.local):
    """Django's own way to a thread's connection takes as long as a simple query."""

    def __init__(self) -> None:
        self.database = connections[DEFAULT_DB_ALIAS]


_thread = _OfThisThread()


def this_threads_database() -> BaseDatabaseWrapper:
    return _thread.database


def execute(sql: str, values: Sequence[object]) -> Any:
    """Returns the driver's cursor. Mark values with %s."""
    database = _thread.database
    database.close_if_health_check_failed()
    if database.connection is None:
        database.ensure_connection()
    with database.wrap_database_errors:
        return _cursor_of(database.connection).execute(_in_dialect(sql), values)


@lru_cache(maxsize=1024)
def _in_dialect(sql: str) -> str:
    if not settings.ON_POSTGRES:
        return sql.replace("%s", "?")
    numbers = count(1)
    return re.sub("%s", lambda _: f"${next(numbers)}", sql)


def marks(values: int) -> str:
    return ", ".join(["%s"] * values)


def insert_rows(table: str, columns: str, rows: Sequence[Sequence[Any]]) -> None:
    with_rows(f"INSERT INTO {table} ({columns}) VALUES %rows", rows)


def with_rows(
    sql: str, rows: Sequence[Sequence[Any]], at_once: int = _ROWS_PER_STATEMENT
) -> list[Row]:
    """Execute it until it has had all the rows. Mark the list after `VALUES` with %rows."""
    found: list[Row] = []
    for start in range(0, len(rows), at_once):
        chunk = rows[start : start + at_once]
        values = list(chain.from_iterable(chunk))
        if (cursor := execute(_with_marks(sql, len(chunk[0]), len(chunk)), values)).description:
            found += cursor.fetchall()
    return found


@lru_cache(maxsize=1024)
def _with_marks(sql: str, width: int, height: int) -> str:
    return sql.replace("%rows", ", ".join([f"({marks(width)})"] * height))


def stored(field: "Field[Any, Any]", value: object) -> object:
    return value if type(value) in _PLAIN else field.get_db_prep_save(value, _thread.database)


@lru_cache
def _columns(model: type[Model]) -> tuple[list["Field[Any, Any]"], str]:
    fields = [one for one in model._meta.concrete_fields if one is not model._meta.auto_field]
    return fields, ", ".join(f'"{one.column}"' for one in fields)


def inserting(objects: Sequence[Model]) -> Callable[[], None]:
    """Like `bulk_create`, but the values are prepared now, so as not to hold up the writer."""
    fields, columns = _columns(type(objects[0]))
    values_of = attrgetter(*(one.attname for one in fields))
    rows = [
        [
            value if type(value) in _PLAIN else stored(field, value)
            for field, value in zip(fields, values_of(row), strict=True)
        ]
        for row in objects
    ]
    for row in objects:
        mark_stored(row)
    return partial(insert_rows, objects[0]._meta.db_table, columns, rows)


def updating(model: type[Model], condition: str, key: object, **changes: object) -> int:
    """How many rows it changed. `condition` is SQL with one value, `key`."""
    values = [stored(model._meta.get_field(name), one) for name, one in changes.items()]  # type: ignore[arg-type]
    assignments = ", ".join(f"{name} = %s" for name in changes)
    sql = f"UPDATE {model._meta.db_table} SET {assignments} WHERE {condition}"
    return int(execute(sql, [*values, key]).rowcount)
