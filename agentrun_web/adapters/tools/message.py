"""Sends an email or a chat message, through Apprise. The channel fixes who may receive it."""

import asyncio
import logging
import re
import threading
from urllib.parse import unquote

import apprise

from agentrun_web.adapters.redaction import Redactor
from agentrun_web.adapters.statuses import refused
from agentrun_web.language.codec import Json
from agentrun_web.language.failures import effect_failure


class _Complaints(logging.Handler):
    """Apprise says why a message failed only in its log, where a secret must not end up."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.of_thread = threading.local()

    def emit(self, record: logging.LogRecord) -> None:
        getattr(self.of_thread, "heard", []).append(record.getMessage())


_complaints = _Complaints()
logging.getLogger("apprise").addHandler(_complaints)
logging.getLogger("apprise").propagate = False


def is_channel(url: str) -> bool:
    return apprise.Apprise.instantiate(url) is not None


def is_email(url: str) -> bool:
    return url.lower().startswith(("mailto:", "mailtos:"))


async def send_message(url: str, args: Json, idempotency_key: str) -> Json:
    await asyncio.to_thread(_deliver, url, args)
    return {"sent": True}


def _deliver(url: str, args: Json) -> None:
    channel = apprise.Apprise.instantiate(url)
    if channel is None:
        raise refused("The channel's address is not one that Apprise understands.")
    if "to" in args:
        if not is_email(url) or not re.fullmatch(r"[^\s@,;<>\"]+@[^\s@,;<>\"]+", args["to"]):
            raise refused('"to" must be one email address, on an email channel.')
        channel.targets = [(False, args["to"])]  # type: ignore[attr-defined]
    heard = _complaints.of_thread.heard = list[str]()
    sender = apprise.Apprise(channel)
    subject = " ".join(args.get("subject", "").split())
    if not sender.notify(args["text"], subject, body_format=apprise.NotifyFormat.TEXT):
        why = Redactor(re.split(r"[/:@?&=]", f"{url}/{unquote(url)}")).text(" ".join(heard))
        raise effect_failure(
            "connection", f"The message was not confirmed. {why}", may_have_acted=True
        )
