"""Carries the hub's announcements between processes, by LISTEN and NOTIFY."""

import logging
import time
from collections.abc import Callable, Iterable

import psycopg
from django.db import connection

from agentrun_web.storage.ids import THIS_PROCESS

logger = logging.getLogger(__name__)

_CHANNEL = "agentrun"
_TOPICS_PER_NOTICE = 100  # a notice holds 8,000 bytes
_RETRY_S = 0.5


def send(topics: Iterable[str]) -> None:
    """Delivered when the current transaction commits, and only then."""
    listed = list(topics)
    notices = [
        "\n".join([THIS_PROCESS, *listed[start : start + _TOPICS_PER_NOTICE]])
        for start in range(0, len(listed), _TOPICS_PER_NOTICE)
    ]
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_notify(%s, notice) FROM unnest(%s::text[]) notice", [_CHANNEL, notices]
        )


def listen(tell: Callable[[Iterable[str]], None], tell_all: Callable[[], None]) -> None:
    """Never returns. `tell_all` stands in for whatever was announced while nobody listened."""
    while True:
        try:
            with psycopg.connect(**connection.get_connection_params(), autocommit=True) as line:
                line.execute(f"LISTEN {_CHANNEL}")
                tell_all()
                for notice in line.notifies():
                    sender, *topics = notice.payload.split("\n")
                    if sender != THIS_PROCESS:
                        tell(topics)
        except psycopg.Error as error:
            logger.warning("Live updates have lost the database: %s", str(error).partition("\n")[0])
            time.sleep(_RETRY_S)
