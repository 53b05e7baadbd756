"""Executes runs in this process, on a thread and event loop apart from the web server's."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from django.db import DatabaseError

from agentrun_web.connections import registry
from agentrun_web.runner import ownership
from agentrun_web.runner.ownership import Claim
from agentrun_web.runner.stretch import Stretch
from agentrun_web.runs.journal import Committer
from agentrun_web.runs.models import Run, Status
from agentrun_web.storage import hub, writer
from agentrun_web.storage.pool import on_pool

logger = logging.getLogger(__name__)
T = TypeVar("T")

MOST_RUNS_AT_ONCE = 2000
_CLAIMED_AT_ONCE = 200
_RETRY_S = 2.0
_DRAIN_S = 20.0


@dataclass(frozen=True)
class Chore:
    do: Callable[[], object]
    every_s: float


class Runner:
    def __init__(self, chores: list[Chore]) -> None:
        self._chores = chores
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._may_claim = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._stretches: set[Stretch] = set()
        self._thread = threading.Thread(target=self._run, name="runner", daemon=True)

    def start(self) -> None:
        # This process is the only runner, so whatever is marked as running was cut off.
        writer.write(partial(ownership.requeue, Run.objects.filter(status=Status.RUNNING)))
        self._thread.start()

    def stop(self) -> None:
        """Calls in flight get some time to finish. Their runs go on at the next start."""
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        self._committer = Committer()
        duties = [asyncio.create_task(self._keep_doing(chore)) for chore in self._chores]
        duties.append(asyncio.create_task(self._keep_claiming()))
        await self._stopping.wait()
        for duty in duties:
            duty.cancel()
        for stretch in self._stretches:
            stretch.drain()
        if self._tasks:
            logger.warning("Stopping, once the calls in flight have been answered")
            await asyncio.wait(self._tasks, timeout=_DRAIN_S)
        self._committer.close()
        await registry.close()

    async def _keep_doing(self, chore: Chore) -> None:
        while True:
            try:
                await on_pool(chore.do)
            except Exception:
                logger.exception("%s failed", chore.do.__name__)
            await asyncio.sleep(chore.every_s)

    async def _keep_claiming(self) -> None:
        with hub.subscribe_on_loop(hub.QUEUED_RUNS, self._may_claim.set):
            while True:
                self._may_claim.clear()
                room = min(MOST_RUNS_AT_ONCE - len(self._tasks), _CLAIMED_AT_ONCE)
                runs = await _persist(partial(_write, partial(ownership.claim_queued, room)))
                if runs:
                    await self._begin(runs)
                if len(runs) < room:
                    await self._may_claim.wait()
                if len(self._tasks) >= MOST_RUNS_AT_ONCE:
                    await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def _begin(self, runs: list[Run]) -> None:
        for claim in await _persist(partial(on_pool, ownership.load_claims, runs)):
            task = asyncio.create_task(self._execute(claim))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _execute(self, claim: Claim) -> None:
        run = claim.run
        try:
            stretch = Stretch(claim, self._committer)
            self._stretches.add(stretch)
            try:
                await stretch.run()
            finally:
                self._stretches.discard(stretch)
        except Exception:
            logger.exception("Run %s was interrupted, and will be resumed", run.pk)
            await asyncio.sleep(_RETRY_S)
            still_ours = Run.objects.filter(pk=run.pk, epoch=run.epoch, status=Status.RUNNING)
            await _persist(partial(_write, partial(ownership.requeue, still_ours)))


def _write(change: Callable[[], T]) -> Awaitable[T]:
    return asyncio.wrap_future(writer.submit(change))


async def _persist(attempt: Callable[[], Awaitable[T]]) -> T:
    """Outlasts a full disk or a locked database."""
    while True:
        try:
            return await attempt()
        except DatabaseError:
            logger.exception("The database failed; trying again")
            await asyncio.sleep(_RETRY_S)
