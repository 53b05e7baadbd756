"""Storing sealed events, on the writer's thread, for the owners of many runs at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import Field, Model

from agentrun_web.runs.models import Status
from agentrun_web.storage import hub

_EVENT_COLUMNS = "run_id, seq, at_us, type, label, path, request, digest, hash, parts, payload"
_PART_COLUMNS = "run_id, digest, parts, payload"
# One statement for many rows: `executemany` gives up the GIL at each, and must queue for it again.
_ROWS_PER_STATEMENT = 64

_Row = tuple[str | int | bytes, ...]


@dataclass(slots=True)
class Rows:
    events: list[_Row] = field(default_factory=list)
    parts: list[_Row] = field(default_factory=list)


@dataclass(slots=True)
class Closing:
    rows: Rows
    change: Callable[[], bool]


@dataclass(slots=True)
class Batch:
    run_id: str
    epoch: int
    rows: Rows = field(default_factory=Rows)
    changes: list[Callable[[], object]] = field(default_factory=list)
    closing: Closing | None = None


@dataclass(slots=True)
class Receipt:
    owned: bool
    stopping: bool = False
    closed: bool = False


def store_batches(batches: list[Batch]) -> list[Receipt | Exception]:
    owners = _owners([batch.run_id for batch in batches])
    outcomes: list[Receipt | Exception] = []
    rows = Rows()
    for batch in batches:
        stopping = owners.get((batch.run_id, batch.epoch))
        if stopping is None:
            outcomes.append(Receipt(owned=False))
            continue
        try:
            closed = _make_changes(batch)
        except Exception as error:
            if connection.needs_rollback:
                raise
            outcomes.append(error)
            continue
        for more in (batch.rows, batch.closing.rows) if batch.closing and closed else (batch.rows,):
            rows.events += more.events
            rows.parts += more.parts
        outcomes.append(Receipt(owned=True, stopping=stopping, closed=closed))
    insert(rows)
    hub.announce(*(hub.run_events(batch.run_id) for batch in batches))
    return outcomes


def insert(rows: Rows) -> None:
    _insert("runs_event", _EVENT_COLUMNS, rows.events)
    _insert("runs_part", _PART_COLUMNS, rows.parts)


def inserting(objects: Sequence[Model]) -> Callable[[], None]:
    """Like `bulk_create`, but the values are prepared now, so as not to hold up the writer."""
    table, database = objects[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields = [one for one in table.concrete_fields if one is not table.auto_field]

    def stored(value: object, field: "Field[Any, Any]") -> Any:
        is_plain = value is None or type(value) in (str, int, bool)
        return value if is_plain else field.get_db_prep_save(value, database)

    rows = [tuple(stored(getattr(row, one.attname), one) for one in fields) for row in objects]
    columns = ", ".join(database.ops.quote_name(str(one.column)) for one in fields)
    return partial(_insert, table.db_table, columns, rows)


def _owners(run_ids: list[str]) -> dict[tuple[str, int], bool]:
    """Whether each running run is stopping, by its id and epoch."""
    marks = ", ".join(["%s"] * len(run_ids))
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT id, epoch, stopping, status FROM runs_run WHERE id IN ({marks})", run_ids
        )
        return {(row[0], row[1]): row[2] for row in cursor.fetchall() if row[3] == Status.RUNNING}


def _make_changes(batch: Batch) -> bool:
    """In a savepoint, so that one run's fault does not undo the other runs' events."""
    if not batch.changes and not batch.closing:
        return False
    with transaction.atomic():
        for change in batch.changes:
            change()
        return batch.closing is not None and batch.closing.change()


def _insert(table: str, columns: str, rows: list[_Row]) -> None:
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        chunk = rows[start : start + _ROWS_PER_STATEMENT]
        values = ", ".join([f"({', '.join(['%s'] * len(chunk[0]))})"] * len(chunk))
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {table} ({columns}) VALUES {values}",
                [value for row in chunk for value in row],
            )
