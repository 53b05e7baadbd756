"""Turns `DATABASE_URL` into Django's settings for it."""

import os
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

_EXAMPLE = "postgres://user:password@host:5432/name"
_SESSION = {
    "synchronous_commit": "on",
    # A process that freezes inside a transaction would otherwise hold up every other for ever.
    "idle_in_transaction_session_timeout": "10s",
    "tcp_user_timeout": "10s",
    # With a cached plan, fetching a job stalls for seconds once the queue has grown.
    "plan_cache_mode": "force_custom_plan",
    "jit": "off",
}
# So that a database that has vanished from the network is noticed in seconds, not hours.
_NETWORK = {
    "application_name": f"agentrun {os.getpid()}",
    "connect_timeout": 10,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}


def database_settings(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url) if url.startswith(("postgres://", "postgresql://")) else {}
    except ProgrammingError:  # its message would show the password
        given = {}
    if not given.get("dbname"):
        raise ImproperlyConfigured(f"DATABASE_URL must look like {_EXAMPLE}, or be unset.")
    session = [f"-c {name}={value}" for name, value in _SESSION.items()]
    options = " ".join([*session, str(given.pop("options", ""))])
    named = {name.upper(): given.pop(name, "") for name in ("user", "password", "host", "port")}
    return {
        "ENGINE": "agentrun_web.storage.postgres",
        "NAME": given.pop("dbname"),
        **named,
        "OPTIONS": _NETWORK | given | {"options": options, "pool": {"min_size": 0, "max_size": 12}},
    }
