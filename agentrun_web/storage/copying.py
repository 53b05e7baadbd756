"""Copies every row between the Postgres database and a SQLite file of the same release."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

from agentrun_web.storage import locks
from agentrun_web.storage.statements import execute

_FILE = "file"
_ROWS_AT_ONCE = 50  # a row may hold a file of 20 MB
_SMALL_ROWS_AT_ONCE = {"runs_event": 2000, "runs_run": 2000}
_ALIKE_IN_BOTH = {
    *(models.CharField, models.TextField, models.BinaryField, models.BooleanField),
    *(models.BigAutoField, models.BigIntegerField, models.PositiveIntegerField),
}


def copy_to_file(path: Path) -> None:
    """As the database was at one moment, while others go on writing."""
    with _opened(path), transaction.atomic():
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        _copy(DEFAULT_DB_ALIAS, _FILE)


def copy_from_file(path: Path) -> None:
    """Replaces all that the database holds, or fails and changes nothing."""
    with _opened(path), transaction.atomic():
        locks.hold(locks.WRITING)
        # Each row's references are checked by a query, which would be planned anew each time.
        execute("SET LOCAL plan_cache_mode = auto", ())
        _copy(_FILE, DEFAULT_DB_ALIAS)
    execute("ANALYZE", ())  # or queries are planned blind until autovacuum comes by


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    roomy = {"init_command": "PRAGMA cache_size = -64000"}  # in KB, for the indexes being filled
    file = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": roomy}
    connections.settings[_FILE] = connections.configure_settings({"default": file})["default"]
    locks.allow_long_transactions()
    try:
        yield
    finally:
        connections[_FILE].close()


def _copy(source: str, target: str) -> None:
    with transaction.atomic(using=target):  # references are checked only as this commits
        for model in apps.get_models(include_auto_created=True):
            # The storage app's rows are about processes, and those stay behind.
            if model._meta.managed and model._meta.app_label != "storage":
                _copy_table(model, connections[source], connections[target])


def _copy_table(
    model: type[Model], source: BaseDatabaseWrapper, target: BaseDatabaseWrapper
) -> None:
    fields = model._meta.local_concrete_fields
    stored = model._base_manager.using(source.alias).values_list(*(one.attname for one in fields))
    table = model._meta.db_table
    rows = _prepared(stored.iterator(_SMALL_ROWS_AT_ONCE.get(table, _ROWS_AT_ONCE)), fields, target)
    _replace_rows(target, table, [str(field.column) for field in fields], rows)
    if counter := model._meta.auto_field:
        # Not just past the highest: a revoked token's id must never become another token's.
        _set_last_id(target, table, str(counter.column), _last_id(source, table, counter.column))


def _prepared(
    rows: Iterable[Sequence[Any]], fields: Sequence[Any], target: BaseDatabaseWrapper
) -> Iterator[Sequence[Any]]:
    differing = [
        (at, field)
        for at, field in enumerate(fields)
        if type(getattr(field, "target_field", field)) not in _ALIKE_IN_BOTH
    ]
    for row in map(list, rows):
        for at, field in differing:
            row[at] = field.get_db_prep_save(row[at], target)
        yield row


def _replace_rows(
    target: BaseDatabaseWrapper, table: str, columns: list[str], rows: Iterable[Sequence[Any]]
) -> None:
    table, names = target.ops.quote_name(table), ", ".join(map(target.ops.quote_name, columns))
    with target.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")
        if target.vendor == "sqlite":
            marks = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks})", rows)  # type: ignore[arg-type]
            return
        with target.wrap_database_errors, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _last_id(source: BaseDatabaseWrapper, table: str, column: str | None) -> int:
    with source.cursor() as cursor:
        if source.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            statement = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(statement, [table, column])
        return int(cursor.fetchone()[0] or 0)


def _set_last_id(target: BaseDatabaseWrapper, table: str, column: str, last: int) -> None:
    with target.cursor() as cursor:
        if target.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
        else:
            statement = "SELECT setval(pg_get_serial_sequence(%s, %s), %s, false)"
            cursor.execute(statement, [table, column, last + 1])
