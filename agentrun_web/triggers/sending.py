"""Empties the outbox. A message is leased first, so a crash may repeat it but cannot lose it.

Each receiver is served on a thread of its own, so that a slow one delays no other.
"""

import asyncio
import logging
import threading
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import connection
from django.db.models import F
from django.utils import timezone

from agentrun_web.audit import log
from agentrun_web.language import codec
from agentrun_web.runs.reading import Ends, ends_of
from agentrun_web.storage.writer import write
from agentrun_web.triggers.keeping import unsealed
from agentrun_web.triggers.models import Message, Occasion, Receiver
from agentrun_web.triggers.signatures import signed_headers

if TYPE_CHECKING:
    from aiohttp import ClientSession

logger = logging.getLogger(__name__)

RETRY_AFTER = [timedelta(seconds=s) for s in (5, 60, 300, 1800, 7200, 18_000, 36_000, 86_400)]
TIMEOUT_S = 15
_LEASE = timedelta(seconds=2 * TIMEOUT_S)
_AT_ONCE = 16
_HISTORY = timedelta(days=30)

_senders: dict[str, threading.Thread] = {}


def send_callbacks() -> None:
    due = Message.objects.filter(send_at__lte=timezone.now())
    for receiver_id in due.values_list("receiver_id", flat=True).distinct():
        if receiver_id not in _senders or not _senders[receiver_id].is_alive():
            _senders[receiver_id] = threading.Thread(
                target=_serve, args=[receiver_id], name="callbacks", daemon=True
            )
            _senders[receiver_id].start()


def _serve(receiver_id: str) -> None:
    try:
        while send_due(receiver_id, timezone.now()):
            pass
    except Exception:
        logger.exception("Sending callbacks failed")
    finally:
        connection.close()


def send_due(receiver_id: str, now: datetime) -> int:
    """Try some of the messages that are due. How many."""
    leased = write(partial(_lease, receiver_id, now))
    found = Message.objects.select_related("receiver", "run__workflow", "run__version")
    if messages := list(found.defer("run__version__text").filter(pk__in=leased).order_by("id")):
        ends = ends_of([message.run for message in messages])
        bodies = {message.pk: _body(message, ends[message.run_id]) for message in messages}
        problems = asyncio.run(_post_all(messages[0].receiver, bodies))
        write(partial(_settle, messages, problems, now))
    return len(messages)


def _lease(receiver_id: str, now: datetime) -> list[str]:
    due = Message.objects.filter(receiver_id=receiver_id, send_at__lte=now)
    return [
        message_id
        for message_id in due.order_by("send_at").values_list("pk", flat=True)[:_AT_ONCE]
        if due.filter(pk=message_id).update(send_at=now + _LEASE, attempts=F("attempts") + 1)
    ]


def _body(message: Message, ends: Ends) -> bytes:
    run = message.run
    about: dict[str, object] = {
        "id": run.pk,
        "workflow": run.workflow.slug,
        "version": run.version.number,
        "reference": run.reference or None,
        "url": f"{settings.PUBLIC_URL}/runs/{run.pk}/",
    }
    if message.occasion == Occasion.FINISHED:
        about |= {"status": run.status, "outcome": run.outcome or None}
        about |= {"output": ends.output, "error": ends.error}
    data = {"run": about} | codec.decode(message.facts)
    return codec.encode({"type": message.occasion, "timestamp": message.created_at, "data": data})


async def _post_all(receiver: Receiver, bodies: dict[str, bytes]) -> list[str]:
    import aiohttp

    if not (secret := unsealed(receiver.sealed_secret)):
        return ["Its signing secret can no longer be read. Make a new one."] * len(bodies)
    timeout, cookies = aiohttp.ClientTimeout(TIMEOUT_S), aiohttp.DummyCookieJar()
    async with aiohttp.ClientSession(timeout=timeout, cookie_jar=cookies) as session:
        post = partial(_post, session, receiver.url, secret)
        return await asyncio.gather(*(post(*one) for one in bodies.items()))


async def _post(
    session: "ClientSession", url: str, secret: str, message_id: str, body: bytes
) -> str:
    """What went wrong, if anything did. Not the reply's text, which may echo the run's data."""
    import aiohttp

    headers = signed_headers(secret, message_id, body) | {"Content-Type": "application/json"}
    try:
        # A redirect could lead to an address that no admin has allowed.
        async with session.post(url, data=body, headers=headers, allow_redirects=False) as reply:
            if 200 <= reply.status < 300:
                return ""
            unfollowed = ", a redirect, which is not followed" if reply.status < 400 else ""
            return f"It answered {reply.status}{unfollowed}."
    except TimeoutError:
        return f"It did not answer within {TIMEOUT_S} seconds."
    except aiohttp.ClientSSLError:
        return "Its certificate is not trusted."
    except (aiohttp.ClientError, ValueError):
        return "It could not be reached, or broke off."


def _settle(messages: list[Message], problems: list[str], now: datetime) -> None:
    for message, problem in zip(messages, problems, strict=True):
        is_given_up = bool(problem) and message.attempts > len(RETRY_AFTER)
        again = now + RETRY_AFTER[message.attempts - 1] if problem and not is_given_up else None
        still_ours = Message.objects.filter(pk=message.pk, send_at=now + _LEASE)
        if still_ours.update(send_at=again, tried_at=now, problem=problem) and is_given_up:
            to = message.receiver.name
            log.record(log.INSTALLATION, "run.callback_given_up", message.run_id, to=to)


def drop_old_messages() -> None:
    old = Message.objects.filter(send_at=None, tried_at__lt=timezone.now() - _HISTORY)
    if old.exists():
        write(old.delete)
