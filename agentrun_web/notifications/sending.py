"""Empties the outbox. A notice is leased first, so a crash may repeat it but cannot lose it."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.urls import reverse
from django.utils import timezone

from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.connections.models import Connection
from agentrun_web.connections.secrets import unseal
from agentrun_web.connections.senders import lost_secret
from agentrun_web.language.failures import Failure
from agentrun_web.notifications.models import Notice, Occasion
from agentrun_web.storage.writer import write

MembersOf = Callable[[str], Iterable[User]]

RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (1, 2, 5, 15, 30, 60, 180, 360, 720)]
_HISTORY = timedelta(days=30)
_NEWS = {
    Occasion.NEW: "waiting",
    Occasion.DUE_SOON: "due soon",
    Occasion.OVERDUE: "overdue",
}


def send_due_notices(members_of: MembersOf, now: datetime | None = None) -> None:
    now = now or timezone.now()
    for notice_id in list(Notice.objects.filter(send_at__lte=now).values_list("pk", flat=True)):
        if notice := write(partial(_lease, notice_id, now)):
            notice.problem = _send(notice, members_of)
            write(partial(_settle, notice, now))


def try_sending(channel: Connection, subject: str, text: str, to: str | None = None) -> str:
    """What went wrong, if anything did."""
    from agentrun_web.adapters.tools.message import deliver

    if not (url := unseal(channel)):
        return lost_secret(channel)
    try:
        deliver(url, subject, text, to)
    except Failure as failure:
        return failure.message
    return ""


def _lease(notice_id: int, now: datetime) -> Notice | None:
    due = Notice.objects.filter(pk=notice_id, send_at__lte=now)
    if notice := due.select_related("subscription__channel").first():
        notice.send_at = now + RETRY_AFTER[min(notice.attempts, len(RETRY_AFTER) - 1)]
        notice.attempts += 1
        notice.tried_at = now
        notice.save()
    return notice


def _send(notice: Notice, members_of: MembersOf) -> str:
    send = partial(try_sending, notice.subscription.channel, *_wording(notice))
    if not notice.subscription.to_members:
        return send()
    problem = ""
    for member in members_of(notice.queue):
        if member.email and member.pk not in notice.reached:
            if failed := send(member.email):
                problem = f"For {member.username}: {failed}"
            else:
                notice.reached.append(member.pk)
    return problem


def _wording(notice: Notice) -> tuple[str, str]:
    if notice.cases == 1:
        cases, path = "A case is", reverse("review", args=[notice.review_id])
    else:
        cases, path = f"{notice.cases:,} cases are", reverse("inbox")
    news = f"{cases} {_NEWS[Occasion(notice.occasion)]} in the {notice.queue} queue"
    return news, f"{news}. Sign in to decide:\n\n{settings.PUBLIC_URL}{path}\n"


def _settle(notice: Notice, now: datetime) -> None:
    given_up = bool(notice.problem) and notice.attempts > len(RETRY_AFTER)
    Notice.objects.filter(pk=notice.pk).update(
        send_at=notice.send_at if notice.problem and not given_up else None,
        problem=notice.problem,
        reached=notice.reached,
    )
    if given_up:
        channel = notice.subscription.channel.name
        log.record(log.INSTALLATION, "notification.given_up", channel, cases=notice.cases)
    Notice.objects.filter(send_at=None, tried_at__lt=now - _HISTORY).delete()
