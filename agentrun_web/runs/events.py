"""Reading journals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from django.db.models import QuerySet

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.runs.models import EventRow
from agentrun_web.runs.payloads import Stored, join
from agentrun_web.storage.statements import Row, execute, marks, with_rows

_EPOCH = datetime.fromtimestamp(0, UTC)
_HEADER = ("run_id", "seq", "at_us", "type", "label", "path", "request", "digest", "hash")
_COLUMNS = (*_HEADER, "parts", "payload")
_LAST_SEQ = 2**31
_BYTES_PER_PORTION = 1_000_000  # WebSocket libraries often refuse over 1 MiB
_AT = f"""
    WITH wanted (run_id, seq) AS (VALUES %rows)
    SELECT {", ".join(_COLUMNS)} FROM wanted JOIN runs_event USING (run_id, seq)
"""
_PARTS = """
    WITH wanted (run_id, digest) AS (VALUES %rows)
    SELECT run_id, digest, parts, payload FROM wanted JOIN runs_part USING (run_id, digest)
"""


class Parts:
    """The large values of the payloads being read, each fetched and decoded once."""

    def __init__(self) -> None:
        self._stored: dict[str, Stored] = {}
        self._values: dict[str, Json] = {}

    def fetch(self, holders: Iterable[tuple[str, Stored]]) -> None:
        wanted = [
            (run_id, digest)
            for run_id, stored in holders
            if stored.parts
            for _, digest in codec.decode(stored.parts)
            if digest not in self._stored
        ]
        wanted = list(dict.fromkeys(wanted))
        if rows := with_rows(_PARTS, wanted):
            self._stored.update((row[1], Stored(*row[2:])) for row in rows)
            self.fetch((run_id, self._stored[digest]) for run_id, digest, *_ in rows)

    def value(self, digest: str) -> Json:
        if digest not in self._values:
            self._values[digest] = join(self._stored[digest], self.value)
        return self._values[digest]

    def digests(self) -> set[str]:
        return set(self._stored)


@dataclass
class Event:
    run_id: str
    seq: int
    at_us: int
    type: str
    label: str
    path: str
    request: str
    digest: bytes
    hash: bytes
    stored: Stored
    parts: Parts

    @property
    def at(self) -> datetime:
        return _EPOCH + timedelta(microseconds=self.at_us)

    @property
    def is_erased(self) -> bool:
        return not self.stored.payload

    @cached_property
    def detail(self) -> JsonObject:
        """Large values are shared between events: never change it."""
        detail: JsonObject = {} if self.is_erased else join(self.stored, self.parts.value)
        return detail

    def to_json(self) -> JsonObject:
        return {
            "seq": self.seq,
            "at": self.at.isoformat(),
            "type": self.type,
            "label": self.label,
            "executionPath": self.path,
            "detail": self.detail,
        }


def load(rows: QuerySet[EventRow]) -> list[Event]:
    """The events that a query finds, with their large values."""
    return _events(rows.values_list(*_COLUMNS))


def _events(rows: Iterable[Row]) -> list[Event]:
    parts = Parts()
    events = [_event(row, parts) for row in rows]
    parts.fetch((event.run_id, event.stored) for event in events)
    return events


def _event(row: Row, parts: Parts) -> Event:
    return Event(*row[:-2], Stored(*row[-2:]), parts)  # type: ignore[call-arg]


def _rows(condition: str, *values: object) -> list[Row]:
    sql = f"SELECT {', '.join(_COLUMNS)} FROM runs_event WHERE {condition}"
    return list(execute(sql, values).fetchall())


def _where(condition: str, *values: object) -> list[Event]:
    return _events(_rows(condition, *values))


def events_of(run_id: str, *, limit: int = _LAST_SEQ) -> list[Event]:
    return _events(_rows_after(run_id, 0, limit))


def _rows_after(run_id: str, after: int, limit: int) -> list[Row]:
    after = min(max(after, 0), _LAST_SEQ)
    return _rows(
        "run_id = %s AND seq > %s AND seq <= %s ORDER BY seq", run_id, after, after + limit
    )


def portion_of(run_id: str, *, after: int, most: int) -> tuple[list[JsonObject], bool]:
    """The next events as JSON, and whether there are more. Only a single one is ever over 1 MB.

    A count is too weak a bound: a large value is stored once, but told by each event that has it.
    """
    rows, parts, room = _rows_after(run_id, after, most + 1), Parts(), _BYTES_PER_PORTION
    told: list[JsonObject] = []
    for row in rows[:most]:
        event = _event(row, parts)
        if event.stored.parts:
            parts.fetch([(run_id, event.stored)])
        room -= len(codec.encode(one := event.to_json()))
        if room < 0 and told:
            break
        told.append(one)
        if room < 0:
            break
    return told, len(told) < len(rows)


def events_of_all(run_ids: Sequence[str]) -> list[Event]:
    return (
        _where(f"run_id IN ({marks(len(run_ids))}) ORDER BY run_id, seq", *run_ids)
        if run_ids
        else []
    )


def events_at(keys: Sequence[tuple[str, int]]) -> list[Event]:
    """Each key is a run's id and a `seq`."""
    return _events(with_rows(_AT, list(dict.fromkeys(keys)), len(keys))) if keys else []


def event_at(run_id: str, seq: int) -> Event:
    return events_at([(run_id, seq)])[0]
