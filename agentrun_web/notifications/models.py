from django.db import models

from agentrun_web.connections.models import Connection
from agentrun_web.storage.ids import ID_LENGTH


class Occasion(models.TextChoices):
    NEW = "new", "A case arrives"
    DUE_SOON = "due_soon", "A case is due soon"
    OVERDUE = "overdue", "A case is overdue"


class Subscription(models.Model):
    """What a message channel is told about."""

    channel = models.OneToOneField(Connection, models.CASCADE, related_name="subscription")
    occasions = models.JSONField(default=list)
    queues = models.JSONField(default=list)
    """Their names. With none, every queue."""
    to_members = models.BooleanField(default=False)
    """Email goes to each member of the queue, not to the channel's own recipients."""


class Notice(models.Model):
    """One message in the outbox. Until it is first tried, it gathers further cases."""

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="notices")
    occasion = models.CharField(max_length=12, choices=Occasion)
    queue = models.TextField()
    review_id = models.CharField(max_length=ID_LENGTH)
    """The first of its cases."""
    cases = models.PositiveIntegerField(default=1)
    send_at = models.DateTimeField(null=True, db_index=True)
    """None once it is sent or given up."""
    attempts = models.PositiveIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    reached = models.JSONField(default=list)
    """Ids of the members who have it, so that one bad address does not repeat it for the rest."""
    problem = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["subscription", "occasion", "queue"], name="notice_by_topic")
        ]
