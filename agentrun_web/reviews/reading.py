"""Which reviews a person may see, and in what order."""

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from agentrun_web.accounts.access import Right, may, require
from agentrun_web.accounts.models import User
from agentrun_web.language import codec
from agentrun_web.language.approvals import with_edits
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.files import files_in
from agentrun_web.language.paths import ABSENT, resolve, within
from agentrun_web.refusals import NotFound
from agentrun_web.reviews.models import Review, ReviewStatus, ReviewType
from agentrun_web.reviews.queues import queue_names_of
from agentrun_web.runs.events import event_at
from agentrun_web.runs.files import file_of
from agentrun_web.runs.models import File
from agentrun_web.runs.search import words_of
from agentrun_web.storage.lookups import Lookup

BY_URGENCY = ("-priority", "due_at", "id")

_BY_ID = Lookup(lambda: Review.objects.select_related("run"))


def _only_queues(user: User) -> list[str] | None:
    require(user, Right.READ_REVIEWS)
    return None if may(user, Right.AUDIT) else queue_names_of(user)


def visible_reviews(user: User) -> QuerySet[Review]:
    queues = _only_queues(user)
    return Review.objects.all() if queues is None else Review.objects.filter(queue__in=queues)


def find_review(review_id: str, *, by: User) -> Review:
    queues, review = _only_queues(by), _BY_ID.first(review_id)
    if review and (queues is None or review.queue in queues):
        return review
    raise NotFound("There is no such review in your queues.")


def open_views(user: User) -> dict[str, Q]:
    now = timezone.now()
    is_claimed = Q(claimed_until__gt=now)
    return {
        "open": Q(),
        "mine": is_claimed & Q(claimed_by=user),
        "unclaimed": ~is_claimed,
        "overdue": Q(due_at__lte=now),
    }


def in_view(reviews: QuerySet[Review], view: str, user: User) -> QuerySet[Review]:
    if view == "decided":
        return reviews.filter(decided_at__isnull=False).order_by("-decided_at")
    return reviews.filter(open_views(user)[view], status=ReviewStatus.OPEN).order_by(*BY_URGENCY)


def open_counts(reviews: QuerySet[Review], user: User) -> dict[str, int]:
    counts = {view: Count("pk", filter=test or None) for view, test in open_views(user).items()}
    return reviews.filter(status=ReviewStatus.OPEN).aggregate(**counts)


def matching(reviews: QuerySet[Review], query: str) -> QuerySet[Review]:
    """By what the list shows, since a reviewer may not search the rest of a run."""
    return reviews.filter(*(Q(search_text__contains=word) for word in words_of(query)))


def case_of(review: Review) -> JsonObject:
    if review.type == ReviewType.SPOT_CHECK:
        return dict(codec.decode(review.own_case or "{}"))
    return event_at(review.run_id, review.seq).detail


def proposal_of(review: Review) -> tuple[JsonObject, Json]:
    """The edits and the answer that have been approved so far."""
    edits, answer = codec.decode(review.proposal) if review.proposal else ({}, None)
    return edits, answer


def shown_file(review_id: str, digest: str, *, by: User) -> File:
    """Only a file that the case shows: a reviewer may see no other part of the run."""
    review = find_review(review_id, by=by)
    shown = [case_of(review).get("shown"), list(proposal_of(review))]
    if all(one["file"] != digest for _, one in files_in(shown)):
        raise NotFound("This case has no such file.")
    return file_of(review.run_id, digest)


def shown_with(case: JsonObject, edits: JsonObject) -> JsonObject:
    """The values put before the reviewer, by path, once these edits are made."""
    edited, shown = with_edits(case.get("values", {}), edits), dict(case.get("shown", {}))
    for path in shown:
        if any(within(path, one) or within(one, path) for one in edits):
            shown[path] = None if (value := resolve(edited, path)) is ABSENT else value
    return shown
