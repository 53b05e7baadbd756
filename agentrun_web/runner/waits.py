"""What a run waits for without holding a slot: people, signals and distant times.

Each wait is a request in the journal. Its answer arrives as a wake-up row, which `deliver` records.
"""

import asyncio
import heapq
import itertools
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial

from agentrun_web.interpreter.lanes import suspend
from agentrun_web.interpreter.requests import Decision, Place, Signal, WaitRequest
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.reviews.models import Review, ReviewType
from agentrun_web.reviews.opening import open_review, outlives_its_step, withdraw
from agentrun_web.runner.recorder import Recorder, Request
from agentrun_web.runs import signals
from agentrun_web.runs.models import Listener, Run
from agentrun_web.storage.ids import new_id

# A shorter wait keeps its slot: parking and replaying would cost more than they free.
_SHORTEST_PARKED_S = 5.0
_LATEST = datetime(9000, 1, 1, tzinfo=UTC).timestamp()
_ENDINGS = {"review.decided", "review.withdrawn", "wait.received", "wait.timed_out", "budget.freed"}


class UnknownWait(Exception):
    pass


class Waits:
    def __init__(self, recorder: Recorder, run: Run) -> None:
        self.rejection: Request | None = None
        """The review whose rejection ends the run."""
        self._recorder = recorder
        self._journal = recorder.journal
        self._run = run
        self._requests: dict[str, Request] = {}
        self._arrivals: dict[Request, list[asyncio.Future[None]]] = {}
        self._alarms: list[tuple[float, int, asyncio.Future[None], Callable[[], object]]] = []
        self._order = itertools.count()
        for request in recorder.recorded.values():
            if opened := request.events.get("review.opened"):
                self._requests[opened["review"]] = request
                self._note_rejection(request)
            elif started := request.events.get("wait.started") or request.events.get(
                "budget.waiting"
            ):
                self._requests[started["wait"]] = request

    def open_review(self, request: Request, case: JsonObject) -> None:
        case = {"review": new_id()} | case
        seq = request.append("review.opened", case)
        self._requests[case["review"]] = request
        self._journal.also(partial(open_review, self._run, seq, request.place, case))

    def expect(self, request: Request, event_type: str, wait_id: str) -> None:
        """Wait for a wake-up that names `wait_id`."""
        request.append(event_type, {"wait": wait_id})
        self._requests[wait_id] = request

    async def until_ended(self, request: Request) -> None:
        if is_open(request) or "review.withdrawn" in request.events:
            await suspend(self._arrival(request))
        if request is self.rejection:
            await asyncio.Future()  # until the walk is cancelled

    async def decision_on(self, request: Request) -> Decision:
        await self.until_ended(request)
        decided = request.events["review.decided"]
        return Decision(**{name: decided[name] for name in Decision.__dataclass_fields__})

    async def sleep(self, place: Place, seconds: float) -> None:
        request = self._recorder.next_request("timer", place)
        if "timer.fired" in request.events:
            return
        await self._recorder.go_live()
        if "timer.set" not in request.events:
            request.append("timer.set", {"until": _from_now(seconds)})
        until = request.events["timer.set"]["until"]
        if (remaining := until - time.time()) < _SHORTEST_PARKED_S:
            await asyncio.sleep(remaining)
        else:
            fired = asyncio.get_running_loop().create_future()
            self._set_alarm(until, fired, partial(fired.set_result, None))
            await suspend(fired)
        request.append("timer.fired", {})

    async def signal_for(self, wait: WaitRequest) -> Signal | None:
        request = self._recorder.next_request("wait", wait.place)
        self._recorder.compare(request, "wait.started", {"key": wait.key})
        if "wait.started" not in request.events:
            await self._recorder.go_live()
            self._listen(request, wait)
        if is_open(request):
            started = request.events["wait.started"]
            time_out = partial(signals.time_out, self._run.pk, started["wait"])
            arrival = self._arrival(request)
            self._set_alarm(started["until"], arrival, partial(self._journal.also, time_out))
            await suspend(arrival)
        received = request.events.get("wait.received")
        return Signal(received["value"]) if received else None

    def _listen(self, request: Request, wait: WaitRequest) -> None:
        until = _from_now(wait.timeout_s)
        listener = Listener(
            id=new_id(),
            run_id=self._run.pk,
            address=signals.address_of(self._run.workflow_id, wait.key),
            is_test=self._run.is_test,
            schema=codec.encode(wait.schema or {}).decode(),
            until=datetime.fromtimestamp(until, UTC),
        )
        request.append("wait.started", {"wait": listener.pk, "key": wait.key, "until": until})
        self._requests[listener.pk] = request
        self._journal.also(partial(signals.listen, listener))

    def deliver(self, event_type: str, detail: JsonObject) -> None:
        """Record news of a review or a signal, and resume its lane if the news ends the wait."""
        if not (request := self._requests.get(detail.get("review") or detail["wait"])):
            raise UnknownWait(event_type)
        request.append(event_type, detail)
        self._note_rejection(request)
        if event_type in _ENDINGS:
            for arrival in self._arrivals.pop(request, ()):
                if not arrival.done():
                    arrival.set_result(None)

    def abandon(self, below: str) -> None:
        """Nothing under this execution path will go on, so nobody should be asked about it."""
        reviews, listeners = [], []
        for name, request in self._requests.items():
            if not request.place.execution_path.startswith(below) or not is_open(request):
                continue
            if (case := request.events.get("review.opened")) is None:
                listeners.append(name)
            elif not outlives_its_step(case["type"]):
                request.append("review.withdrawn", {"review": name})
                reviews.append(name)
        if reviews or listeners:
            self._journal.also(partial(_withdraw, reviews, listeners))

    def has_open_mismatch(self) -> bool:
        return any(
            request.name.startswith(ReviewType.MISMATCH) and is_open(request)
            for request in self._requests.values()
        )

    def next_alarm(self) -> float | None:
        while self._alarms and self._alarms[0][2].done():
            heapq.heappop(self._alarms)
        return self._alarms[0][0] if self._alarms else None

    def ring_due_alarms(self) -> None:
        while (due := self.next_alarm()) is not None and due <= time.time():
            heapq.heappop(self._alarms)[3]()

    def _set_alarm(
        self, due: float, unless: asyncio.Future[None], ring: Callable[[], object]
    ) -> None:
        heapq.heappush(self._alarms, (due, next(self._order), unless, ring))
        self._recorder.attention.set()

    def _arrival(self, request: Request) -> asyncio.Future[None]:
        arrival = asyncio.get_running_loop().create_future()
        self._arrivals.setdefault(request, []).append(arrival)
        return arrival

    def _note_rejection(self, request: Request) -> None:
        rejected = request.events.get("review.decided", {}).get("decision") == "reject"
        if rejected and request.events["review.opened"]["on_reject"] == "stop":
            self.rejection = self.rejection or request


def is_open(request: Request) -> bool:
    return _ENDINGS.isdisjoint(request.events)


def _from_now(seconds: float) -> float:
    return min(time.time() + min(seconds, _LATEST), _LATEST)


def _withdraw(reviews: Iterable[str], listeners: Iterable[str]) -> None:
    withdraw(Review.objects.filter(pk__in=reviews))
    Listener.objects.filter(pk__in=listeners).delete()
