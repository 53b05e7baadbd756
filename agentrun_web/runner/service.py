"""Executes runs in this process, on a thread and event loop apart from the web server's."""

import asyncio
import gc
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import uvloop
from django.conf import settings
from django.db import Error, OperationalError
from django.db.models import QuerySet

from agentrun_web.connections import registry
from agentrun_web.runner import ownership
from agentrun_web.runner.ownership import Claim
from agentrun_web.runner.stretch import Stretch
from agentrun_web.runs.journal import Committer, JournalLost
from agentrun_web.runs.models import Run, Status
from agentrun_web.storage import hub, presence, write_ahead_log, writer
from agentrun_web.storage.ids import THIS_PROCESS
from agentrun_web.storage.pool import on_pool
from agentrun_web.telemetry import traces
from agentrun_web.telemetry.logs import current_run

logger = logging.getLogger(__name__)
T = TypeVar("T")

MOST_RUNS_AT_ONCE = 2000
_CLAIMED_AT_ONCE = 200
_BACKLOG_AT_ONCE = 50  # few enough to leave some for the other workers
_RETRY_S = 2.0
_BETWEEN_CHORES_S = 0.003
_SUSPECT_ALONE_S = 60.0
_LAST_WORDS_S = 5.0


@dataclass(frozen=True)
class Chore:
    do: Callable[[], object]
    every_s: float


