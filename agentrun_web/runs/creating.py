"""Storing a new run, with the first event of its journal."""

import secrets
from collections.abc import Callable, Iterable

from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs import search
from agentrun_web.runs.batches import Rows, insert
from agentrun_web.runs.events import Event
from agentrun_web.runs.idempotency import made_before
from agentrun_web.runs.journal import THE_RUN, Head
from agentrun_web.runs.models import Run
from agentrun_web.storage import hub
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
    key = secrets.token_bytes(32)
    run.payload_key = key.hex()
    run.title = search.title_of(start["input"])
    words = search.searchable(start["input"])
    rows = Rows()
    head = Head(run.pk, key)
    head.seal(rows, "run.started", THE_RUN, start)
    for event in reused:
        head.seal(rows, event.type, Place(event.label, event.path), event.detail, event.request)

    def store() -> Run:
        if earlier := made_before(run):
            return earlier
        if run.version.pk is None:
            run.version.save()
        run.save(force_insert=True)
        insert(rows)
        search.index_input(run.pk, words)
        if along_with:
            along_with()
        hub.announce(hub.QUEUED_RUNS)
        return run

    return write(store)
