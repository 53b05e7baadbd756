"""Opening, closing and withdrawing reviews. Call these inside a write."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from agentrun_web.audit import log
from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import JsonObject
from agentrun_web.notifications.outbox import Occasion, notify
from agentrun_web.reviews.models import (
    DEFAULT_QUEUE,
    LONGEST_QUEUE_NAME,
    Note,
    Queue,
    Review,
    ReviewStatus,
    ReviewType,
)
from agentrun_web.runs.models import Run
from agentrun_web.runs.search import searchable
from agentrun_web.runs.wakeups import wake
from agentrun_web.storage import hub
from agentrun_web.storage.instances import unsaved
from agentrun_web.storage.lookups import Lookup
from agentrun_web.storage.statements import inserting, updating
from agentrun_web.triggers import outbox

_SUMMARY_CHARACTERS = 2000
_CLOSING = (
    "status",
    "decided_at",
    "decided_by_id",
    "alarm_at",
    "was_edited",
    "revision",
    "proposal",
)
_BY_ID = Lookup(Review.objects.all)
find_queue = Lookup(Queue.objects.all, "name").first
_REMINDER_AT = 0.8
"""Of the time allowed."""


def queue_named(name: str | None) -> str:
    return storable(name or "").strip()[:LONGEST_QUEUE_NAME] or DEFAULT_QUEUE


def storable(text: str) -> str:
    return text.replace("\0", " ")


def open_review(run: Run, seq: int, place: Place, case: JsonObject, own_case: str = "") -> None:
    review = unsaved(
        Review,
        id=case["review"],
        run_id=run.pk,
        seq=seq,
        own_case=own_case,
        workflow_slug=run.workflow.slug,
        is_test=run.is_test,
        type=case["type"],
        kind=storable(case["kind"]),
        label=storable(place.label),
        execution_path=place.execution_path,
        summary=storable(case["summary"][:_SUMMARY_CHARACTERS]),
        queue=queue_named(case.get("queue")),
        priority=case.get("priority", 0),
        approvals_needed=case.get("approvals", 1),
    )
    review.search_text = searchable([review.summary, review.label, review.kind, run.reference])
    if case.get("due_s") is not None:
        allowed = timedelta(seconds=case["due_s"])
        review.due_at = review.opened_at + allowed
        review.alarm_at = review.opened_at + allowed * _REMINDER_AT
    inserting([review])()
    announce(review, Occasion.NEW)
    outbox.review_opened(run.pk, {"id": review.pk, "type": review.type, "label": review.label})


def announce(review: Review, occasion: Occasion) -> None:
    if not review.is_test:
        notify(occasion, review.pk, queue=_public_queue_name(review))
    hub.announce(hub.INBOX)


def _public_queue_name(review: Review) -> str:
    """An unknown name may have come from the run's data, which no notification holds."""
    return review.queue if find_queue(review.queue) else "admins'"


def note(review: Review, by: str, action: str, text: str | None = None) -> None:
    inserting([unsaved(Note, review=review, by=by, action=action, text=storable(text or ""))])()
    hub.announce(hub.INBOX)


def close(
    review: Review, status: ReviewStatus, case: JsonObject, record: JsonObject, actor: str
) -> None:
    """`record` is the decision as the run will hear of it."""
    review.status, review.decided_at, review.alarm_at = status, timezone.now(), None
    review.was_edited = bool(record["edits"])
    updating(Review, "id = %s", review.pk, **{name: getattr(review, name) for name in _CLOSING})
    stops = record["decision"] == "reject" and case["on_reject"] == "stop"
    record |= {"review": review.pk, "at": review.decided_at.isoformat()}
    heard = wake(review.run_id, "review.decided", record, stop=stops)
    if stops:
        withdraw(Review.objects.filter(run_id=review.run_id))
    if review.type == ReviewType.SPOT_CHECK:
        log.record(actor, f"review.spot_check_{status}", review.run_id, review=review.pk)
    else:
        facts = {"late": not heard, "answered": record["answer"] is not None}
        log.record(actor, f"review.{status}", review.run_id, review=review.pk, **facts)
    hub.announce(hub.INBOX)


def outlives_its_step(review_type: str) -> bool:
    """Whether a payment went through matters even when nothing waits for the answer."""
    return review_type == ReviewType.UNKNOWN_OUTCOME


def withdraw(reviews: QuerySet[Review]) -> None:
    pointless = reviews.filter(status=ReviewStatus.OPEN).exclude(type=ReviewType.UNKNOWN_OUTCOME)
    if pointless.update(status=ReviewStatus.WITHDRAWN, decided_at=timezone.now(), alarm_at=None):
        hub.announce(hub.INBOX)


def holding_their_run(reviews: QuerySet[Review]) -> QuerySet[Review]:
    """The open ones that a retry or an erasure must wait for."""
    return reviews.filter(status=ReviewStatus.OPEN).exclude(type=ReviewType.SPOT_CHECK)


def locked(review_id: str) -> Review:
    """As it is now. Writes take turns, so nothing else changes it until this one commits."""
    review = _BY_ID.first(review_id)
    assert review
    return review
