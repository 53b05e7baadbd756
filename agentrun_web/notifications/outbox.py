"""A notice is stored with the change that causes it, so neither can happen without the other."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from agentrun_web.notifications.models import Notice, Occasion, Subscription

__all__ = ["Occasion", "notify"]

GATHERING = timedelta(minutes=1)
"""Cases that follow a message this closely share the next one, so a batch floods nobody."""


def notify(occasion: Occasion, review_id: str, *, queue: str) -> None:
    """Call it inside the write that opens the case, or finds it due."""
    for subscription in Subscription.objects.all():
        if occasion in subscription.occasions and queue in (subscription.queues or [queue]):
            _add(subscription, occasion, review_id, queue)


def _add(subscription: Subscription, occasion: Occasion, review_id: str, queue: str) -> None:
    alike = subscription.notices.filter(occasion=occasion, queue=queue)
    last = alike.order_by("-pk").values_list("pk", "tried_at").first()
    if last and last[1] is None:
        Notice.objects.filter(pk=last[0]).update(cases=F("cases") + 1)
        return
    subscription.notices.create(
        occasion=occasion,
        queue=queue,
        review_id=review_id,
        send_at=last[1] + GATHERING if last and last[1] else timezone.now(),
    )
