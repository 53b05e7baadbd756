from typing import Any, Literal

from ninja import Router

from agentrun_web.api.plumbing import PAGE_SIZE, ApiRequest, Body, choice, page, pooled
from agentrun_web.language.codec import JsonObject
from agentrun_web.reviews import claims
from agentrun_web.reviews.deciding import decide
from agentrun_web.reviews.models import Review, ReviewStatus
from agentrun_web.reviews.reading import (
    case_of,
    find_review,
    proposal_of,
    shown_with,
    visible_reviews,
)

router = Router()

_WHAT_A_REVIEWER_SEES = ("reasons", "editable", "form", "cause", "tool", "result")


class NewDecision(Body):
    decision: Literal["approve", "reject"]
    reason: str | None = None
    edits: dict[str, Any] | None = None
    answer: Any = None
    revision: int | None = None


class Assignment(Body):
    to: str


class Comment(Body):
    text: str


@router.get("/reviews")
@pooled
def list_reviews(
    request: ApiRequest, status: str = "", run: str = "", queue: str = "", after: str = ""
) -> JsonObject:
    """Oldest first."""
    reviews = visible_reviews(request.auth).filter(pk__gt=after).order_by("id")
    reviews = reviews.select_related("run", "decided_by", "claimed_by").filter(
        **{"queue": queue} if queue else {}
    )
    if status:
        reviews = reviews.filter(status=choice(ReviewStatus, "status", status))
    if run:
        reviews = reviews.filter(run_id=run)
    items = [_described(review) for review in reviews[: PAGE_SIZE + 1]]
    return page(request, items, PAGE_SIZE, "after", "id")


@router.get("/reviews/{review_id}")
@pooled
def read_review(request: ApiRequest, review_id: str) -> JsonObject:
    """A review, with the values shown and the schemas that edits and an answer must fit."""
    review = find_review(review_id, by=request.auth)
    case = case_of(review)
    edits, answer = proposal_of(review)
    notes = review.notes.order_by("pk").values("at", "by", "action", "text")
    approvers = list(review.approvers.values_list("username", flat=True))
    so_far = {
        "shown": shown_with(case, edits),
        "answer": answer,
        "approvedBy": approvers,
        "notes": list(notes),
    }
    return (
        _described(review)
        | {key: case[key] for key in _WHAT_A_REVIEWER_SEES if key in case}
        | so_far
    )


@router.post("/reviews/{review_id}/decision")
@pooled
def decide_review(request: ApiRequest, review_id: str, body: NewDecision) -> JsonObject:
    return _described(decide(review_id, by=request.auth, **dict(body)))


@router.post("/reviews/{review_id}/claim")
@pooled
def claim(request: ApiRequest, review_id: str) -> JsonObject:
    claims.claim(review_id, by=request.auth)
    return _described(find_review(review_id, by=request.auth))


@router.post("/reviews/{review_id}/release")
@pooled
def release(request: ApiRequest, review_id: str) -> JsonObject:
    claims.release(review_id, by=request.auth)
    return _described(find_review(review_id, by=request.auth))


@router.post("/reviews/{review_id}/assignment")
@pooled
def reassign(request: ApiRequest, review_id: str, body: Assignment) -> JsonObject:
    claims.reassign(review_id, body.to, by=request.auth)
    return _described(find_review(review_id, by=request.auth))


@router.post("/reviews/{review_id}/comments")
@pooled
def comment(request: ApiRequest, review_id: str, body: Comment) -> JsonObject:
    claims.comment(review_id, body.text, by=request.auth)
    return _described(find_review(review_id, by=request.auth))


def _described(review: Review) -> JsonObject:
    return {
        "id": review.pk,
        "run": review.run_id,
        "workflow": review.workflow_slug,
        "reference": review.run.reference or None,
        "type": review.type,
        "kind": review.kind,
        "label": review.label,
        "summary": review.summary,
        "executionPath": review.execution_path,
        "status": review.status,
        "revision": review.revision,
        "test": review.is_test,
        "queue": review.queue,
        "priority": review.priority,
        "approvals": review.approvals_needed,
        "dueAt": review.due,
        "claimedBy": review.holder.username if review.holder else None,
        "openedAt": review.opened_at,
        "decidedAt": review.decided_at,
        "decidedBy": review.decided_by.username if review.decided_by else None,
    }
