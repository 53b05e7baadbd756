"""Which runs a person may see, and what came of them."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.refusals import NotFound
from agentrun_web.runs import events
from agentrun_web.runs.models import MOVING, Run
from agentrun_web.storage import hub
from agentrun_web.storage.pool import on_pool
from agentrun_web.storage.statements import Lookup, execute

T = TypeVar("T")

_STATUS = "SELECT status, token_id FROM runs_run WHERE id = %s"


@dataclass
class Ends:
    """A run's input, and its output or error once it has finished."""

    input: Json = None
    output: Json = None
    error: JsonObject | None = None


def _with_names(runs: QuerySet[Run]) -> QuerySet[Run]:
    """With the workflow's name and the version's number. Their other fields load when read."""
    own = [field.name for field in Run._meta.concrete_fields]
    named = ("workflow__slug", "workflow__title", "version__number", "version__digest")
    return runs.select_related("workflow", "version").only(*own, *named)


_BY_ID = Lookup(lambda run_id: _with_names(Run.objects.filter(pk=run_id)))


def _only_token(user: User) -> int | None:
    """A limited token sees only the runs that it started. Others who may read runs see all."""
    require(user, Right.START if user.limited_by else Right.READ_RUNS)
    return user.limited_token_id


def visible_runs(user: User) -> QuerySet[Run]:
    """Newest first."""
    runs, token = _with_names(Run.objects.order_by("-id")), _only_token(user)
    return runs.filter(token_id=token) if token else runs


def find_run(run_id: str, *, by: User) -> Run:
    token, run = _only_token(by), _BY_ID.first(run_id)
    if run is None or token not in (None, run.token_id):
        raise NotFound("There is no such run.")
    return run


async def once_settled(run_id: str, wait_s: float, *, by: User) -> Run:
    """The run once it has ended or is waiting, or as it is after `wait_s`."""
    return await settled_as(lambda run: run, run_id, wait_s, by=by)


async def settled_as(describe: Callable[[Run], T], run_id: str, wait_s: float, *, by: User) -> T:
    """`once_settled`, with the run described on the thread that read it."""
    token, deadline = _only_token(by), asyncio.get_running_loop().time() + wait_s

    def read() -> list[T]:
        for status, owner in execute(_STATUS, [run_id]).fetchall() if wait_s else ():
            if status in MOVING and token in (None, owner):
                return []
        return [describe(find_run(run_id, by=by))]

    with hub.watch(hub.run_status(run_id)) as changed:
        while not (found := await on_pool(read)):
            try:
                async with asyncio.timeout_at(deadline):
                    await changed.wait()
            except TimeoutError:
                wait_s = 0
            changed.clear()
    return found[0]


def let_settle(run_id: str, wait_s: float) -> None:
    """Return once the run has ended or is waiting, or after `wait_s`. It tells nothing of it."""
    deadline, changed = time.monotonic() + wait_s, threading.Event()
    with hub.subscribe(hub.run_status(run_id), changed.set):
        while Run.objects.filter(pk=run_id, status__in=MOVING).exists():
            if not changed.wait(deadline - time.monotonic()):
                return
            changed.clear()


def ends_of(runs: Sequence[Run]) -> dict[str, Ends]:
    ends = {run.pk: Ends() for run in runs}
    keys = [(run.pk, seq) for run in runs for seq in (1, run.final_seq) if seq]
    for event in events.events_at(keys):
        if event.seq == 1:
            ends[event.run_id].input = event.detail.get("input")
        else:
            ends[event.run_id].output = event.detail.get("output")
            ends[event.run_id].error = event.detail.get("error")
    return ends
