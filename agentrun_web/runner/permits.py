"""Keeps a worker that froze between committing a call and sending it from sending it late.

By then its run may have moved, and a person may have had the call sent again. So a commit shows
that the run is ours for a moment only, and after that the database must be asked again.
"""

import time
from functools import partial

from django.conf import settings

from agentrun_web.adapters.last_look import last_look
from agentrun_web.runs.journal import Journal

RUNS_CAN_MOVE = settings.ON_POSTGRES
_GOOD_FOR_S = 2.0
# Unlike the monotonic clock, Linux's boot time goes on while the machine is suspended.
_BOOT_TIME = getattr(time, "CLOCK_BOOTTIME", None)
_now = time.time if _BOOT_TIME is None else partial(time.clock_gettime, _BOOT_TIME)


class Permit:
    """Make it just before the commit."""

    __slots__ = ("_asked_at", "_journal")

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._asked_at = _now()

    async def use(self) -> None:
        """In the task that sends the call. Raises `JournalLost` if the run has moved."""
        last_look.set(self._confirm)
        await self._confirm()

    async def _confirm(self) -> None:
        while _now() - self._asked_at > _GOOD_FOR_S:
            asked_at = _now()
            await self._journal.commit()
            self._asked_at = asked_at
