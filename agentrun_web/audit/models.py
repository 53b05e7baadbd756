from django.db import models
from django.utils import timezone


class Entry(models.Model):
    """Names are stored as text, so an entry outlives its actor and its subject."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=60)
    subject = models.CharField(max_length=200, db_index=True)
    detail = models.TextField()
