"""Which runs a person may see, and what came of them."""

import asyncio
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.refusals import NotFound
from agentrun_web.runs import events
from agentrun_web.runs.models import MOVING, EventRow, Run
from agentrun_web.storage import hub
from agentrun_web.storage.pool import on_pool


@dataclass
class Ends:
    """A run's input, and its output or error once it has finished."""

    input: Json = None
    output: Json = None
    error: JsonObject | None = None


def visible_runs(user: User) -> QuerySet[Run]:
    """Newest first."""
    require(user, Right.START if user.limited_by else Right.READ_RUNS)
    runs = Run.objects.select_related("workflow", "version", "started_by")
    if user.limited_by:
        runs = runs.filter(token_id=user.limited_token_id)
    return runs.defer("version__text").order_by("-id")


def find_run(run_id: str, *, by: User) -> Run:
    run = visible_runs(by).filter(pk=run_id).first()
    if run is None:
        raise NotFound("There is no such run.")
    return run


async def once_settled(run_id: str, wait_s: float, *, by: User) -> Run:
    """The run once it has ended or is waiting, or as it is after `wait_s`."""
    deadline = asyncio.get_running_loop().time() + wait_s
    with hub.watch(hub.run_status(run_id)) as changed:
        while (run := await on_pool(find_run, run_id, by=by)).status in MOVING and wait_s:
            try:
                async with asyncio.timeout_at(deadline):
                    await changed.wait()
            except TimeoutError:
                wait_s = 0
            changed.clear()
    return run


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
    for event in events.load(EventRow.objects.filter(pk__in=keys)):
        if event.seq == 1:
            ends[event.run_id].input = event.detail.get("input")
        else:
            ends[event.run_id].output = event.detail.get("output")
            ends[event.run_id].error = event.detail.get("error")
    return ends
