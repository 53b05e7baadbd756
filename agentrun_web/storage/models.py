"""What the processes of one installation know of each other."""

from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models.functions import Now

from agentrun_web.storage.ids import ID_LENGTH


class Installation(models.Model):
    """One row."""

    key_digest = models.CharField(max_length=64)
    """Of the keys that go with this database, so that a machine with others can be refused."""
    address = models.TextField(blank=True)
    """Where the latest server listens, for a worker's links when no public address is set."""


class Worker(models.Model):
    """A process that executes runs from Postgres."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    seen_at = models.DateTimeField()
    """By the database's clock, the only one that all machines share."""


class Share(models.Model):
    """How many of a connection's calls at once one worker may make, and how many it would like."""

    limit = models.CharField(max_length=40, db_index=True)
    worker = models.CharField(max_length=ID_LENGTH)
    held = models.PositiveIntegerField(default=0)
    wanted = models.PositiveIntegerField(default=0)
    turn = models.PositiveBigIntegerField(default=0)
    """Raised past all others when it is served, so that too few calls at once go round."""


class Pace(models.Model):
    """The earliest start of a connection's next call, on any worker."""

    limit = models.CharField(primary_key=True, max_length=40)
    next_start = models.DateTimeField()


def live_workers() -> models.QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=Now() - timedelta(seconds=settings.TAKEOVER_S))
