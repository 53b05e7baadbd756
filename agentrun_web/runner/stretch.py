"""One stretch of a run: from being claimed until it ends, parks or is handed over."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from django.db import Error

from agentrun_web.connections.registry import sop_text
from agentrun_web.interpreter import walk
from agentrun_web.interpreter.host import Rejected
from agentrun_web.interpreter.lanes import current_slots
from agentrun_web.interpreter.requests import Place
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.paths import ABSENT
from agentrun_web.reviews.cases import mismatch_case
from agentrun_web.reviews.host_cases import restored_case
from agentrun_web.reviews.models import ReviewType
from agentrun_web.runner import ownership
from agentrun_web.runner.budgets import Budgets
from agentrun_web.runner.calls import Calls
from agentrun_web.runner.context import RunContext
from agentrun_web.runner.host import DurableHost
from agentrun_web.runner.ownership import Claim
from agentrun_web.runner.recorder import Mismatch, Recorder, Request
from agentrun_web.runner.scripts import Script
from agentrun_web.runner.waits import UnknownWait, Waits
from agentrun_web.runs import search
from agentrun_web.runs.batches import Release
from agentrun_web.runs.journal import THE_RUN, Committer, Head, Journal, JournalLost
from agentrun_web.runs.models import Status, Wakeup
from agentrun_web.storage import hub
from agentrun_web.storage.pool import on_pool

logger = logging.getLogger(__name__)

_KEEPS_CRASHING = (
    f"The server crashed {ownership.MOST_CRASHES} times in a row at the same point of this run, so "
    "the run was stopped. It may need more memory than there is. The server's log may say more."
)


class Stretch:
    """Supervises the walk. It is also the slot of the run's topmost lane."""

    def __init__(self, claim: Claim, committer: Committer) -> None:
        self._run = run = claim.run
        self._program = claim.program
        self._past = claim.past
        self._attention = asyncio.Event()
        head = Head.after(claim.past, bytes.fromhex(run.payload_key))
        self._journal = Journal(head, run.epoch, committer, self._hear_news)
        self._recorder = Recorder(self._journal, claim.past, self._attention)
        self._waits = Waits(self._recorder, run)
        self._calls = Calls(self._recorder, self._waits, run)
        self._budgets = Budgets(self._recorder, self._waits, run)
        self._cancelled = any(event.type == "run.cancelled" for event in claim.past)
        self._idle = False
        self._has_news = False
        self._last_wakeup = 0
        if claim.past[-1].type == "run.waiting" or self._recorder.replaying:
            self._journal.append("run.resumed", THE_RUN, {})
        self._record_wakeups(claim.wakeups)
        if self._recorder.replaying:  # a decision may have come since the claim was loaded
            self._journal.also(partial(ownership.announce_wakeups, run.id))

    def release(self) -> None:
        self._idle = True
        self._attention.set()

    async def acquire(self) -> None:
        self._idle = False

    def drain(self) -> None:
        """Start nothing more, and stop once the calls in flight are answered."""
        self._recorder.draining = True
        self._attention.set()

    async def run(self) -> None:
        with hub.subscribe_on_loop(hub.run_wakeups(self._run.id), self._hear_news):
            try:
                await self._run_until_handed_back()
            finally:
                await self._calls_in_flight()
                self._journal.forget_listener()

    async def _run_until_handed_back(self) -> None:
        while not self._interruption():
            if self._waits.has_open_mismatch():
                if await self._park():
                    return
                await self._read_wakeups()
            elif self._recorder.mismatch:
                raise JournalLost("the mismatch was approved, so the run must be replayed afresh")
            elif ending := await self._supervise():
                await self._finish(ending)
                return
            elif mismatch := self._recorder.mismatch:
                self._pause(mismatch.place, mismatch_case(mismatch.place, mismatch.cause))
            else:
                return
        await self._finish(self._interruption())

    def _pause(self, place: Place, case: JsonObject) -> None:
        name = f"{ReviewType.MISMATCH}.{self._journal.head.seq}"
        self._waits.open_review(Request(self._journal, place, name), case)

    async def _supervise(self) -> JsonObject:
        """How the run ends; empty if it has parked, drained or met a mismatch instead."""
        walking = asyncio.create_task(self._walk())
        walking.add_done_callback(lambda _: self._attention.set())
        try:
            while not walking.done():
                await self._next_reason_to_look()
                if self._journal.lost:
                    raise self._journal.lost
                if self._has_news:
                    await self._read_wakeups()
                if interruption := self._interruption():
                    return interruption
                if walking.done():
                    break
                self._waits.ring_due_alarms()
                await asyncio.sleep(0)  # lanes that were just resumed take their slots
                if self._recorder.draining and not self._recorder.in_flight:
                    await self._calls_in_flight()
                    await self._journal.commit()
                    return {}
                if self._idle and not await self._move_on():
                    return {}
            return walking.result()
        finally:
            if not walking.done():
                walking.cancel()
                await asyncio.gather(walking, return_exceptions=True)

    async def _move_on(self) -> bool:
        """Nothing in the run can move. False if this stretch is over."""
        if self._recorder.replaying:
            self._recorder.end_replay()
            self._attention.set()
            return not self._recorder.mismatch
        self._calls.doubt_forgotten_calls()
        if self._calls.unanswered:
            for call in self._calls.unanswered:
                call.add_done_callback(lambda _: self._attention.set())
        elif await self._park():
            return False
        else:
            self._hear_news()
        return True

    async def _next_reason_to_look(self) -> None:
        if (alarm := self._waits.next_alarm()) is None:
            await self._attention.wait()
        else:
            with suppress(TimeoutError):
                async with asyncio.timeout(alarm - time.time()):
                    await self._attention.wait()
        self._attention.clear()

    async def _walk(self) -> JsonObject:
        current_slots.set(self)
        start = self._past[0].detail
        try:
            script = Script(start, self._recorder)
            context = RunContext(
                self._run, self._recorder, self._waits, self._calls, script, self._budgets
            )
            host = DurableHost(context, self._program, await self._sop(), start)
            completed = await walk.run(self._program, start["input"], host)
        except Mismatch:
            return {}
        except (JournalLost, Error):  # no fault of the run's, so it is resumed
            raise
        except Rejected as rejected:
            return _rejected(rejected.place.label, asdict(rejected.decision))
        except Failure as failure:
            return _failed(failure)
        except Exception as error:
            logger.exception("The run met a fault in the engine")
            return _failed(Failure("engine_error", f"The engine failed ({type(error).__name__})."))
        ending = {"status": Status.COMPLETE.value, "outcome": completed.outcome}
        return ending if completed.output is ABSENT else ending | {"output": completed.output}

    async def _sop(self) -> str:
        """The procedures as they were when the run began, if it has a step that reads them."""
        for event in self._past:
            if event.type == "run.procedures":
                return str(event.detail["text"])
        if self._recorder.replaying or not self._program.reads_sop:
            return ""
        if text := await sop_text():
            self._journal.append("run.procedures", THE_RUN, {"text": text})
        return text

    def _hear_news(self) -> None:
        self._has_news = True
        self._attention.set()

    async def _read_wakeups(self) -> None:
        self._has_news = False
        wakeups = await on_pool(ownership.wakeups_of, self._run.id)
        try:
            self._record_wakeups(wakeups)
        except UnknownWait:
            await self._journal.commit()  # it fails if the run has a new owner, whose wait that is
            raise

    def _record_wakeups(self, wakeups: list[Wakeup]) -> None:
        # A row that is already recorded stays until that commit deletes it.
        if not (fresh := [wakeup for wakeup in wakeups if wakeup.pk > self._last_wakeup]):
            return
        for wakeup in fresh:
            if wakeup.type == "run.cancelled":
                self._journal.append(wakeup.type, THE_RUN, codec.decode(wakeup.detail))
                self._cancelled = True
            elif wakeup.type == "run.restored":
                self._pause(Place("The run", "/root"), restored_case())
            else:
                self._waits.deliver(wakeup.type, codec.decode(wakeup.detail))
        self._last_wakeup = fresh[-1].pk
        self._journal.also(partial(ownership.forget_wakeups, [wakeup.pk for wakeup in fresh]))

    def _interruption(self) -> JsonObject:
        if self._cancelled:
            return {"status": Status.CANCELLED.value, "outcome": None}
        if request := self._waits.rejection:
            return _rejected(request.place.label, request.events["review.decided"])
        if self._run.crashes >= ownership.MOST_CRASHES:
            return _failed(Failure("run_keeps_crashing", _KEEPS_CRASHING))
        return {}

    async def _calls_in_flight(self) -> None:
        if self._calls.unanswered:
            await asyncio.gather(*self._calls.unanswered, return_exceptions=True)

    async def _park(self) -> bool:
        wake_at = self._waits.next_alarm()
        park = Release(self._run.id, Status.WAITING.value, wake_at)
        return await self._journal.close("run.waiting", {"until": wake_at}, park)

    async def _finish(self, ending: JsonObject) -> None:
        self._waits.abandon("/")
        await self._calls_in_flight()
        self._calls.doubt_forgotten_calls()
        while True:
            if self._cancelled:  # the caller has been promised this status
                ending = self._interruption()
            finish = Release(
                self._run.id,
                ending["status"],
                final_seq=self._journal.head.seq + 1,
                outcome=ending["outcome"] or "",
                failed_step=ending.get("error", {}).get("label", ""),
                words=search.searchable(ending.get("output")),
            )
            if await self._journal.close(
                "run.finished", ending | self._budgets.spend.to_json(), finish
            ):
                logger.info("The run has ended: %s", ending["status"])
                return
            await self._read_wakeups()


def _failed(failure: Failure) -> JsonObject:
    return {"status": Status.FAILED.value, "outcome": None, "error": failure.summary()}


def _rejected(label: str, decision: JsonObject) -> JsonObject:
    rejection = {"label": label, "by": decision["by"], "reason": decision["reason"]}
    return {"status": Status.REJECTED.value, "outcome": None, "rejection": rejection}
