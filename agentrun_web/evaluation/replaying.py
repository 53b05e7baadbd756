"""Walking a document on recorded answers. Nothing is sent, and nobody is asked.

A lane that has no answer is held for good while the others go on. A failure is held until nothing
else can move, and failures are then let through in the order in which they happened. So every lane
gets as far as its record reaches, and the same one is the first to fail.
"""

import asyncio
import heapq
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NoReturn

from agentrun_web.evaluation.records import Record
from agentrun_web.interpreter import walk
from agentrun_web.interpreter.host import Rejected
from agentrun_web.interpreter.lanes import current_slots, suspend
from agentrun_web.interpreter.program import Program
from agentrun_web.interpreter.requests import (
    CodeRequest,
    Decision,
    EffectRequest,
    Escalation,
    JudgeRequest,
    NodeRequest,
    Place,
    Signal,
    Verdict,
    WaitRequest,
)
from agentrun_web.language.approvals import with_edits
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.questions import Answers, answers_from_form
from agentrun_web.runner.host import DurableHost

Kind = Literal["effect", "agent", "judge", "refusal", "code", "review", "clock", "wait"]
Detours = Mapping[str, Callable[[JsonObject], JsonObject]]


@dataclass(eq=False, slots=True)
class Exchange:
    """A request, and how it came out. With no `seq`, it was never answered."""

    kind: Kind
    place: Place
    request: Any
    seq: int | None = None
    result: Json = None
    error: JsonObject | None = None
    rejection: Decision | None = None
    """A person who was asked about this step ended the run instead."""
    was_reviewed: bool = False
    could_act: bool = False
    candidates: list[Json] = field(default_factory=list)
    """What an agent put to its double-check, which gave `verdicts`."""
    verdicts: list[Verdict] = field(default_factory=list)


@dataclass(slots=True)
class Ending:
    status: Literal["complete", "rejected", "failed", "unknown"]
    outcome: str | None = None
    output: Json = None
    error: JsonObject | None = None
    label: str = ""


class Replay(ABC):
    """A host, and afterwards the account of what it was asked."""

    max_questions_per_request = DurableHost.max_questions_per_request
    max_bytes_per_request = DurableHost.max_bytes_per_request

    def __init__(self, record: Record, program: Program, sop: str) -> None:
        self.record, self.program, self.sop = record, program, sop
        self.run_id: str = record.start.get("actsAs", record.run_id)
        self.detours: Detours = {
            path: partial(with_edits, edits=changes)
            for path, changes in record.start.get("changes", {}).items()
        }
        self.events: list[tuple[str, Place, JsonObject]] = []
        self.exchanges: list[Exchange] = []
        self.halts: list[Place] = []
        """Where lanes were held for want of an answer."""
        self.ending = Ending("unknown")
        self._held: list[tuple[int, int, asyncio.Future[None]]] = []
        self._order = itertools.count()
        self._at_rest = asyncio.Event()

    @abstractmethod
    def find(self, kind: Kind, place: Place, request: Any) -> Exchange:
        """The recorded exchange that answers this request, or an unanswered one."""

    @abstractmethod
    async def double_check(self, exchange: Exchange, request: NodeRequest) -> None:
        """Put the agent's candidates to the step's `verify`, as the agent did."""

    async def play(self) -> None:
        walking = asyncio.create_task(self._walk())
        walking.add_done_callback(lambda _: self._at_rest.set())
        try:
            while True:
                await self._at_rest.wait()
                self._at_rest.clear()
                if walking.done():
                    self.ending = walking.result()
                    return
                if not self._let_next_failure_through():
                    return
        finally:
            if walking.cancel():
                await asyncio.wait([walking])

    async def _walk(self) -> Ending:
        current_slots.set(self)
        try:
            done = await walk.run(self.program, self.record.start["input"], self)
        except Rejected as rejected:
            return Ending("rejected", label=rejected.place.label)
        except Failure as failure:
            return Ending("failed", error=failure.summary(), label=failure.label or "")
        return Ending("complete", done.outcome, None if done.output is ABSENT else done.output)

    def release(self) -> None:
        self._at_rest.set()

    async def acquire(self) -> None:
        self._at_rest.clear()

    def _let_next_failure_through(self) -> bool:
        while self._held:
            if not (turn := heapq.heappop(self._held)[2]).done():
                turn.set_result(None)
                return True
        return False

    async def hold_for_good(self, place: Place) -> NoReturn:
        self.halts.append(place)
        await suspend(asyncio.Future())
        raise AssertionError("only cancelling ends this wait")

    async def _hold_until_its_turn(self, seq: int) -> None:
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._held, (seq, next(self._order), turn))
        await suspend(turn)

    async def answer(self, kind: Kind, place: Place, request: Any = None) -> Any:
        exchange = self.find(kind, place, request)
        self.exchanges.append(exchange)
        if exchange.candidates:
            await self.double_check(exchange, request)
        if exchange.seq is None:
            await self.hold_for_good(place)
        is_refused = kind == "review" and exchange.result.decision == "reject"
        if exchange.error or exchange.rejection or is_refused:
            await self._hold_until_its_turn(exchange.seq)
        if exchange.rejection:
            raise Rejected(place, exchange.rejection)
        if exchange.error:
            raise Failure.from_json(exchange.error)
        return exchange.result

    def emit(self, event_type: str, place: Place, detail: JsonObject) -> None:
        self.events.append((event_type, place, detail))

    async def admit(self, place: Place) -> None:
        return

    async def run_effect(self, request: EffectRequest) -> Json:
        return await self.answer("effect", request.place, request)

    async def run_node(self, request: NodeRequest) -> Json:
        return await self.answer("agent", request.place, request)

    async def run_judge(self, request: JudgeRequest) -> Answers:
        answers: Answers = await self.answer("judge", request.place, request)
        return answers

    async def run_code(self, request: CodeRequest) -> Json:
        return await self.answer("code", request.place, request)

    async def escalate(self, escalation: Escalation) -> Decision:
        decision: Decision = await self.answer("review", escalation.place, escalation)
        return decision

    async def replace_refusal(
        self, request: JudgeRequest, answers: Answers, escalation: Escalation
    ) -> Answers:
        return with_persons_answers(
            request, answers, await self.answer("refusal", request.place, request)
        )

    async def now(self, place: Place) -> float:
        return float(await self.answer("clock", place))

    async def sleep(self, place: Place, seconds: float) -> None:
        return

    async def wait_for_signal(self, request: WaitRequest) -> Signal | None:
        signal: Signal | None = await self.answer("wait", request.place, request)
        return signal

    def siblings_stopped(self, place: Place, index: int) -> None:
        return

    def stopped_by(self, place: Place) -> int | None:
        return None


def with_persons_answers(request: JudgeRequest, answers: Answers, given: JsonObject) -> Answers:
    asked = {name: question for name, question in request.questions.items() if name in given}
    return answers | answers_from_form(asked, given)
