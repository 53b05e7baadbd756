"""Who is working on a case, and what people say about it."""

from datetime import timedelta

from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.notifications.outbox import Occasion
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.reviews.deciding import refuse_if_moved_on
from agentrun_web.reviews.models import Queue, Review
from agentrun_web.reviews.opening import announce, locked, note
from agentrun_web.reviews.queues import members_of
from agentrun_web.reviews.reading import find_review
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage.writer import write

CLAIM_LASTS = timedelta(minutes=30)
ASSIGNMENT_LASTS = timedelta(hours=24)
LONGEST_COMMENT = 5000


def _workable(review_id: str, by: User) -> Review:
    require(by, Right.REVIEW)
    return find_review(review_id, by=by)


def claim(review_id: str, *, by: User) -> None:
    _workable(review_id, by)

    def store() -> None:
        review = locked(review_id)
        refuse_if_moved_on(review, by)
        _hand_to(review, by, CLAIM_LASTS, by, "claimed it")

    write(store)


def release(review_id: str, *, by: User) -> None:
    _workable(review_id, by)

    def store() -> None:
        review = locked(review_id)
        refuse_if_moved_on(review, by)
        if review.holder:
            _hand_to(review, None, timedelta(), by, "released it")

    write(store)


def reassign(review_id: str, name: str, *, by: User) -> None:
    """Any member may, so that nobody's absence holds a case up."""
    members = {one.username: one for one in (by, *members_of(_workable(review_id, by).queue))}
    if name not in members:
        raise invalid("/to", f'"{name}" is not a member of this queue.')

    def store() -> None:
        review = locked(review_id)
        review.claimed_until = None
        refuse_if_moved_on(review, by)
        _hand_to(review, members[name], ASSIGNMENT_LASTS, by, f"assigned it to {name}")

    write(store)


def move(review_id: str, queue: str, *, by: User) -> None:
    """Only admins: a queue's members and rules are what a case was sent there for."""
    require(by, Right.ADMINISTER)
    find_review(review_id, by=by)
    if not Queue.objects.filter(name=queue).exists():
        raise invalid("/queue", f'There is no queue "{queue}".')

    def store() -> None:
        review = locked(review_id)
        refuse_if_moved_on(review, by)
        review.queue = queue
        _hand_to(review, None, timedelta(), by, f"moved it to the queue {queue}")
        wake(
            review.run_id,
            "review.moved",
            {"review": review.pk, "queue": queue, "by": [by.username]},
        )
        log.record(by.username, "review.moved", review.run_id, review=review.pk, queue=queue)
        announce(review, Occasion.NEW)

    write(store)


def _hand_to(review: Review, holder: User | None, lasts: timedelta, by: User, action: str) -> None:
    review.claimed_by, review.claimed_until = holder, timezone.now() + lasts if holder else None
    review.save()
    note(review, by.username, action)


def comment(review_id: str, text: str, *, by: User) -> None:
    review = _workable(review_id, by)
    if not 0 < len(text := text.strip()) <= LONGEST_COMMENT:
        raise invalid("/text", f"A comment has 1 to {LONGEST_COMMENT:,} characters.")

    def store() -> None:
        if not locked(review_id).is_open:
            raise Conflict("This review is closed, and its record with it.")
        note(review, by.username, "commented", text)
        wake(
            review.run_id,
            "review.commented",
            {"review": review.pk, "by": [by.username], "text": text},
        )

    write(store)
