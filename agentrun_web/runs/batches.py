"""Storing sealed events, on the writer's thread, for the owners of many runs at once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from agentrun_web.storage import hub
from agentrun_web.storage.statements import insert_rows, with_rows
from agentrun_web.storage.transactions import apart

_EVENT_COLUMNS = "run_id, seq, at_us, type, label, path, request, digest, hash, parts, payload"
_PART_COLUMNS = "run_id, digest, parts, payload"
_TROUBLED = """
    WITH sent (id, epoch) AS (VALUES %rows)
    SELECT sent.id, sent.epoch, run.epoch = sent.epoch AND run.status = 'running'
    FROM sent LEFT JOIN runs_run run ON run.id = sent.id
    WHERE run.id IS NULL OR run.epoch <> sent.epoch OR run.status <> 'running' OR run.stopping
"""
_Row = tuple[str | int | bytes, ...]


@dataclass(slots=True)
class Rows:
    events: list[_Row] = field(default_factory=list)
    parts: list[_Row] = field(default_factory=list)

    def add(self, more: "Rows") -> None:
        self.events += more.events
        self.parts += more.parts


@dataclass(slots=True)
class Release:
    """How a run leaves its owner: parked, or finished if it has a `final_seq`."""

    run_id: str
    status: str
    wake_at: float | None = None
    final_seq: int | None = None
    outcome: str = ""
    failed_step: str = ""
    words: str = ""
    ending_bytes: int = 0


HandBack = Callable[[list[Release]], set[str]]
"""Returns the ids of the runs that it has released."""


@dataclass(slots=True)
class Closing:
    rows: Rows
    release: Release


@dataclass(slots=True)
class Batch:
    run_id: str
    epoch: int
    rows: Rows = field(default_factory=Rows)
    changes: list[Callable[[], object]] = field(default_factory=list)
    closing: Closing | None = None


@dataclass(frozen=True, slots=True)
class Receipt:
    owned: bool
    stopping: bool = False
    closed: bool = False


_ALL_IS_WELL = Receipt(owned=True)
_CLOSED = Receipt(owned=True, closed=True)


def store_batches(batches: list[Batch], hand_back: HandBack) -> list[Receipt | Exception]:
    """A run's own fault fails only its batch. Each such change has a savepoint for that."""
    troubled = _troubled(batches)
    outcomes: list[Receipt | Exception] = []
    closings: dict[int, Closing] = {}
    rows = Rows()
    for batch in batches:
        receipt = troubled.get((batch.run_id, batch.epoch), _ALL_IS_WELL)
        if not receipt.owned:
            outcomes.append(receipt)
        elif batch.changes and (error := apart(partial(_make, batch.changes))):
            outcomes.append(error)
        else:
            rows.add(batch.rows)
            if batch.closing:
                closings[len(outcomes)] = batch.closing
            outcomes.append(receipt)
    for at, closed in _close(closings, hand_back).items():
        if isinstance(closed, Exception):
            outcomes[at] = closed
        elif closed:
            rows.add(closings[at].rows)
            outcomes[at] = _CLOSED
    insert(rows)
    hub.announce(*[hub.run_events(batch.run_id) for batch in batches])
    return outcomes


def insert(rows: Rows) -> None:
    insert_rows("runs_event", _EVENT_COLUMNS, rows.events)
    insert_rows("runs_part", _PART_COLUMNS, rows.parts)


def _troubled(batches: list[Batch]) -> dict[tuple[str, int], Receipt]:
    """The runs that are stopping or no longer their sender's, by id and epoch."""
    found = with_rows(_TROUBLED, [(batch.run_id, batch.epoch) for batch in batches])
    return {(run, epoch): Receipt(bool(owned), stopping=bool(owned)) for run, epoch, owned in found}


def _make(changes: list[Callable[[], object]]) -> None:
    for change in changes:
        change()


def _close(closings: dict[int, Closing], hand_back: HandBack) -> dict[int, bool | Exception]:
    """All at once, or if that fails each alone."""
    if not closings:
        return {}
    released = apart(partial(hand_back, [closing.release for closing in closings.values()]))
    if not isinstance(released, Exception):
        return {at: closing.release.run_id in released for at, closing in closings.items()}
    if len(closings) == 1:
        return dict.fromkeys(closings, released)
    return {at: _close({at: closing}, hand_back)[at] for at, closing in closings.items()}
