"""Deciding a review."""

from functools import partial
from typing import Literal

from django.utils import timezone

from agentrun_web.accounts.access import Right, may, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.language import codec
from agentrun_web.language.approvals import with_edits
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.paths import resolve, within
from agentrun_web.language.values import same
from agentrun_web.refusals import Conflict, Forbidden, Refusal
from agentrun_web.reviews.approvals import check_approval
from agentrun_web.reviews.models import Queue, Review, ReviewStatus, ReviewType
from agentrun_web.reviews.opening import close, find_queue, locked, note
from agentrun_web.reviews.reading import case_of, find_review, proposal_of
from agentrun_web.reviews.timing import ring
from agentrun_web.runs.files import attach
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage.writer import write

Verdict = Literal["approve", "reject"]


def decide(
    review_id: str,
    decision: Verdict,
    *,
    by: User,
    reason: str | None = None,
    edits: JsonObject | None = None,
    answer: Json = None,
    revision: int | None = None,
) -> Review:
    """An approval covers the values with the edits approved so far. Further edits void those."""
    require(by, Right.REVIEW)
    review = find_review(review_id, by=by)
    if review.alarm_at and review.is_overdue:
        write(partial(ring, review.pk))
        review = find_review(review_id, by=by)
    refuse_if_moved_on(review, by, revision)
    case, seen = case_of(review), review.revision
    proposal: tuple[JsonObject, Json] = ({}, None)
    if decision == "approve":
        if why := why_barred(review, by):
            raise Forbidden(why)
        proposal = _proposal(review, case, edits or {}, answer)

    def store() -> Review:
        current = locked(review_id)
        refuse_if_moved_on(current, by, seen)
        record: JsonObject = {
            "decision": decision,
            "by": [by.username],
            "reason": reason,
            "timed_out": False,
        }
        record |= {"edits": proposal[0], "answer": proposal[1]}
        if decision == "approve":
            attach(review.run_id, list(proposal), by.username)
            return _approve(current, case, record, by)
        current.decided_by = by
        note(current, by.username, "rejected it", reason)
        close(current, ReviewStatus.REJECTED, case, record, by.username)
        return current

    return write(store)


def _proposal(
    review: Review, case: JsonObject, edits: JsonObject, answer: Json
) -> tuple[JsonObject, Json]:
    earlier, earlier_answer = proposal_of(review)
    merged = {
        path: value
        for path, value in earlier.items()
        if not any(within(path, one) for one in edits)
    }
    merged |= edits
    answer = earlier_answer if answer is None else answer
    check_approval(case, merged, answer)
    values = case.get("values", {})
    edited = with_edits(values, merged)
    changed = (path for path in merged if not same(resolve(edited, path), resolve(values, path)))
    return {path: merged[path] for path in changed}, answer


def _approve(review: Review, case: JsonObject, record: JsonObject, by: User) -> Review:
    approvers = list(review.approvers.all()) if review.approvals_needed > 1 else []
    if by in approvers:
        raise Conflict("You have already approved this. It needs someone else now.")
    earlier, earlier_answer = proposal_of(review)
    values = case.get("values", {})
    is_changed = not same(
        [with_edits(values, earlier), earlier_answer],
        [with_edits(values, record["edits"]), record["answer"]],
    )
    action = "approved it" if record["answer"] is None else "answered it"
    action += ", with changes" if is_changed and record["edits"] else ""
    if is_changed:
        review.revision += 1
        review.proposal = codec.encode([record["edits"], record["answer"]]).decode()
        if approvers:
            action += ", which voids the earlier approvals"
            record["voided"] = [one.username for one in approvers]
            review.approvers.clear()
            approvers = []
    if review.approvals_needed > 1:
        review.approvers.add(by)
    note(review, by.username, action, record["reason"])
    if len(approvers) + 1 >= review.approvals_needed:
        review.decided_by = by
        record["by"] = [one.username for one in (*approvers, by)]
        close(review, ReviewStatus.APPROVED, case, record, by.username)
        return review
    review.claimed_until = None
    review.save()
    told = {
        "review": review.pk,
        "at": timezone.now().isoformat(),
        "needed": review.approvals_needed,
    }
    wake(review.run_id, "review.approved", record | told)
    log.record(by.username, "review.approved_in_part", review.run_id, review=review.pk)
    return review


def why_barred(review: Review, user: User) -> str | None:
    is_starter = review.run.started_by_id == user.pk and not review.is_test
    if is_starter and (queue := find_queue(review.queue)) and queue.bars_starter:
        return "You started this run, so in this queue someone else must approve it."
    return None


def refuse_if_moved_on(review: Review, user: User, revision: int | None = None) -> None:
    if review.decided_by:
        who = review.decided_by.username
        message = f"This review was already {review.status} by {who}."
        raise Conflict(message, reviewStatus=review.status, decidedBy=who)
    if review.status == ReviewStatus.EXPIRED:
        raise Conflict("This review has expired: its time ran out.", reviewStatus=review.status)
    if not review.is_open:
        message = "This review was withdrawn, because its run no longer needs it."
        raise Conflict(message, reviewStatus=review.status)
    if revision not in (None, review.revision):
        message = "This review has changed since you opened it. Look at it again."
        raise Conflict(message, revision=review.revision)
    if (holder := review.holder) and holder != user and not may(user, Right.ADMINISTER):
        message = f"{holder.username} has claimed this review. Reassign it to yourself first."
        raise Conflict(message, claimedBy=holder.username)


def may_decide_in_bulk(review: Review, bulk_queues: set[str]) -> bool:
    return review.is_open and review.queue in bulk_queues and review.type in _PLAIN_DECISIONS


_PLAIN_DECISIONS = (ReviewType.ESCALATION, ReviewType.TOOL_APPROVAL)


def bulk_queues() -> set[str]:
    return set(Queue.objects.filter(allows_bulk=True).values_list("name", flat=True))


def decide_several(
    revisions: dict[str, int], decision: Verdict, *, by: User, reason: str | None
) -> dict[str, str]:
    """Each on its own, at the revision that was confirmed. Returns why any was not decided."""
    allowed, refused = bulk_queues(), {}
    for review_id, revision in revisions.items():
        try:
            review = find_review(review_id, by=by)
            refuse_if_moved_on(review, by, revision)
            if not may_decide_in_bulk(review, allowed):
                raise Forbidden("This case must be decided on its own page.")
            decide(review_id, decision, by=by, reason=reason, revision=revision)
        except Refusal as refusal:
            refused[review_id] = refusal.message
    return refused
