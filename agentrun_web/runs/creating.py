"""Storing new runs, each with the first event of its journal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs import search
from agentrun_web.runs.batches import Rows, insert
from agentrun_web.runs.chain import digester
from agentrun_web.runs.events import Event
from agentrun_web.runs.idempotency import made_before
from agentrun_web.runs.journal import THE_RUN, Head
from agentrun_web.runs.models import Run
from agentrun_web.runs.queue_limit import take_room
from agentrun_web.runs.references import hold_references
from agentrun_web.storage import hub
from agentrun_web.storage.gathering import attempt, or_raise
from agentrun_web.storage.ids import random_bytes
from agentrun_web.storage.statements import inserting
from agentrun_web.storage.writer import submit


@dataclass(slots=True)
class NewRun:
    """Ready to be stored, with all the slow work done."""

    run: Run
    rows: Rows
    words: str
    along_with: Callable[[], object] | None

    @property
    def is_plain(self) -> bool:
        """Nothing can refuse it, and it touches no rows but its own."""
        run = self.run
        has_conditions = self.along_with or run.idempotency_key or run.reference_key
        return run.version_id is not None and not has_conditions


def new_run(
    run: Run,
    start: JsonObject,
    *,
    reused: Iterable[Event] = (),
    along_with: Callable[[], object] | None = None,
) -> NewRun:
    """`start` is the detail of `run.started`. `reused` events of another run follow it.

    `along_with` is made in the transaction that stores the run.
    """
    key, rows = random_bytes(32), Rows()
    run.payload_key = key.hex()
    run.title = search.title_of(start["input"])
    head = Head(run.id, digester(key))
    run.ends_bytes = head.seal(rows, "run.started", THE_RUN, start)
    for event in reused:
        head.seal(rows, event.type, Place(event.label, event.path), event.detail, event.request)
    return NewRun(run, rows, search.searchable([run.reference, start["input"]]), along_with)


def create_run(new: NewRun) -> Run:
    return or_raise(create_each([new])[0])


def create_each(news: Sequence[NewRun]) -> list[Run | Exception]:
    """For each, the run as stored, the earlier one that has its idempotency key, or the refusal."""
    outcomes: dict[str, Run | Exception] = {}
    plain, changes = [], []
    for new in news:
        if refusal := attempt(take_room, 1):
            outcomes[new.run.id] = refusal
        elif new.is_plain:
            plain.append(new)
        else:
            changes.append(([new], submit(partial(_store_unless_made, new))))
    if plain:
        changes.append((plain, submit(_storing(plain), alongside=True)))
    for covered, change in changes:
        outcome = attempt(change.result)
        outcomes |= {new.run.id: outcome or new.run for new in covered}
    return [outcomes[new.run.id] for new in news]


def creating_runs(starts: Sequence[tuple[Run, JsonObject]]) -> Callable[[], None]:
    """A change that stores all these runs or none. The slow part is done before it is returned."""
    take_room(len(starts))
    return _storing([new_run(run, start) for run, start in starts])


def _store_unless_made(new: NewRun) -> Run | None:
    run = new.run
    if earlier := made_before(run):
        return earlier
    if run.version.pk is None:
        run.version.save()
        run.version_id = run.version.pk
    _storing([new])()
    if new.along_with:
        new.along_with()
    return None


def _storing(news: Sequence[NewRun]) -> Callable[[], None]:
    runs, rows = [new.run for new in news], Rows()
    insert_runs = inserting(runs)
    for new in news:
        rows.add(new.rows)

    def store() -> None:
        insert_runs()
        if referring := [run for run in runs if run.reference_key]:
            hold_references(referring)
        insert(rows)
        search.index_inputs([(new.run.id, new.words) for new in news])
        hub.announce(hub.QUEUED_RUNS)

    return store
