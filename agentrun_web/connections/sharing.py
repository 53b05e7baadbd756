"""Makes a connection's limits hold across the workers of a Postgres database.

The calls at once are lent out in shares, so that a call costs no query. A worker alone gets them
all, and gives some back as soon as another wants any. A rate is one row that all take turns at.
"""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from django.db import Error, transaction
from django.db.models import F
from django.db.models.functions import Now

from agentrun_web.adapters.limits import Limiter
from agentrun_web.connections.models import Setting
from agentrun_web.storage import hub, locks, presence, writer
from agentrun_web.storage.ids import THIS_PROCESS
from agentrun_web.storage.models import Pace, Share, live_workers
from agentrun_web.storage.pool import on_pool

logger = logging.getLogger(__name__)

_RENEW_S = 0.5
_KEPT_IDLE_S = 2.0
_RETRY_S = 1.0


def pause_setting(name: str) -> str:
    return f"paused {name}"


def remember_pause(name: str, until: float) -> None:
    """So that other workers, and this one after a restart, honour a service's `Retry-After`."""

    def store() -> None:
        if until > _paused_until(name):
            Setting(name=pause_setting(name), value=until).save()
            hub.announce(_topic(name))

    writer.submit(store)


class _Loan(NamedTuple):
    room: int = 0
    is_open: bool = True
    """Other workers may take it that this one holds or wants something."""
    is_contested: bool = False
    paused_until: float = 0.0


class SharedLimiter(Limiter):
    """In a process that is no worker, and so only tries connections out, its share is its own."""

    def __init__(
        self, name: str, at_once: int, per_minute: int | None, on_pause: Callable[[float], object]
    ) -> None:
        super().__init__(at_once, per_minute, on_pause)
        self._name = name
        self._loan = _Loan()
        self._is_renewing = False
        self._last_used = 0.0
        self._changed = asyncio.Event()
        self._keeper: asyncio.Task[None] | None = None

    def _room(self) -> int:
        if not presence.has_joined():
            return self.at_once
        # While the loan is renewed its room may shrink, so the count that was sent must not grow.
        return 0 if self._is_renewing else self._loan.room

    async def _wait_for_room(self) -> None:
        if presence.has_joined() and (not self._keeper or self._keeper.done()):
            self._keeper = asyncio.create_task(self._keep_share())
        self._note_change()
        await super()._wait_for_room()

    def _leave(self) -> None:
        self._last_used = time.monotonic()
        super()._leave()
        self._note_change()

    def _note_change(self) -> None:
        if self._loan.is_contested or not self._loan.room:
            self._changed.set()

    async def _keep_share(self) -> None:
        with hub.subscribe_on_loop(_topic(self._name), self._changed.set):
            while self._loan.is_open or self._busy or self._waiting:
                self._changed.clear()
                await self._renew()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_RENEW_S):
                        await self._changed.wait()

    async def _renew(self) -> None:
        wanted = self._busy + len(self._waiting)
        keeps_spare = bool(wanted) or time.monotonic() - self._last_used < _KEPT_IDLE_S
        self._is_renewing = True
        try:
            self._loan = await on_pool(
                _borrow, self._name, self.at_once, self._busy, wanted, keeps_spare
            )
            self.paused_until = max(self.paused_until, self._loan.paused_until)
        except Error as error:
            logger.warning("A connection's limit could not be shared: %s", error)
            self._loan = _Loan()
            await asyncio.sleep(_RETRY_S)
        finally:
            self._is_renewing = False
        self._admit()

    async def _take_turn(self) -> float:
        if not self.per_minute:
            return 0
        try:
            return await on_pool(_take_turn, self._name, timedelta(minutes=1) / self.per_minute)
        except Error:
            return _RETRY_S


def _borrow(name: str, at_once: int, busy: int, wanted: int, keeps_spare: bool) -> _Loan:
    with transaction.atomic():
        locks.hold(_topic(name))
        mine, _ = Share.objects.get_or_create(limit=name, worker=THIS_PROCESS)
        shares = Share.objects.filter(limit=name, worker__in=live_workers())
        others = list(shares.exclude(pk=mine.pk))
        rivals = [other for other in others if other.wanted]
        before = mine.held, bool(mine.wanted)
        mine.wanted = wanted
        free = max(0, at_once - sum(other.held for other in others))
        even = at_once // (len(rivals) + 1)
        is_contested = bool(rivals) and any(share.wanted > even for share in (mine, *rivals))
        room = min(free, _due(mine, rivals, at_once) if is_contested else even * keeps_spare)
        if room and rivals:
            mine.turn = 1 + max(rival.turn for rival in rivals)
        mine.held = max(room, busy)
        mine.save()
        if mine.held < before[0] or bool(wanted) != before[1]:
            hub.tell_other_processes(_topic(name))
        return _Loan(room, bool(mine.held or wanted), is_contested, _paused_until(name))


def _due(mine: Share, rivals: list[Share], at_once: int) -> int:
    """Equal parts, with what some do not want going to the rest. Those longest unserved first."""
    left = at_once
    queue = sorted([mine, *rivals], key=lambda share: (share.turn, share.worker))
    for place, share in enumerate(queue):
        later = queue[place + 1 :]
        even = math.ceil(left / (len(later) + 1))
        part = min(share.wanted, max(even, left - sum(one.wanted for one in later)))
        if share is mine:
            break
        left -= part
    return part


def _take_turn(name: str, interval: timedelta) -> float:
    pace = Pace.objects.filter(limit=name)
    if pace.filter(next_start__lte=Now()).update(next_start=Now() + interval):
        return 0
    left = pace.annotate(left=F("next_start") - Now()).values_list("left", flat=True).first()
    if left is None:
        Pace.objects.bulk_create([Pace(name, Now())], ignore_conflicts=True)
    return max(0.001, left.total_seconds() if left else 0)


def _paused_until(name: str) -> float:
    stored = Setting.objects.filter(name=pause_setting(name)).values_list("value", flat=True)
    return float(stored.first() or 0)


def _topic(name: str) -> str:
    return f"limit {name}"
