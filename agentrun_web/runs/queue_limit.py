"""Refuses new runs while too many wait to begin."""

import math
import time

from django.conf import settings

from agentrun_web.refusals import Busy
from agentrun_web.runs.models import Run, Status

_RECOUNT_S = 1.0
_counted_at = -math.inf
_queued = 0
"""At the last count, plus what this process has added since. Counting each time is slow."""


def take_room(runs: int) -> None:
    global _counted_at, _queued
    if _queued + runs > settings.MOST_QUEUED or time.monotonic() - _counted_at > _RECOUNT_S:
        _counted_at, _queued = time.monotonic(), Run.objects.filter(status=Status.QUEUED).count()
    if _queued + runs > settings.MOST_QUEUED:
        raise Busy(
            f"{_queued:,} runs are waiting to begin, and the queue holds {settings.MOST_QUEUED:,}. "
            "Nothing was started. Try again later."
        )
    _queued += runs
