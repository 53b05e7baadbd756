from typing import Any, Literal

from ninja import Router

from agentrun_web.api.plumbing import PAGE_SIZE, ApiRequest, Body, choice, page, pooled
from agentrun_web.language.codec import JsonObject
from agentrun_web.reviews.deciding import decide
from agentrun_web.reviews.models import Review, ReviewStatus
from agentrun_web.reviews.reading import case_of, find_review, visible_reviews

router = Router()

_WHAT_A_REVIEWER_SEES = ("reasons", "shown", "editable", "form", "cause", "tool", "result")


class NewDecision(Body):
    decision: Literal["approve", "reject"]
    reason: str | None = None
    edits: dict[str, Any] | None = None
    answer: Any = None
    revision: int | None = None


@router.get("/reviews")
@pooled
def list_reviews(
    request: ApiRequest, status: str = "", run: str = "", after: str = ""
) -> JsonObject:
    """Oldest first."""
    reviews = visible_reviews(request.auth).filter(pk__gt=after).order_by("id")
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
    return _described(review) | {key: case[key] for key in _WHAT_A_REVIEWER_SEES if key in case}


@router.post("/reviews/{review_id}/decision")
@pooled
def decide_review(request: ApiRequest, review_id: str, body: NewDecision) -> JsonObject:
    return _described(decide(review_id, by=request.auth, **dict(body)))


def _described(review: Review) -> JsonObject:
    return {
        "id": review.pk,
        "run": review.run_id,
        "workflow": review.run.workflow.slug,
        "type": review.type,
        "kind": review.kind,
        "label": review.label,
        "summary": review.summary,
        "executionPath": review.execution_path,
        "status": review.status,
        "revision": review.revision,
        "test": review.run.is_test,
        "openedAt": review.opened_at,
        "decidedAt": review.decided_at,
        "decidedBy": review.decided_by.username if review.decided_by else None,
    }
