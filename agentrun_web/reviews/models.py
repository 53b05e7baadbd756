from datetime import UTC, datetime

from django.db import models
from django.utils import timezone

from agentrun_web.accounts.models import User
from agentrun_web.runs.models import Run
from agentrun_web.storage.ids import ID_LENGTH

DEFAULT_QUEUE = "default"
LONGEST_QUEUE_NAME = 100
NEVER_DUE = datetime(9000, 1, 1, tzinfo=UTC)
"""In place of null, so that one index orders the inbox on every database."""


class ReviewType(models.TextChoices):
    ESCALATION = "escalation", "Escalation"
    JUDGE = "judge", "In place of the judge"
    AGENT = "agent", "In place of an agent"
    REFUSAL = "refusal", "The judge refused"
    UNKNOWN_OUTCOME = "unknown_outcome", "Unknown outcome"
    TOOL_APPROVAL = "tool_approval", "Tool approval"
    BUDGET = "budget", "Budget spent"
    MISMATCH = "mismatch", "Paused run"
    SPOT_CHECK = "spot_check", "Spot check"


class ReviewStatus(models.TextChoices):
    OPEN = "open"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


class Queue(models.Model):
    """Workflows and reviews name it, so a case whose queue is made later turns up there."""

    name = models.CharField(max_length=LONGEST_QUEUE_NAME, unique=True)
    members = models.ManyToManyField(User, related_name="queues", blank=True)
    has_every_reviewer = models.BooleanField(default=False)
    allows_bulk = models.BooleanField(default=False)
    bars_starter = models.BooleanField(default=False)
    """Whoever started a run cannot approve its reviews."""

    class Meta:
        ordering = ["name"]


class Review(models.Model):
    """What lists need. The case itself is the payload of event `seq` in the run's journal."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    run = models.ForeignKey(Run, models.CASCADE, related_name="reviews")
    seq = models.PositiveIntegerField()
    own_case = models.TextField(blank=True, db_default="")
    """A spot check opens after its run's journal has ended, so its case is here instead."""
    workflow_slug = models.CharField(max_length=80)
    is_test = models.BooleanField(default=False)
    type = models.CharField(max_length=20, choices=ReviewType)
    kind = models.TextField()
    """An escalation's own `kind`; for other reviews, the type."""
    label = models.TextField()
    execution_path = models.TextField()
    summary = models.TextField()
    search_text = models.TextField(blank=True)
    status = models.CharField(max_length=12, choices=ReviewStatus, default=ReviewStatus.OPEN)
    revision = models.PositiveIntegerField(default=1)
    """Raised whenever the values that an approval would cover change."""
    proposal = models.TextField(blank=True)
    """The edits and the answer that the approvals so far cover, as JSON."""
    queue = models.CharField(max_length=LONGEST_QUEUE_NAME, default=DEFAULT_QUEUE)
    priority = models.IntegerField(default=0)
    approvals_needed = models.PositiveIntegerField(default=1)
    approvers = models.ManyToManyField(User, related_name="+")
    """Kept only where several are needed."""
    opened_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=NEVER_DUE)
    alarm_at = models.DateTimeField(null=True)
    """When the reminder is to be sent, and after that `due_at`. None once both have happened."""
    claimed_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", db_index=False
    )
    claimed_until = models.DateTimeField(null=True)
    decided_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", db_index=False
    )
    was_edited = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["status", "id"], name="review_by_status"),
            # Or SQLite would find one run's open reviews by reading every open review.
            models.Index(fields=["run", "status", "id"], name="review_by_run"),
            models.Index(
                fields=[
                    "status",
                    "-priority",
                    "due_at",
                    "id",
                    "queue",
                    "claimed_by",
                    "claimed_until",
                ],
                name="review_by_urgency",
            ),
            models.Index(
                fields=["workflow_slug", "status"],
                name="spot_check_by_workflow",
                condition=models.Q(type=ReviewType.SPOT_CHECK),
            ),
            models.Index(fields=["decided_at", "queue"], name="review_by_decision"),
            models.Index(
                fields=["alarm_at"],
                name="review_by_alarm",
                condition=models.Q(alarm_at__isnull=False),
            ),
        ]

    @property
    def is_open(self) -> bool:
        return self.status == ReviewStatus.OPEN

    @property
    def due(self) -> datetime | None:
        return None if self.due_at == NEVER_DUE else self.due_at

    @property
    def is_overdue(self) -> bool:
        return self.is_open and self.due_at <= timezone.now()

    @property
    def holder(self) -> User | None:
        """Whose claim stands now."""
        stands = self.is_open and self.claimed_until and self.claimed_until > timezone.now()
        return self.claimed_by if stands else None


class Note(models.Model):
    """One line of a case's history: an approval, a rejection, a comment, a claim or a move."""

    review = models.ForeignKey(Review, models.CASCADE, related_name="notes")
    at = models.DateTimeField(default=timezone.now)
    by = models.CharField(max_length=150, blank=True)
    action = models.CharField(max_length=200)
    text = models.TextField(blank=True)
