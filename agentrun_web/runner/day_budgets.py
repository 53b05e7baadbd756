"""A workflow's spending today. One run asks a person for more, and the others wait for it."""

import asyncio
from datetime import date
from functools import partial

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from agentrun_web.connections.budgets import Budget, today
from agentrun_web.connections.models import BudgetWaiter, DaySpend
from agentrun_web.runs.journal import Journal
from agentrun_web.runs.models import UNFINISHED, Run
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage import writer
from agentrun_web.storage.pool import on_pool

_latest: dict[int, DaySpend] = {}
"""By workflow. The runner counts here first, so that runs side by side cannot overdraw."""


async def spend_today(workflow_id: int) -> DaySpend:
    day = today()
    if workflow_id not in _latest or _latest[workflow_id].day < day:
        stored = await asyncio.wrap_future(writer.submit(partial(_row, workflow_id, day)))
        if workflow_id not in _latest or _latest[workflow_id].day < day:
            _latest[workflow_id] = stored
    elif settings.ON_POSTGRES:
        await _catch_up(_latest[workflow_id])
    return _latest[workflow_id]


async def _catch_up(spend: DaySpend) -> None:
    """With other workers. Every figure only grows, and ours may not have been committed yet."""
    stored = await on_pool(DaySpend.objects.get, pk=spend.pk)
    for name in ("calls", "usd", "added_calls", "added_usd"):
        setattr(spend, name, max(getattr(spend, name), getattr(stored, name)))


def _row(workflow_id: int, day: date) -> DaySpend:
    return DaySpend.objects.get_or_create(workflow_id=workflow_id, day=day)[0]


async def take_call(spend: DaySpend, budget: Budget, journal: Journal) -> bool:
    """This process has seen room for one more call. False if another worker has taken it."""
    if not settings.ON_POSTGRES:
        charge(spend, 1, 0.0, journal)
        return True
    with_room = DaySpend.objects.filter(
        pk=spend.pk,
        calls__lt=budget.day_calls + spend.added_calls,
        usd__lt=budget.day_usd + spend.added_usd,
    )
    return bool(await on_pool(with_room.update, calls=F("calls") + 1))


def charge(spend: DaySpend, calls: int, usd: float, journal: Journal) -> None:
    spend.calls += calls
    spend.usd += usd
    journal.also(partial(_store_spending, spend.pk, calls, usd))


def _store_spending(spend_id: int, calls: int, usd: float) -> None:
    DaySpend.objects.filter(pk=spend_id).update(calls=F("calls") + calls, usd=F("usd") + usd)


async def become_asker(spend: DaySpend, run_id: str) -> bool:
    def claim() -> bool:
        row = DaySpend.objects.filter(Q(asking_run=run_id) | ~_is_asking("asking_run"), pk=spend.pk)
        return bool(row.update(asking_run=run_id))

    is_asker = await asyncio.wrap_future(writer.submit(claim))
    if settings.ON_POSTGRES:  # the last asker may just have been given more
        await _catch_up(spend)
    return is_asker


def stop_asking(run_id: str) -> None:
    DaySpend.objects.filter(asking_run=run_id).update(asking_run="")


def store_grant(spend_id: int, added_calls: int, added_usd: float) -> None:
    DaySpend.objects.filter(pk=spend_id).update(added_calls=added_calls, added_usd=added_usd)


def free_budget_waiters() -> None:
    """A chore. Those woken look at the budget again, and one of them asks if it is still spent."""

    def wake_them() -> None:
        for waiter in _freed():
            wake(waiter.run_id, "budget.freed", {"wait": waiter.pk})
            waiter.delete()

    if _freed().exists():
        writer.write(wake_them)


def _freed() -> QuerySet[BudgetWaiter]:
    return BudgetWaiter.objects.filter(Q(spend__day__lt=today()) | ~_is_asking("spend__asking_run"))


def _is_asking(run_field: str) -> Exists:
    return Exists(Run.objects.filter(pk=OuterRef(run_field), status__in=UNFINISHED))
