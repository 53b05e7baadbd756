from django.db import models
from django.utils import timezone

from agentrun_web.accounts.models import User


class Workflow(models.Model):
    slug = models.SlugField(max_length=80, unique=True)
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    latest = models.ForeignKey("Version", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class Version(models.Model):
    """A whole document, never changed. One with no number is a draft as a test run saw it."""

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
