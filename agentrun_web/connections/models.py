from typing import Any

from django.db import models
from django.utils import timezone

from agentrun_web.language import codec
from agentrun_web.language.codec import Json


class JsonText(models.TextField):
    """JSON kept as text, which preserves key order and big integers on any database."""

    def from_db_value(self, value: str, *context: object) -> Json:
        return codec.decode(value)

    def get_prep_value(self, value: Json) -> str:
        return codec.encode(value).decode()

    def to_python(self, value: Json) -> Json:
        return value


def _json(default: Any) -> Any:
    return JsonText(default=default)


class Kind(models.TextChoices):
    SYSTEM_ONE = "system_one", "Jev or System One"
    ANTHROPIC = "anthropic", "Anthropic"
    OPENAI = "openai", "OpenAI"
    GOOGLE = "google", "Google"
    OPENAI_COMPATIBLE = "openai_compatible", "OpenAI-compatible server"
    HTTP_AGENT = "http_agent", "Your own agent, over HTTP"
    PYTHON_AGENT = "python_agent", "Your own agent, in Python"
    HTTP = "http", "Web service"
    MCP = "mcp", "MCP server"
    PYTHON = "python", "Python functions"
    KNOWLEDGE = "knowledge", "Knowledge search"
    MESSAGE = "message", "Message channel"


TOOL_KINDS = (Kind.HTTP, Kind.MCP, Kind.KNOWLEDGE, Kind.MESSAGE, Kind.PYTHON)
MODEL_KINDS = tuple(kind for kind in Kind if kind not in TOOL_KINDS)


class Use(models.TextChoices):
    JUDGE = "judge", "Judge"
    DEFAULT = "default", "Agent"
    FAST = "fast", "Fast agent"
    STRONG = "strong", "Strong agent"


class Safety(models.TextChoices):
    READ_ONLY = "read_only", "Read-only"
    REPEATABLE = "repeatable", "Repeatable"
    ACTS = "acts", "Acts"


class Connection(models.Model):
    """A model, or a service that tools call. It owns the address, the secret and the limits."""

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=Kind)
    url = models.TextField(blank=True)
    config: Any = _json(dict)
    sealed_secret = models.TextField(blank=True)
    at_once = models.PositiveIntegerField(default=256)
    per_minute = models.PositiveIntegerField(null=True)
    only_for: Any = _json(list)
    """Ids of the workflows that may use it, if `is_limited`."""
    is_limited = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=0)

    @property
    def is_model(self) -> bool:
        return self.kind in MODEL_KINDS


class Tool(models.Model):
    name = models.CharField(max_length=100, unique=True)
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="tools")
    description = models.TextField(blank=True)
    config: Any = _json(dict)
    args_schema: Any = _json(dict)
    result_schema: Any = _json(dict)
    safety = models.CharField(max_length=12, choices=Safety, default=Safety.ACTS)
    needs_approval = models.BooleanField(default=False)
    approval_queue = models.CharField(max_length=100, blank=True)
    only_for: Any = _json(list)
    is_limited = models.BooleanField(default=False)
    revision = models.PositiveIntegerField(default=0)
    """Never reused, even by a later tool of the same name, since approvals refer to it."""


class Article(models.Model):
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="articles")
    name = models.CharField(max_length=255)
    passages: Any = _json(list)
    passage_count = models.PositiveIntegerField()
    added_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["connection", "name"], name="one_article_per_name")
        ]


class Setting(models.Model):
    """One value for the whole installation."""

    name = models.CharField(primary_key=True, max_length=200)
    value: Any = _json(dict)


class DaySpend(models.Model):
    """What one workflow has spent on models on one day, by UTC, and what people have added."""

    workflow_id = models.PositiveBigIntegerField()
    day = models.DateField()
    calls = models.PositiveBigIntegerField(default=0)
    usd = models.FloatField(default=0)
    added_calls = models.PositiveBigIntegerField(default=0)
    added_usd = models.FloatField(default=0)
    asking_run = models.CharField(max_length=40, blank=True)
    """The one run that has asked a person for more. Others that need more wait for it."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["day", "workflow_id"], name="one_spend_per_day")
        ]


class BudgetWaiter(models.Model):
    """A run that waits while another asks for more of the day's budget."""

    id = models.CharField(primary_key=True, max_length=40)
    run_id = models.CharField(max_length=40)
    spend = models.ForeignKey(DaySpend, models.CASCADE, related_name="+")
