"""Storing new runs, each with the first event of its journal."""

import secrets
from collections.abc import Callable, Iterable, Sequence

from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs import search
from agentrun_web.runs.batches import Rows, insert
from agentrun_web.runs.events import Event
from agentrun_web.runs.idempotency import made_before
from agentrun_web.runs.journal import THE_RUN, Head
from agentrun_web.runs.models import Run, SearchText
from agentrun_web.runs.queue_limit import take_room
from agentrun_web.runs.references import hold_references
from agentrun_web.storage import hub
from agentrun_web.storage.statements import inserting
from agentrun_web.storage.writer import write


def create_run(
    run: Run,
    start: JsonObject,
    *,
    reused: Iterable[Event] = (),
    along_with: Callable[[], object] | None = None,
) -> Run:
    """Store `run`, or return the earlier one that has its idempotency key.

    `start` is the detail of `run.started`. `reused` events of another run follow it.
    `along_with` is made in the same transaction.
    """
    take_room(1)
    rows = Rows()
    head = _begin(run, start, rows)
    insert_words = inserting([SearchText(run_id=run.pk, text=_words(run, start))])
    for event in reused:
        head.seal(rows, event.type, Place(event.label, event.path), event.detail, event.request)

    def store() -> Run:
        if earlier := made_before(run):
            return earlier
        if run.version.pk is None:
            run.version.save()
            run.version_id = run.version.pk
        inserting([run])()
        if run.reference_key:
            hold_references([run])
        insert(rows)
        insert_words()
        if along_with:
            along_with()
        hub.announce(hub.QUEUED_RUNS)
        return run

    return write(store)


def creating_runs(starts: Sequence[tuple[Run, JsonObject]]) -> Callable[[], None]:
    """A change that stores all these runs or none. The slow part is done before it is returned."""
    take_room(len(starts))
    rows = Rows()
    for run, start in starts:
        _begin(run, start, rows)
    runs = [run for run, _ in starts]
    insert_runs = inserting(runs)
    insert_words = inserting(
        [SearchText(run_id=run.pk, text=_words(run, start)) for run, start in starts]
    )

    def store() -> None:
        insert_runs()
        hold_references(runs)
        insert(rows)
        insert_words()
        hub.announce(hub.QUEUED_RUNS)

    return store


def _begin(run: Run, start: JsonObject, rows: Rows) -> Head:
    key = secrets.token_bytes(32)
    run.payload_key = key.hex()
    run.title = search.title_of(start["input"])
    head = Head(run.pk, key)
    head.seal(rows, "run.started", THE_RUN, start)
    return head


def _words(run: Run, start: JsonObject) -> str:
    return search.searchable([run.reference, start["input"]])
