from typing import Any, Literal

from django.http import HttpResponse
from ninja import Router
from pydantic import Field

from agentrun_web.api import replies
from agentrun_web.api.describing import returns
from agentrun_web.api.plumbing import ApiRequest, Body, Text, choice, paged, pooled
from agentrun_web.language.codec import JsonObject
from agentrun_web.reviews import claims
from agentrun_web.reviews.deciding import decide, decide_several
from agentrun_web.reviews.models import Review, ReviewStatus
from agentrun_web.reviews.reading import (
    case_of,
    find_review,
    matching,
    proposal_of,
    shown_file,
    shown_with,
    visible_reviews,
)
from agentrun_web.runs.downloads import file_response

router = Router()

_WHAT_A_REVIEWER_SEES = ("reasons", "editable", "form", "cause", "tool", "result")


class NewDecision(Body):
    decision: Literal["approve", "reject"]
    reason: str | None = None
    edits: dict[str, Any] | None = None
    answer: Any = None
    revision: int | None = None


class SeveralDecisions(Body):
    decision: Literal["approve", "reject"]
    reason: str | None = None
    revisions: dict[Text, int] = Field(max_length=1000, description="By each review's id")


class Assignment(Body):
    to: Text


class Comment(Body):
    text: str


@router.get("/reviews", **returns(replies.Page[replies.Review]))
@pooled
def list_reviews(
    request: ApiRequest,
    status: str = "",
    run: str = "",
    queue: str = "",
    workflow: str = "",
    q: str = "",
    after: str = "",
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
    if workflow:
        reviews = reviews.filter(workflow_slug=workflow)
    return paged(request, matching(reviews, q), _described, "after")


@router.post("/decisions", **returns(replies.Undecided))
@pooled
def decide_many(request: ApiRequest, body: SeveralDecisions) -> JsonObject:
    """One decision for several reviews, in queues that allow it. Each succeeds on its own."""
    refused = decide_several(body.revisions, body.decision, by=request.auth, reason=body.reason)
    return {"refused": refused}


@router.get("/reviews/{review_id}/files/{digest}", **returns("*/*"))
@pooled
def read_shown_file(request: ApiRequest, review_id: str, digest: str) -> HttpResponse:
    return file_response(shown_file(review_id, digest, by=request.auth))


@router.get("/reviews/{review_id}", **returns(replies.ReviewInFull))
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


@router.post("/reviews/{review_id}/decision", **returns(replies.Review))
@pooled
def decide_review(request: ApiRequest, review_id: str, body: NewDecision) -> JsonObject:
    return _described(decide(review_id, by=request.auth, **dict(body)))


@router.post("/reviews/{review_id}/claim", **returns(replies.Review))
@pooled
def claim(request: ApiRequest, review_id: str) -> JsonObject:
    claims.claim(review_id, by=request.auth)
    return _described(find_review(review_id, by=request.auth))


@router.post("/reviews/{review_id}/release", **returns(replies.Review))
@pooled
def release(request: ApiRequest, review_id: str) -> JsonObject:
    claims.release(review_id, by=request.auth)
    return _described(find_review(review_id, by=request.auth))


@router.post("/reviews/{review_id}/assignment", **returns(replies.Review))
@pooled
def reassign(request: ApiRequest, review_id: str, body: Assignment) -> JsonObject:
    claims.reassign(review_id, body.to, by=request.auth)
    return _described(find_review(review_id, by=request.auth))


@router.post("/reviews/{review_id}/comments", **returns(replies.Review))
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
