from django.db import models
from django.utils import timezone

from agentrun_web.accounts.models import User
from agentrun_web.storage.ids import ID_LENGTH, new_id
from agentrun_web.workflows.models import Version, Workflow


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    COMPLETE = "complete"
    REJECTED = "rejected"
    FAILED = "failed"
    CANCELLED = "cancelled"


MOVING = (Status.QUEUED, Status.RUNNING)
UNFINISHED = (*MOVING, Status.WAITING)
LONGEST_REFERENCE = 200


class Run(models.Model):
    """What lists and the runner need. Input, output and all between are in the journal."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id)
    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="runs", db_index=False)
    version = models.ForeignKey(Version, models.PROTECT, related_name="runs", db_index=False)
    status = models.CharField(max_length=12, choices=Status, default=Status.QUEUED)
    outcome = models.TextField(blank=True)
    failed_step = models.TextField(blank=True)
    title = models.CharField(max_length=140, blank=True)
    reference = models.CharField(max_length=LONGEST_REFERENCE, blank=True)
    reference_key = models.CharField(max_length=64, blank=True)
    is_test = models.BooleanField(default=False)
    trigger = models.CharField(max_length=20)
    started_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", db_index=False
    )
    token_id = models.BigIntegerField(null=True)
    """The limited token that started it, and so may read it."""
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    final_seq = models.PositiveIntegerField(null=True)
    ends_bytes = models.BigIntegerField(default=0)
    """About how large its input and output are, so that no more are read at once than fit."""

    payload_key = models.CharField(max_length=64, blank=True)
    """Keys the payloads' digests. Once it is erased, they reveal nothing of the payloads."""
    epoch = models.PositiveIntegerField(default=0)
    """Raised by each claim, so that a former owner can write nothing more."""
    owner = models.CharField(max_length=ID_LENGTH, blank=True)
    """The process that made the latest claim."""
    crashes = models.PositiveSmallIntegerField(default=0)
    """How often in a row an owner has died with the run no further than `crashed_at_seq`."""
    crashed_at_seq = models.PositiveIntegerField(default=0)
    stopping = models.BooleanField(default=False)
    """A cancel or a rejection is on its way to the owner, who must send nothing more."""
    wake_at = models.DateTimeField(null=True)
    is_held = models.BooleanField(default=False)
    """It is queued, but no runner may claim it until its batch lets it go."""

    idempotency_key = models.CharField(max_length=64, blank=True)
    request_digest = models.CharField(max_length=64, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["status", "id"], name="run_by_status"),
            models.Index(fields=["workflow", "id"], name="run_by_workflow"),
            models.Index(
                fields=["status", "id"],
                name="run_under_way",
                condition=models.Q(is_held=False, finished_at=None),
            ),
            models.Index(
                fields=["token_id", "id"],
                name="run_by_token",
                condition=models.Q(token_id__isnull=False),
            ),
            models.Index(
                fields=["wake_at"], name="run_by_wake", condition=models.Q(wake_at__isnull=False)
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_run_per_idempotency_key",
            )
        ]

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED


class HeldReference(models.Model):
    """The run that had a reference first. Only a digest, so that it can outlive an erasure."""

    id = models.CharField(primary_key=True, max_length=64)
    run = models.ForeignKey(Run, models.CASCADE, related_name="held_references")


class EventRow(models.Model):
    """One link of a run's hash chain. Erasure empties `payload` and `parts`, and nothing else."""

    pk = models.CompositePrimaryKey("run_id", "seq")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    seq = models.PositiveIntegerField()
    at_us = models.BigIntegerField()
    type = models.CharField(max_length=40)
    label = models.TextField()
    path = models.TextField()
    request = models.CharField(max_length=40)
    """Which request at this path, such as `effect.2`; empty for an event that is about none."""
    digest = models.BinaryField()
    hash = models.BinaryField()
    parts = models.TextField()
    payload = models.TextField()

    class Meta:
        db_table = "runs_event"


