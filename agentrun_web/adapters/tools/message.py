"""Sends an email or a chat message, through Apprise. The channel fixes who may receive it."""

import asyncio
import logging
import re
from urllib.parse import unquote

import apprise

from agentrun_web.adapters.redaction import Redactor
from agentrun_web.adapters.statuses import refused
from agentrun_web.language.codec import Json
from agentrun_web.language.failures import effect_failure

_ONE_ADDRESS = re.compile(r"[^\s@,;:<>()\"\\]+@[^\s@,;:<>()\"\\]+")
_CAUSE = "Socket Exception: "

# Apprise gives the cause of a failure only at this level. It goes to the result, and not to our
# log, where a secret must not end up.
_its_log = logging.getLogger("apprise")
_its_log.setLevel(logging.DEBUG)
_its_log.addHandler(logging.NullHandler())
_its_log.propagate = False


def is_channel(url: str) -> bool:
    return apprise.Apprise.instantiate(url) is not None


def is_email(url: str) -> bool:
    return url.lower().startswith(("mailto:", "mailtos:"))


async def send_message(url: str, args: Json, idempotency_key: str) -> Json:
    await asyncio.to_thread(deliver, url, args.get("subject", ""), args["text"], args.get("to"))
    return {"sent": True}


def deliver(url: str, subject: str, text: str, to: str | None = None) -> None:
    """`to` takes the place of an email channel's own recipients."""
    channel = apprise.Apprise.instantiate(url)
    if channel is None:
        raise refused("The channel's address is not one that Apprise understands.")
    if not text.strip():
        raise refused("The message has no text.")
    if to is not None:
        if not is_email(url) or not to.isprintable() or not _ONE_ADDRESS.fullmatch(to):
            raise refused('"to" must be one email address, on an email channel.')
        channel.targets = [(False, to)]  # type: ignore[attr-defined]
    with apprise.Apprise(channel).notify(
        text,
        " ".join(subject.split()),
        body_format=apprise.NotifyFormat.TEXT,
        interpret_escapes=False,
        log_level=logging.DEBUG,
    ) as result:
        if result:
            return
        said = [
            line.message.removeprefix(_CAUSE).rstrip(".")
            for line in result.logs()
            if line.level in ("WARNING", "ERROR") or line.message.startswith(_CAUSE)
        ]
    # Any part of a chat address may be its token.
    secrets = [channel.password or ""] if is_email(url) else re.split(r"[/:@?&=]", url)
    why = Redactor([*secrets, *map(unquote, secrets)]).text(": ".join(said))
    raise effect_failure("connection", f"The message was not confirmed. {why}", may_have_acted=True)
