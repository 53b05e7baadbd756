from datetime import timedelta

from django.db import models
from django.utils import timezone

from agentrun_web.accounts.models import User
from agentrun_web.evaluation.findings import Likeness
from agentrun_web.reviews.models import DEFAULT_QUEUE, LONGEST_QUEUE_NAME
from agentrun_web.runs.models import Run
from agentrun_web.storage.ids import ID_LENGTH, new_id
from agentrun_web.workflows.models import Workflow

LONGEST_CASE_NAME = 120
LONGEST_SILENCE = timedelta(minutes=2)
"""A backtest that has stored nothing for this long has lost its process."""


class Backtest(models.Model):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id)
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="backtests")
    text = models.TextField()
    """The document that was tried."""
    procedures = models.TextField(blank=True)
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    heard_at = models.DateTimeField(default=timezone.now)
    ending = models.CharField(max_length=12, blank=True)
    """Empty, and then `complete` or `failed`."""
    runs = models.PositiveIntegerField()
    same = models.PositiveIntegerField(default=0)
    changed = models.PositiveIntegerField(default=0)
    needs_live = models.PositiveIntegerField(default=0)

    @property
    def status(self) -> str:
        is_silent = timezone.now() - self.heard_at > LONGEST_SILENCE
        return self.ending or ("failed" if is_silent else "running")

    @property
    def replayed(self) -> int:
        return self.same + self.changed + self.needs_live


class Difference(models.Model):
    """A run that did not come out the same. It holds none of the run's data."""

    backtest = models.ForeignKey(Backtest, models.CASCADE, related_name="differences")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    likeness = models.CharField(max_length=12, choices=Likeness)
    reason = models.TextField()


class SavedCase(models.Model):
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="cases", db_index=False)
    name = models.CharField(max_length=LONGEST_CASE_NAME)
    text = models.TextField()
    """The case as `agentrun test` reads it, less its name."""
    source = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    """The run whose data it holds, and with which it is erased."""
    saved_by = models.CharField(max_length=150)
    saved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["workflow", "name"], name="one_case_per_name")
        ]


class SpotCheckPlan(models.Model):
    """A workflow with no such row has no spot checks."""

    workflow = models.OneToOneField(Workflow, models.CASCADE, primary_key=True, related_name="+")
    percent = models.FloatField()
    queue = models.CharField(max_length=LONGEST_QUEUE_NAME, default=DEFAULT_QUEUE)
    last_listed = models.CharField(max_length=ID_LENGTH, default=new_id)
    """Runs with later ids have yet to be put on the list of candidates."""


class Candidate(models.Model):
    """A run whose automatic cases are to be drawn from, once it has ended."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
