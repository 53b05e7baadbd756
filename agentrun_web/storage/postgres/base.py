"""Django's Postgres backend, made to take the same text as SQLite and to outlast a restart."""

import selectors
from typing import Any

from django.core.handlers.asgi import ASGIHandler
from django.core.signals import request_started
from django.db import connection
from django.db.backends.postgresql import base
from psycopg import Connection
from psycopg.types.string import StrDumperUnknown

_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class _TextWithoutNul(StrDumperUnknown):
    """Postgres has no NUL in text. Users' JSON is unaffected, since it spells NUL as an escape."""

    def dump(self, obj: str) -> bytes:
        return obj.replace("\0", "\ufffd").encode()


class DatabaseWrapper(base.DatabaseWrapper):
    # SQLite ignores `max_length`, and whatever it has stored must be able to move here.
    data_types = base.DatabaseWrapper.data_types | {"CharField": "varchar", "SlugField": "varchar"}
    borrows = False
    """A page's thread lasts for one request, so it borrows a connection. Others keep their own."""

    @property
    def pool(self) -> Any:
        return super().pool if self.borrows else None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        while _has_hung_up(made := super().get_new_connection(conn_params)) and self.pool:
            made.close()
            self.pool.putconn(made)
        made.adapters.register_dumper(str, _TextWithoutNul)
        return made

    def close_if_health_check_failed(self) -> None:
        if self.autocommit:  # in a transaction, a new connection would make half of its changes
            self.close_if_hung_up()

    def close_if_hung_up(self) -> None:
        if self.connection and _has_hung_up(self.connection):
            self.close()


def _has_hung_up(idle: Connection[Any]) -> bool:
    """Costs no round trip: all that a server says unasked is goodbye."""
    if idle.closed:
        return True
    with _Selector() as selector:
        selector.register(idle.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


def _borrow(**signal: object) -> None:
    if connection.connection is None:
        connection.borrows = True  # type: ignore[attr-defined]


request_started.connect(_borrow, sender=ASGIHandler)
