"""For the few statements that every run needs: the ORM takes ten times longer to build one than
the database takes to answer it."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model, QuerySet
from django.db.models.query import RelatedPopulator

M = TypeVar("M", bound=Model)
Row = tuple[Any, ...]

# One statement for many rows: `executemany` gives up the GIL at each, and must queue for it again.
_ROWS_PER_STATEMENT = 64
_KEY = "\N{OBJECT REPLACEMENT CHARACTER}"
_PLAIN = (str, int, bool, type(None))


def execute(sql: str, values: Sequence[object]) -> Any:
    """Returns the driver's cursor. Mark values with %s."""
    database = connections[DEFAULT_DB_ALIAS]
    database.close_if_health_check_failed()
    if database.connection is None:
        database.ensure_connection()
    with database.wrap_database_errors:
        return database.connection.execute(_in_dialect(sql), values)


@lru_cache(maxsize=1024)
def _in_dialect(sql: str) -> str:
    return sql if settings.ON_POSTGRES else sql.replace("%s", "?")


def marks(count: int) -> str:
    return ", ".join(["%s"] * count)


def insert_rows(table: str, columns: str, rows: Sequence[Row]) -> None:
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        chunk = rows[start : start + _ROWS_PER_STATEMENT]
        execute(
            _insertion(table, columns, len(chunk[0]), len(chunk)), list(chain.from_iterable(chunk))
        )


@lru_cache(maxsize=1024)
def _insertion(table: str, columns: str, width: int, height: int) -> str:
    return f"INSERT INTO {table} ({columns}) VALUES " + ", ".join([f"({marks(width)})"] * height)


def stored(field: "Field[Any, Any]", value: object) -> object:
    return (
        value
        if type(value) in _PLAIN
        else field.get_db_prep_save(value, connections[DEFAULT_DB_ALIAS])
    )


@lru_cache
def _columns(model: type[Model]) -> tuple[list["Field[Any, Any]"], str]:
    fields = [one for one in model._meta.concrete_fields if one is not model._meta.auto_field]
    return fields, ", ".join(f'"{one.column}"' for one in fields)


def inserting(objects: Sequence[Model]) -> Callable[[], None]:
    """Like `bulk_create`, but the values are prepared now, so as not to hold up the writer."""
    fields, columns = _columns(type(objects[0]))
    rows = [tuple([stored(one, getattr(row, one.attname)) for one in fields]) for row in objects]
    for row in objects:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return partial(insert_rows, objects[0]._meta.db_table, columns, rows)


def updating(model: type[Model], condition: str, key: object, **changes: object) -> int:
    """How many rows it changed. `condition` is SQL with one value, `key`."""
    values = [stored(model._meta.get_field(name), one) for name, one in changes.items()]  # type: ignore[arg-type]
    assignments = ", ".join(f"{name} = %s" for name in changes)
    sql = f"UPDATE {model._meta.db_table} SET {assignments} WHERE {condition}"
    return int(execute(sql, [*values, key]).rowcount)


class Lookup(Generic[M]):
    """A query by one text key. The ORM compiles it once, and makes the models as it always does."""

    def __init__(self, query: Callable[[str], QuerySet[M]]) -> None:
        self._query = query

    @cached_property
    def _compiled(self) -> tuple[Any, str, Sequence[object], Any, list[Any]]:
        compiler: Any = self._query(_KEY).query.get_compiler(DEFAULT_DB_ALIAS)
        sql, values = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        related = compiler.klass_info.get("related_klass_infos", ())
        joined = [RelatedPopulator(one, compiler.select, DEFAULT_DB_ALIAS) for one in related]  # type: ignore[call-arg]
        return compiler, sql, values, converters, joined

    def first(self, key: str) -> M | None:
        compiler, sql, values, converters, joined = self._compiled
        rows = execute(sql, [key if value == _KEY else value for value in values]).fetchall()
        for row in compiler.apply_converters(rows, converters):
            own = compiler.klass_info["select_fields"]
            names = [compiler.select[at][0].target.attname for at in own]
            found: M = compiler.klass_info["model"].from_db(
                DEFAULT_DB_ALIAS, names, [row[at] for at in own]
            )
            for relation in joined:
                relation.populate(row, found)
            return found
        return None
