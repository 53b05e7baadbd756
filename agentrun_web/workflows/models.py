from django.db import models
from django.utils import timezone

from agentrun_web.accounts.models import User


class Workflow(models.Model):
    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    latest = models.ForeignKey("Version", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True)
    needs_second_approver = models.BooleanField(default=False)
    reference_pattern = models.CharField(max_length=200, blank=True)
    reference_is_unique = models.BooleanField(default=False)


class Version(models.Model):
    """A whole document, never changed. One with no number was only tested, or proposed."""

    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField(null=True)
    text = models.TextField()
    digest = models.CharField(max_length=64, db_index=True)
    note = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workflow", "number"], name="one_version_per_number")
        ]


class Draft(models.Model):
    """The one document that a workflow's authors are working on. It need not be valid."""

    workflow = models.OneToOneField(Workflow, models.CASCADE, related_name="+")
    text = models.TextField()
    # The sample input and the pins are kept apart, so that publishing cannot take them along.
    trial = models.TextField(default="{}")
    revision = models.PositiveIntegerField()
    base = models.PositiveIntegerField(default=0)
    writer = models.CharField(max_length=64, blank=True)
    saved_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    saved_at = models.DateTimeField(default=timezone.now)


class ShelvedDraft(models.Model):
    """Unpublished work that gave way to other work, and can be restored."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="shelved_drafts")
    text = models.TextField()
    reason = models.CharField(max_length=200)
    saved_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    saved_at = models.DateTimeField(default=timezone.now)


class ProposalStatus(models.TextChoices):
    OPEN = "open"
    APPROVED = "approved"
    REJECTED = "rejected"
    WITHDRAWN = "withdrawn"


class Proposal(models.Model):
    """A version that gets its number once a second person approves it."""

    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="proposals")
    version = models.OneToOneField(Version, models.PROTECT, related_name="proposal")
    replaces = models.ForeignKey(Version, models.PROTECT, null=True, related_name="+")
    status = models.CharField(max_length=10, choices=ProposalStatus, default=ProposalStatus.OPEN)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workflow"], condition=models.Q(status="open"), name="one_open_proposal"
            )
        ]