class Runner:
    def __init__(self, chores: list[Chore]) -> None:
        traces.start_exporting()
        self._chores = chores
        self._loop = uvloop.new_event_loop()
        self._stopping = asyncio.Event()
        self._suspects_turn = asyncio.Lock()
        self._offers: asyncio.Queue[tuple[str, asyncio.Event]] = asyncio.Queue()
        self._tasks: dict[asyncio.Task[None], str] = {}
        self._stretches: set[Stretch] = set()
        self._thread = threading.Thread(target=self._run, name="runner", daemon=True)

    def start(self) -> None:
        if settings.ON_POSTGRES:
            hub.hear_other_processes()
            presence.join()
        else:  # this is the only runner, so whatever is marked as running was cut off
            writer.write(partial(ownership.recover, Run.objects.filter(status=Status.RUNNING)))
            write_ahead_log.grow_to_full_size()
        # Each full collection would otherwise go through all of Django, and stop every run for it.
        gc.freeze()
        # A run in flight holds some 200 objects, which a middle collection would go through again.
        gc.set_threshold(20_000, 50, 8)
        self._thread.start()

    def stop(self) -> None:
        """Calls in flight get some time to finish, and their runs are handed over."""
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        ours = Run.objects.filter(status=Status.RUNNING, owner=THIS_PROCESS)
        with suppress(Error, TimeoutError):  # then they are taken over, as after a crash
            writer.submit(partial(ownership.requeue, ours)).result(_LAST_WORDS_S)
            if settings.ON_POSTGRES:
                presence.leave()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        self._committer = Committer(ownership.hand_back)
        duties = [asyncio.create_task(duty) for duty in self._duties()]
        await self._stopping.wait()
        for duty in duties:
            duty.cancel()
        for stretch in self._stretches:
            stretch.drain()
        if self._tasks:
            logger.warning("Stopping, once the calls in flight have been answered")
            await asyncio.wait(self._tasks, timeout=settings.DRAIN_S)
        self._committer.close()
        await registry.close()

    def _duties(self) -> list[Coroutine[None, None, None]]:
        chores = [self._keep_doing(chore, turn) for turn, chore in enumerate(self._chores)]
        if not settings.ON_POSTGRES:
            looking = self._keep_doing(Chore(ownership.notice_queued_runs, every_s=1))
            return [*chores, looking, self._keep_claiming()]
        from agentrun_web.runner import jobs

        return [
            *chores,
            self._keep_doing(Chore(jobs.sweep, every_s=min(1, settings.TAKEOVER_S / 4))),
            jobs.keep_taking(self._take_offer, MOST_RUNS_AT_ONCE),
            self._keep_claiming_offers(jobs.take_backlog),
        ]

    async def _keep_doing(self, chore: Chore, turn: int = 0) -> None:
        # All at once they would hold up the runs, and each need a thread and a connection.
        await asyncio.sleep(turn * _BETWEEN_CHORES_S)
        while True:
            try:
                await on_pool(chore.do)
            except OperationalError as error:
                logger.warning("%s failed: %s", chore.do.__name__, _first_line(error))
            except Exception:
                logger.exception("%s failed", chore.do.__name__)
            await asyncio.sleep(chore.every_s)

    async def _keep_claiming(self) -> None:
        queueing = writer.Follower(hub.QUEUED_RUNS)
        while True:
            room = min(MOST_RUNS_AT_ONCE - len(self._tasks), _CLAIMED_AT_ONCE)
            if len(await self._claim(None, room, queueing.submit)) == room:
                queueing.is_due = True
            if len(self._tasks) >= MOST_RUNS_AT_ONCE:
                await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def _take_offer(self, run_id: str) -> None:
        self._offers.put_nowait((run_id, over := asyncio.Event()))
        await over.wait()

    async def _keep_claiming_offers(self, take_backlog: Callable[[int], list[str]]) -> None:
        while True:
            while len(self._tasks) >= MOST_RUNS_AT_ONCE:
                await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
            offers = [await self._offers.get()]
            while len(offers) < _CLAIMED_AT_ONCE and not self._offers.empty():
                offers.append(self._offers.get_nowait())
            room = min(_BACKLOG_AT_ONCE, MOST_RUNS_AT_ONCE - len(self._tasks) - len(offers))
            ids = [run_id for run_id, _ in offers] + await on_pool(take_backlog, room)
            begun = await self._claim(ids, len(ids), partial(writer.submit, alongside=True))
            for run_id, over in offers:
                if task := begun.get(run_id):
                    task.add_done_callback(partial(_set, over))
                else:
                    over.set()

    async def _claim(
        self, among: list[str] | None, most: int, submit: Callable[..., Future[list[Run]]]
    ) -> dict[str, asyncio.Task[None]]:
        claim = partial(ownership.claim_queued, among, most)
        while True:
            try:
                runs = await asyncio.wrap_future(submit(claim))
                break
            except Error:
                logger.exception("The database failed; trying again")
                await asyncio.sleep(_RETRY_S)
                # The claim may have been committed, and only the answer lost.
                ours = Run.objects.filter(status=Status.RUNNING, owner=THIS_PROCESS)
                ours = ours.filter(pk__in=among) if among else ours
                await _change(ownership.requeue, ours.exclude(pk__in=list(self._tasks.values())))
        trusted = [run for run in runs if run.crashes < ownership.SUSPECT_AFTER]
        try:
            claims = await _persist(partial(on_pool, ownership.load_claims, trusted))
        except Exception:
            logger.exception("A run could not be loaded, so these are now loaded one by one")
            claims = []
        loaded = {claim.run.id: claim for claim in claims}
        return {run.id: self._begin(run, loaded.get(run.id)) for run in runs}

    def _begin(self, run: Run, claim: Claim | None) -> asyncio.Task[None]:
        task = asyncio.create_task(self._execute(run, claim))
        self._tasks[task] = run.id
        task.add_done_callback(self._tasks.pop)
        return task

    async def _execute(self, run: Run, claim: Claim | None) -> None:
        current_run.set(run.id)
        logger.info("A run of %s is taken up", run.workflow.slug)
        try:
            with traces.span(run.workflow.slug):
                await (self._stretch(claim) if claim else self._stretch_alone(run))
        except (JournalLost, Error) as error:
            logger.warning("The run was interrupted, and will be resumed: %s", _first_line(error))
            await asyncio.sleep(_RETRY_S)
            await _change(ownership.requeue, _if_ours(run))
        except Exception:
            logger.exception("The run broke off")
            await asyncio.sleep(_RETRY_S)
            await _change(ownership.recover, _if_ours(run))
        else:
            if self._stopping.is_set():
                await _change(ownership.hand_over, _if_ours(run))

    async def _stretch(self, claim: Claim) -> None:
        if self._stopping.is_set():
            return
        stretch = Stretch(claim, self._committer)
        self._stretches.add(stretch)
        try:
            await stretch.run()
        finally:
            self._stretches.discard(stretch)

    async def _stretch_alone(self, run: Run) -> None:
        """Suspects take turns, so that the next crash is blamed on the run that caused it."""
        async with self._suspects_turn:
            if self._stopping.is_set():
                return
            if run.crashes:
                logger.warning("The run has been through %d crashes in a row", run.crashes)
            await _change(ownership.count_attempt, _if_ours(run))
            [claim] = await on_pool(ownership.load_claims, [run])
            stretch = asyncio.create_task(self._stretch(claim))
            await asyncio.wait([stretch], timeout=_SUSPECT_ALONE_S)
        await stretch


def _first_line(error: Exception) -> str:
    """The database's further lines may quote a row."""
    return str(error).partition("\n")[0]


def _set(event: asyncio.Event, _: object) -> None:
    event.set()


def _if_ours(run: Run) -> QuerySet[Run]:
    return Run.objects.filter(pk=run.id, epoch=run.epoch, status=Status.RUNNING)


async def _change(change: Callable[[QuerySet[Run]], None], runs: QuerySet[Run]) -> None:
    await _persist(lambda: asyncio.wrap_future(writer.submit(partial(change, runs))))


async def _persist(attempt: Callable[[], Awaitable[T]]) -> T:
    """Outlasts a full disk, or a database that is locked or restarting."""
    while True:
        try:
            return await attempt()
        except Error:
            logger.exception("The database failed; trying again")
            await asyncio.sleep(_RETRY_S)
