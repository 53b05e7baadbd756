"""Which runs a person may see, and what came of them."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from django.db.models import QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.refusals import NotFound
from agentrun_web.runs import events
from agentrun_web.runs.models import MOVING, Run
from agentrun_web.storage import hub
from agentrun_web.storage.gathering import Gathered, attempt
from agentrun_web.storage.lookups import Lookup
from agentrun_web.storage.statements import with_rows

T = TypeVar("T")

RUNS_PER_PORTION = 100
_BYTES_PER_PORTION = 4_000_000
# Not those that must wait, which are most: each row that is fetched gives up the GIL.
_READY = f"""
    WITH asked (id, token) AS (VALUES %rows)
    SELECT asked.id, CAST(token AS bigint) FROM asked LEFT JOIN runs_run run ON run.id = asked.id
    WHERE run.id IS NULL OR run.status NOT IN {tuple(map(str, MOVING))}
        OR CAST(token AS bigint) <> coalesce(run.token_id, 0)
"""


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


_BY_ID = Lookup(lambda: _with_names(Run.objects.all()))


def _only_token(user: User) -> int | None:
    """A limited token sees only the runs that it started. Others who may read runs see all."""
    require(user, Right.START if user.limited_by else Right.READ_RUNS)
    return user.limited_token_id


def visible_runs(user: User) -> QuerySet[Run]:
    """Newest first."""
    runs, token = _with_names(Run.objects.order_by("-id")), _only_token(user)
    return runs.filter(token_id=token) if token else runs


def find_run(run_id: str, *, by: User) -> Run:
    token = _only_token(by)
    return _if_visible(_BY_ID.first(run_id), token)


def _if_visible(run: Run | None, token: int | None) -> Run:
    if run is None or token not in (None, run.token_id):
        raise NotFound("There is no such run.")
    return run


class _Asked(NamedTuple):
    run_id: str
    token: int | None
    can_wait: bool


class Settled(Generic[T]):
    """Gives a run once it has ended or is waiting, or as it is after `wait_s`."""

    def __init__(self, describe: Callable[[list[Run]], list[T]]) -> None:
        self._describe = describe
        self._ask = Gathered(self._read).ask

    async def __call__(self, run_id: str, wait_s: float, *, by: User) -> T:
        asked = _Asked(run_id, _only_token(by), can_wait=wait_s > 0)

        def give_up() -> None:
            nonlocal asked
            asked = asked._replace(can_wait=False)
            changed.set()

        with hub.watch(hub.run_status(run_id)) as changed:
            timer = asyncio.get_running_loop().call_later(wait_s, give_up)
            try:
                while not (found := await self._ask(asked)):
                    await changed.wait()
                    changed.clear()
            finally:
                timer.cancel()
        return found[0]

    def _read(self, asks: list[_Asked]) -> list[list[T] | Exception]:
        """An empty list for those that should wait."""
        waiting = [(asked.run_id, asked.token) for asked in asks if asked.can_wait]
        ready = set(with_rows(_READY, waiting))
        due = {
            asked for asked in asks if not asked.can_wait or (asked.run_id, asked.token) in ready
        }
        runs = {run.pk: run for run in _BY_ID.all([asked.run_id for asked in due])}
        described = dict(zip(runs, self._describe(list(runs.values())), strict=True))

        def answer(asked: _Asked) -> list[T]:
            return [described[_if_visible(runs.get(asked.run_id), asked.token).pk]]

        return [attempt(answer, asked) if asked in due else [] for asked in asks]


once_settled = Settled[Run](list)


def let_settle(run_id: str, wait_s: float) -> None:
    """Return once the run has ended or is waiting, or after `wait_s`. It tells nothing of it."""
    deadline, changed = time.monotonic() + wait_s, threading.Event()
    with hub.Subscription(hub.run_status(run_id), changed.set):
        while Run.objects.filter(pk=run_id, status__in=MOVING).exists():
            if not changed.wait(deadline - time.monotonic()):
                return
            changed.clear()


def in_portions(runs: Iterable[Run]) -> Iterator[list[Run]]:
    """As many at a time as `ends_of` should be given. A very large run comes alone."""
    portion: list[Run] = []
    size = 0
    for run in runs:
        size += run.ends_bytes
        if portion and (len(portion) == RUNS_PER_PORTION or size > _BYTES_PER_PORTION):
            yield portion
            portion, size = [], run.ends_bytes
        portion.append(run)
    if portion:
        yield portion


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
