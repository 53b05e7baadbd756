from django.db import models
from django.utils import timezone

from agentrun_web.accounts.models import User
from agentrun_web.runs.models import Run
from agentrun_web.storage.ids import ID_LENGTH


class ReviewType(models.TextChoices):
    ESCALATION = "escalation"
    JUDGE = "judge"
    AGENT = "agent"
    REFUSAL = "refusal"
    UNKNOWN_OUTCOME = "unknown_outcome"
    MISMATCH = "mismatch"


class ReviewStatus(models.TextChoices):
    OPEN = "open"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


class Review(models.Model):
    """What lists need. The case itself is the payload of event `seq` in the run's journal."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    run = models.ForeignKey(Run, models.CASCADE, related_name="reviews")
    seq = models.PositiveIntegerField()
    type = models.CharField(max_length=20, choices=ReviewType)
    kind = models.TextField()
    """An escalation's own `kind`; for other reviews, the type."""
    label = models.TextField()
    execution_path = models.TextField()
    summary = models.TextField()
    status = models.CharField(max_length=12, choices=ReviewStatus, default=ReviewStatus.OPEN)
    revision = models.PositiveIntegerField(default=1)
    opened_at = models.DateTimeField(default=timezone.now)
    decided_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["status", "id"], name="review_by_status")]
