from django.db import models
from django.utils import timezone

from agentrun_web.accounts.models import User
from agentrun_web.runs.models import Run
from agentrun_web.storage.ids import ID_LENGTH, new_id
from agentrun_web.workflows.models import Workflow


class Trigger(models.Model):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id)
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="%(class)ss")
    name = models.CharField(max_length=100)
    is_on = models.BooleanField(default=True)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    """Whoever saved it last. It acts with their rights."""

    class Meta:
        abstract = True


class Signing(models.TextChoices):
    NONE = "none", "No signature: the secret address is enough"
    STANDARD = "standard", "Standard Webhooks"
    HMAC = "hmac", "HMAC-SHA256 of the body, in a header (GitHub, Shopify)"
    STRIPE = "stripe", "Stripe"


class Webhook(Trigger):
    address_digest = models.CharField(max_length=64, unique=True)
    sealed_address = models.TextField()
    signing = models.CharField(max_length=12, choices=Signing, default=Signing.NONE)
    signature_header = models.CharField(max_length=100, blank=True)
    sealed_secret = models.TextField(blank=True)
    signal_key = models.TextField(blank=True)
    """With one, a delivery is a signal. Without, it starts a run."""
    mapping = models.TextField(default="{}")
    id_path = models.TextField(blank=True)
    allows_repeats = models.BooleanField(default=False)
    seen_paths = models.TextField(default="[]")
    """The names in the latest payload, without their values, to suggest for the mapping."""


class Fate(models.TextChoices):
    STARTED = "started", "Started a run"
    SIGNALLED = "signalled", "Sent a signal"
    REPEATED = "repeated", "Delivered before"
    DUPLICATE = "duplicate", "Its reference has run before"
    REFUSED = "refused", "Refused"


class Delivery(models.Model):
    """What came of one request to a webhook. The payload itself is only in its run."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    at = models.DateTimeField(default=timezone.now)
    fate = models.CharField(max_length=12, choices=Fate)
    run_id = models.CharField(max_length=ID_LENGTH, blank=True)
    problem = models.TextField(blank=True)


class Missed(models.TextChoices):
    ONCE = "once", "Run once, for the latest missed time"
    SKIP = "skip", "Skip the missed times"


class Schedule(Trigger):
    cron = models.CharField(max_length=200)
    zone = models.CharField(max_length=64)
    input = models.TextField()
    missed = models.CharField(max_length=8, choices=Missed, default=Missed.ONCE)
    next_at = models.DateTimeField(null=True, db_index=True)
    """None while it is off."""
    last_at = models.DateTimeField(null=True)
    last_run_id = models.CharField(max_length=ID_LENGTH, blank=True)
    problem = models.TextField(blank=True)
    """Why the time `last_at` started no run."""


class Sheet(models.Model):
    """An uploaded spreadsheet, while its columns wait to be confirmed."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id)
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="+")
    by = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    content = models.BinaryField()
    expires_at = models.DateTimeField()


class Batch(models.Model):
    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id)
    workflow = models.ForeignKey(Workflow, models.PROTECT, related_name="batches")
    name = models.CharField(max_length=200)
    columns = models.TextField()
    size = models.PositiveIntegerField()
    started_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    token_id = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    held_from = models.PositiveIntegerField(null=True, default=0, db_index=True)
    """No row before this one has a run that is held. None if no row has."""
    idempotency_key = models.CharField(max_length=64, blank=True)
    request_digest = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_batch_per_idempotency_key",
            )
        ]


class Row(models.Model):
    pk = models.CompositePrimaryKey("batch_id", "number")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="rows", db_index=False)
    number = models.PositiveIntegerField()
    """As the spreadsheet numbers it."""
    run = models.OneToOneField(Run, models.CASCADE, related_name="batch_row")
    """Its latest try: a retry takes the place of the run that failed."""
    cells = models.TextField()


class Receiver(models.Model):
    """An address that an admin allows callbacks to go to."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id)
    name = models.CharField(max_length=100, unique=True)
    url = models.TextField()
    sealed_secret = models.TextField()


class Occasion(models.TextChoices):
    FINISHED = "run.finished", "A run ends"
    REVIEW = "review.opened", "A run needs a review"


class Callback(models.Model):
    """That a receiver hears of one occasion in one workflow."""

    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="callbacks")
    receiver = models.ForeignKey(Receiver, models.CASCADE, related_name="callbacks")
    occasion = models.CharField(max_length=20, choices=Occasion)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workflow", "receiver", "occasion"], name="one_callback_per_occasion"
            )
        ]


class Message(models.Model):
    """A callback in the outbox. The run's data is read when it is sent, and is not kept here."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id)
    receiver = models.ForeignKey(Receiver, models.CASCADE, related_name="messages")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    occasion = models.CharField(max_length=20, choices=Occasion)
    facts = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    send_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    """None once it is delivered or given up."""
    attempts = models.PositiveIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["receiver", "send_at"],
                name="message_due",
                condition=models.Q(send_at__isnull=False),
            )
        ]

    @property
    def status(self) -> str:
        return "pending" if self.send_at else "failed" if self.problem else "delivered"


class Offer(models.Model):
    """That the MCP server offers a workflow as a tool."""

    workflow = models.OneToOneField(Workflow, models.CASCADE, primary_key=True, related_name="+")
    description = models.TextField()
