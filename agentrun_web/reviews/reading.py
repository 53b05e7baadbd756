"""Which reviews a person may see."""

from django.db.models import QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.language.codec import JsonObject
from agentrun_web.refusals import NotFound
from agentrun_web.reviews.models import Review
from agentrun_web.runs.events import event_at


def visible_reviews(user: User) -> QuerySet[Review]:
    require(user, Right.READ_REVIEWS)
    return Review.objects.select_related("run__workflow", "decided_by")


def find_review(review_id: str, *, by: User) -> Review:
    review = visible_reviews(by).filter(pk=review_id).first()
    if review is None:
        raise NotFound("There is no such review.")
    return review


def case_of(review: Review) -> JsonObject:
    return event_at(review.run_id, review.seq).detail
