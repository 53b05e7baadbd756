"""Log lines for people or for machines, each with the run that it is about."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

current_run: ContextVar[str] = ContextVar("current_run", default="")

LEVELS = ("debug", "info", "warning", "error")


class _Plain(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        run = f" [run {current_run.get()}]" if current_run.get() else ""
        return f"{self.formatTime(record)} {record.levelname} {record.name}{run}: {record.message}"


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            "run": current_run.get(),
            "exception": self.formatException(record.exc_info) if record.exc_info else "",
        }
        return json.dumps({name: value for name, value in line.items() if value})


FORMATS = {"plain": _Plain, "json": _Json}


def _by_route(record: logging.LogRecord) -> bool:
    """Django names a failed request by its address, which for a link or a webhook is a secret."""
    if request := getattr(record, "request", None):
        route = getattr(request.resolver_match, "route", "")
        record.msg, record.args = "%s /%s failed", (request.method, route)
    return bool(record.exc_info)


def configuration(form: str, level: str) -> dict[str, Any]:
    """Libraries stay at `warning`: below it they print addresses and bodies."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"chosen": {"()": FORMATS[form]}},
        "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "chosen"}},
        "root": {"handlers": ["console"], "level": "ERROR" if level == "error" else "WARNING"},
        "loggers": {
            "agentrun_web": {"level": level.upper()},
            "django": {"level": "ERROR"},
            "django.request": {"filters": [_by_route]},
            "psycopg.pool": {"level": "ERROR"},
        },
    }
