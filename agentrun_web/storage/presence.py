"""A worker's heartbeat. It has a thread of its own, so that a busy worker does not seem dead."""

import logging
import math
import threading
import time

from django.conf import settings
from django.db import Error
from django.db.models.functions import Now

from agentrun_web.storage.ids import THIS_PROCESS
from agentrun_web.storage.models import Share, Worker

logger = logging.getLogger(__name__)

_BEATS_PER_TAKEOVER = 8

_present = threading.Event()
_last_beat = -math.inf
_steady_since = math.inf


def join() -> None:
    _beat()
    _present.set()
    threading.Thread(target=_keep_beating, name="heartbeat", daemon=True).start()


def leave() -> None:
    _present.clear()
    Share.objects.filter(worker=THIS_PROCESS).delete()
    Worker.objects.filter(pk=THIS_PROCESS).delete()


def has_joined() -> bool:
    return _present.is_set()


def may_judge_others() -> bool:
    """After an outage everyone has been silent, so each first gets the time to be heard again."""
    now, patience = time.monotonic(), float(settings.TAKEOVER_S)
    return now - _last_beat < patience / 2 and now - _steady_since > patience


def _beat() -> None:
    global _last_beat, _steady_since
    Worker(pk=THIS_PROCESS, seen_at=Now()).save()
    now = time.monotonic()
    if now - _last_beat > settings.TAKEOVER_S / 2:
        _steady_since = now
    _last_beat = now


def _keep_beating() -> None:
    while _present.is_set():
        try:
            _beat()
        except Error as error:
            logger.warning("The heartbeat failed: %s", str(error).partition("\n")[0])
        time.sleep(settings.TAKEOVER_S / _BEATS_PER_TAKEOVER)
