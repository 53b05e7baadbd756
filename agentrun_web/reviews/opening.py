"""Opening and withdrawing reviews. Call these inside a write."""

from django.db.models import QuerySet
from django.utils import timezone

from agentrun_web.interpreter.requests import Place
from agentrun_web.language.codec import JsonObject
from agentrun_web.reviews.models import Review, ReviewStatus, ReviewType
from agentrun_web.storage import hub

_SUMMARY_CHARACTERS = 2000


def open_review(run_id: str, seq: int, place: Place, case: JsonObject) -> None:
    Review.objects.create(
        id=case["review"],
        run_id=run_id,
        seq=seq,
        type=case["type"],
        kind=case["kind"],
        label=place.label,
        execution_path=place.execution_path,
        summary=case["summary"][:_SUMMARY_CHARACTERS].replace("\0", " "),
    )
    hub.announce(hub.INBOX)


def outlives_its_step(review_type: str) -> bool:
    """Whether a payment went through matters even when nothing waits for the answer."""
    return review_type == ReviewType.UNKNOWN_OUTCOME


def withdraw(reviews: QuerySet[Review]) -> None:
    pointless = reviews.filter(status=ReviewStatus.OPEN).exclude(type=ReviewType.UNKNOWN_OUTCOME)
    if pointless.update(status=ReviewStatus.WITHDRAWN, decided_at=timezone.now()):
        hub.announce(hub.INBOX)
