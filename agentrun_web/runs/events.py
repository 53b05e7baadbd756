"""Reading journals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import chain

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
    events = [Event(*row[:-2], Stored(*row[-2:]), parts) for row in rows]  # type: ignore[call-arg]
    parts.fetch((event.run_id, event.stored) for event in events)
    return events


def _where(condition: str, *values: object) -> list[Event]:
    return _events(
        execute(
            f"SELECT {', '.join(_COLUMNS)} FROM runs_event WHERE {condition}", values
        ).fetchall()
    )


def events_of(run_id: str, *, after: int = 0, limit: int | None = None) -> list[Event]:
    after = min(max(after, 0), _LAST_SEQ)
    return _where(
        "run_id = %s AND seq > %s AND seq <= %s ORDER BY seq",
        run_id,
        after,
        after + (limit or _LAST_SEQ),
    )


def events_of_all(run_ids: Sequence[str]) -> list[Event]:
    return (
        _where(f"run_id IN ({marks(len(run_ids))}) ORDER BY run_id, seq", *run_ids)
        if run_ids
        else []
    )


def events_at(keys: Sequence[tuple[str, int]]) -> list[Event]:
    """Each key is a run's id and a `seq`."""
    condition = " OR ".join(["(run_id = %s AND seq = %s)"] * len(keys))
    return _where(condition, *chain.from_iterable(keys)) if keys else []


def event_at(run_id: str, seq: int) -> Event:
    return events_at([(run_id, seq)])[0]
