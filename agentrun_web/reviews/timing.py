"""Reminders and due times. Each fires once, since firing moves the review's alarm."""

from functools import partial

from django.utils import timezone

from agentrun_web.audit import log
from agentrun_web.language.codec import JsonObject
from agentrun_web.notifications.outbox import Occasion
from agentrun_web.reviews.approvals import approval_issues
from agentrun_web.reviews.models import Review, ReviewStatus
from agentrun_web.reviews.opening import announce, close, locked, note, queue_named
from agentrun_web.reviews.reading import case_of
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage import writer

_AT_ONCE = 500


def ring_due_alarms() -> None:
    due = Review.objects.filter(alarm_at__isnull=False, alarm_at__lte=timezone.now())
    ids = due.order_by("alarm_at").values_list("pk", flat=True)[:_AT_ONCE]
    for ringing in [writer.submit(partial(ring, review_id)) for review_id in ids]:
        ringing.result()


def ring(review_id: str) -> None:
    """Call it inside a write."""
    review = locked(review_id)
    if not review.alarm_at or review.alarm_at > timezone.now():
        return
    review.alarm_at = None if review.is_overdue else review.due_at
    if review.is_overdue:
        _time_is_up(review)
    review.save()
    if review.is_open:
        announce(review, Occasion.OVERDUE if review.is_overdue else Occasion.DUE_SOON)


def _time_is_up(review: Review) -> None:
    case = case_of(review)
    then = case["on_timeout"]
    if isinstance(then, dict):
        review.queue, review.claimed_until = queue_named(then["queue"]), None
        note(review, "", "It was overdue, and moved to another queue", review.queue)
        wake(review.run_id, "review.moved", {"review": review.pk, "queue": review.queue, "by": []})
    # What a person could not approve, the clock cannot either.
    elif then == "reject" or (then == "approve" and not approval_issues(case, {}, None)):
        note(
            review,
            "",
            f"Nobody decided in time, so it was {'rejected' if then == 'reject' else 'approved'}",
        )
        record: JsonObject = {
            "decision": then,
            "by": [],
            "reason": None,
            "edits": {},
            "answer": None,
        }
        close(review, ReviewStatus.EXPIRED, case, record | {"timed_out": True}, log.INSTALLATION)
