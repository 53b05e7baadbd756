"""Counts a run's model calls against its own budget and its workflow's budget for the day.

The check comes just before a call is sent, so a replay never meets it. All the lanes of a run that
find a budget spent wait on one request, which belongs to the run and not to any of them.
"""

from dataclasses import dataclass
from functools import partial

from agentrun_web.connections import catalog
from agentrun_web.connections.budgets import Budget, budget_of
from agentrun_web.connections.models import BudgetWaiter, DaySpend
from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import JsonObject
from agentrun_web.reviews.host_cases import budget_case
from agentrun_web.runner import day_budgets
from agentrun_web.runner.recorder import Recorder, Request
from agentrun_web.runner.waits import Waits, is_open
from agentrun_web.runs.models import Run
from agentrun_web.storage.ids import new_id


@dataclass(slots=True)
class Spend:
    calls: int = 0
    usd: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    added_calls: int = 0
    added_usd: float = 0.0

    def add(self, reply: JsonObject) -> None:
        usage = reply.get("usage", {})
        self.input_tokens += usage.get("input_tokens", 0)
        self.output_tokens += usage.get("output_tokens", 0)
        self.usd += reply.get("cost_usd", 0.0)

    def to_json(self) -> JsonObject:
        if not self.calls:
            return {}
        tokens = {"input_tokens": self.input_tokens, "output_tokens": self.output_tokens}
        return {"spent": {"calls": self.calls, **tokens, "cost_usd": round(self.usd, 8)}}


class Budgets:
    def __init__(self, recorder: Recorder, waits: Waits, run: Run) -> None:
        self.spend = Spend()
        self._recorder = recorder
        self._journal = recorder.journal
        self._waits = waits
        self._run = run
        self._budget = Budget()
        self._day: DaySpend
        self._pending: Request | None = None
        for request in recorder.recorded.values():
            self._recall(request)

    def _recall(self, request: Request) -> None:
        kind, events = request.name.partition(".")[0], request.events
        if kind in ("judge", "turn") and "review.opened" not in events:
            ended = events.get(f"{kind}.answered") or events.get(f"{kind}.failed") or {}
            if "scripted" not in ended:
                self.spend.calls += 1
                self.spend.add(ended)
        elif kind == "budget":
            granted = events.get("budget.granted")
            self._pending = None if granted else request
            if granted and granted["budget"] == "run":
                self.spend.added_calls, self.spend.added_usd = granted["calls"], granted["usd"]

    async def wait_for_room(self, place: Place) -> None:
        while True:
            if request := self._pending:
                await self._waits.until_ended(request)
            await self._recorder.go_live()
            self._budget = budget_of(await catalog.current(), self._run.workflow_id)
            self._day = await day_budgets.spend_today(self._run.workflow_id)
            if self._pending and not is_open(self._pending):
                self._take_decision(self._pending)
            if not self._pending:
                if not (reached := self._reached()):
                    return
                await self._ask(reached, place)

    async def take_call(self) -> bool:
        """False if others have used up the room since `wait_for_room`."""
        if self._reached():
            return False
        self.spend.calls += 1
        taken = False
        try:
            taken = await day_budgets.take_call(self._day, self._budget, self._journal)
        finally:
            self.spend.calls -= not taken
        return taken

    def charge(self, reply: JsonObject) -> None:
        self.spend.add(reply)
        if usd := reply.get("cost_usd"):
            day_budgets.charge(self._day, 0, usd, self._journal)

    def _account(self, budget: str) -> tuple[Spend | DaySpend, int, float]:
        if budget == "run":
            return self.spend, self._budget.run_calls, self._budget.run_usd
        return self._day, self._budget.day_calls, self._budget.day_usd

    def _reached(self) -> str | None:
        for budget in ("run", "day"):
            spend, calls, usd = self._account(budget)
            if spend.calls >= calls + spend.added_calls or spend.usd >= usd + spend.added_usd:
                return budget
        return None

    async def _ask(self, budget: str, place: Place) -> None:
        may_ask = budget == "run" or await day_budgets.become_asker(self._day, self._run.pk)
        await self._recorder.go_live()
        if self._pending:
            return
        if self._reached() != budget:
            self._journal.also(partial(day_budgets.stop_asking, self._run.pk))
            return
        name = f"budget.{self._journal.head.seq}"
        self._pending = Request(self._journal, Place(place.label, "/root"), name)
        if may_ask:
            spend, calls, usd = self._account(budget)
            spent = {"calls": spend.calls, "usd": round(spend.usd, 8)}
            self._waits.open_review(self._pending, budget_case(budget, spent, calls, usd))
        else:
            waiter = BudgetWaiter(id=new_id(), run_id=self._run.pk, spend_id=self._day.pk)
            self._waits.expect(self._pending, "budget.waiting", waiter.pk)
            self._journal.also(waiter.save)

    def _take_decision(self, request: Request) -> None:
        self._pending = None
        if not (decided := request.events.get("review.decided")):
            return
        case = request.events["review.opened"]
        more = case["values"] | decided["edits"]
        spend, calls, usd = self._account(case["budget"])
        # From what is spent, since the last calls may have gone past the limit.
        spend.added_calls = max(spend.added_calls, spend.calls - calls) + int(more["more_calls"])
        spend.added_usd = max(spend.added_usd, spend.usd - usd) + more["more_usd"]
        added = {"calls": spend.added_calls, "usd": spend.added_usd}
        request.append("budget.granted", {"budget": case["budget"], **added})
        if isinstance(spend, DaySpend):
            self._journal.also(partial(day_budgets.store_grant, spend.pk, *added.values()))
            self._journal.also(partial(day_budgets.stop_asking, self._run.pk))
