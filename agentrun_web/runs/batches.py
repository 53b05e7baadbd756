"""Storing sealed events, on the writer's thread, for the owners of many runs at once."""

from collections.abc import Callable
from dataclasses import dataclass, field

from django.db import connection, transaction

from agentrun_web.runs.models import Status
from agentrun_web.storage import hub
from agentrun_web.storage.statements import execute, insert_rows, marks

_EVENT_COLUMNS = "run_id, seq, at_us, type, label, path, request, digest, hash, parts, payload"
_PART_COLUMNS = "run_id, digest, parts, payload"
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
    insert_rows("runs_event", _EVENT_COLUMNS, rows.events)
    insert_rows("runs_part", _PART_COLUMNS, rows.parts)


def _owners(run_ids: list[str]) -> dict[tuple[str, int], bool]:
    """Whether each running run is stopping, by its id and epoch."""
    sql = f"SELECT id, epoch, stopping, status FROM runs_run WHERE id IN ({marks(len(run_ids))})"
    rows = execute(sql, run_ids).fetchall()
    return {(row[0], row[1]): bool(row[2]) for row in rows if row[3] == Status.RUNNING}


def _make_changes(batch: Batch) -> bool:
    """In a savepoint, so that one run's fault does not undo the other runs' events."""
    if not batch.changes and not batch.closing:
        return False
    with transaction.atomic():
        for change in batch.changes:
            change()
        return batch.closing is not None and batch.closing.change()
