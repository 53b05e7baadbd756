"""Deciding a review."""

from typing import Literal

from django.utils import timezone

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.refusals import Conflict
from agentrun_web.reviews.approvals import check_approval
from agentrun_web.reviews.models import Review, ReviewStatus
from agentrun_web.reviews.opening import withdraw
from agentrun_web.reviews.reading import case_of, find_review
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage import hub
from agentrun_web.storage.writer import write


def decide(
    review_id: str,
    decision: Literal["approve", "reject"],
    *,
    by: User,
    reason: str | None = None,
    edits: JsonObject | None = None,
    answer: Json = None,
    revision: int | None = None,
) -> Review:
    require(by, Right.REVIEW)
    review = find_review(review_id, by=by)
    _refuse_if_moved_on(review, revision)
    case = case_of(review)
    approved = decision == "approve"
    if approved:
        check_approval(case, edits or {}, answer)
    now = timezone.now()
    record = {
        "review": review.pk,
        "decision": decision,
        "by": [by.username],
        "reason": reason,
        "edits": (edits or {}) if approved else {},
        "answer": answer if approved else None,
        "timed_out": False,
        "at": now.isoformat(),
    }

    def store() -> None:
        status = ReviewStatus.APPROVED if approved else ReviewStatus.REJECTED
        as_read = Review.objects.filter(
            pk=review.pk, status=ReviewStatus.OPEN, revision=review.revision
        )
        won = as_read.update(status=status, decided_by=by, decided_at=now)
        seen = review.revision
        review.refresh_from_db()
        if not won:
            _refuse_if_moved_on(review, seen)
        stops = not approved and case["on_reject"] == "stop"
        heard = wake(review.run_id, "review.decided", record, stop=stops)
        if stops:
            withdraw(Review.objects.filter(run_id=review.run_id))
        log.record(by.username, f"review.{status}", review.run_id, review=review.pk, late=not heard)
        hub.announce(hub.INBOX)

    write(store)
    return review


def _refuse_if_moved_on(review: Review, revision: int | None) -> None:
    if review.decided_by:
        who = review.decided_by.username
        message = f"This review was already {review.status} by {who}."
        raise Conflict(message, reviewStatus=review.status, decidedBy=who)
    if review.status != ReviewStatus.OPEN:
        message = "This review was withdrawn, because its run no longer needs it."
        raise Conflict(message, reviewStatus=review.status)
    if revision not in (None, review.revision):
        message = "This review has changed since you opened it. Look at it again."
        raise Conflict(message, revision=review.revision)