class Part(models.Model):
    """A large value, stored once however many of the run's payloads hold it."""

    pk = models.CompositePrimaryKey("run_id", "digest")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)
    parts = models.TextField()
    payload = models.TextField()


class Wakeup(models.Model):
    """News for a run's owner, who records it in the journal and deletes the row."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    type = models.CharField(max_length=40)
    detail = models.TextField()


class SearchText(models.Model):
    """The words of a run's input and output. Its id is its row in the word index."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="search")
    text = models.TextField()
    finished_at = models.DateTimeField(null=True)
    """The run's, until it is catalogued. A join would pass over all the unfinished runs."""
    catalogued = models.BooleanField(default=False)
    """The run has finished, and is in the word index and the tallies."""

    class Meta:
        indexes = [
            models.Index(fields=["id"], name="uncatalogued", condition=models.Q(catalogued=False)),
            models.Index(
                fields=["finished_at"],
                name="to_catalogue",
                condition=models.Q(finished_at__isnull=False),
            ),
        ]


class DayTally(models.Model):
    """The finished runs that began on one day (UTC) and ended in the same way."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    is_test = models.BooleanField()
    trigger = models.CharField(max_length=20)
    status = models.CharField(max_length=12, choices=Status)
    outcome = models.TextField()
    failed_step = models.TextField()
    runs = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)
    cost_usd = models.FloatField(default=0)

    class Meta:
        indexes = [models.Index(fields=["workflow", "day"], name="tally_by_day")]


class PathTally(models.Model):
    """How many of a version's finished real runs reached each node, by JSON Pointer."""

    version = models.OneToOneField(Version, models.CASCADE, primary_key=True, related_name="+")
    counts = models.JSONField(default=dict)


class Rerun(models.Model):
    """Links a retry or a fork to the run that it was made from."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="rerun_of")
    source = models.ForeignKey(Run, models.CASCADE, related_name="reruns")
    is_retry = models.BooleanField()
    last_reused = models.PositiveIntegerField()
    """The events after the first, up to this one, are copies of the source's."""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source"], condition=models.Q(is_retry=True), name="one_retry_per_failure"
            )
        ]


class Erasure(models.Model):
    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="erasure")
    at = models.DateTimeField(default=timezone.now)
    by = models.CharField(max_length=150)
    on_request = models.BooleanField()
    """Otherwise the workflow's retention period had passed."""


class Retention(models.Model):
    """A workflow with no such row keeps its runs' data for ever."""

    workflow = models.OneToOneField(Workflow, models.CASCADE, primary_key=True, related_name="+")
    days = models.PositiveIntegerField()


class File(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="files")
    """None while it is an upload that waits for its run."""
    digest = models.CharField(max_length=64, db_index=True)
    name = models.CharField(max_length=200)
    type = models.CharField(max_length=200)
    by = models.CharField(max_length=150)
    expires_at = models.DateTimeField(null=True)
    content = models.BinaryField()


class Listener(models.Model):
    """A `wait` step that has no signal yet."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH)
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    address = models.CharField(max_length=64, db_index=True)
    """A digest of the workflow and the key."""
    is_test = models.BooleanField()
    schema = models.TextField()
    until = models.DateTimeField()


class Signal(models.Model):
    """Kept until a run uses it. A test run hears a copy, and so takes nothing from a real one."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id)
    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="+", db_index=False)
    address = models.CharField(max_length=64, db_index=True)
    value = models.TextField()
    """Emptied when it moves into the journal of the run that uses it."""
    sent_by = models.CharField(max_length=150)
    sent_at = models.DateTimeField(default=timezone.now)
    used_by = models.CharField(max_length=ID_LENGTH, blank=True)
    heard_by_test = models.BooleanField(default=False)
    idempotency_key = models.CharField(max_length=64, blank=True, db_index=True)
    request_digest = models.CharField(max_length=64, blank=True)
