"""Audit entries as people read them."""

from typing import NamedTuple

from django.urls import reverse

from agentrun_web.audit.models import Entry
from agentrun_web.language import codec
from agentrun_web.language.codec import Json


class Topic(NamedTuple):
    title: str
    actions: tuple[str, ...]
    """How the names of its actions start."""


class Described(NamedTuple):
    entry: Entry
    what: str
    subject: str
    address: str
    facts: list[tuple[str, str]]


TOPICS = {
    "workflows": Topic("Workflows", ("workflow.", "draft.", "retention.")),
    "triggers": Topic(
        "Triggers and batches",
        ("webhook.", "schedule.", "batch.", "reference.", "callbacks.", "receiver."),
    ),
    "settings": Topic(
        "Tools, models and settings",
        ("tool", "connection.", "model", "budget", "queue.", "channel.", "notification", "setting"),
    ),
    "secrets": Topic("Secrets and tokens", ("secret", "token.", "password.")),
    "people": Topic("People and roles", ("user.", "invitation.")),
    "reviews": Topic("Reviews", ("review.",)),
    "runs": Topic("Runs", ("run.", "runs.", "signal.")),
    "exports": Topic("Exports", ("run.exported", "runs.exported", "batch.exported")),
    "erasures": Topic("Erasures", ("run.erased", "run.pruned")),
}
_SPECIAL = {
    "run.erased": "Run's data erased",
    "run.pruned": "Run's data erased after its retention period",
    "review.spot_check_opened": "Spot check opened",
    "review.spot_check_approved": "Spot check: it was right",
    "review.spot_check_rejected": "Spot check: it was wrong",
    "runs.exported": "Run list exported",
}


def describe(entry: Entry) -> Described:
    what = entry.action.replace(".", " ").replace("_", " ").capitalize()
    facts = [
        (name.replace("_", " "), _in_words(name, value))
        for name, value in codec.decode(entry.detail).items()
        if value not in (None, False, "")
    ]
    family = entry.action.partition(".")[0]
    subject, address = entry.subject, ""
    if family in ("run", "review") and subject.isalnum():
        subject, address = f"Run …{subject[-8:]}", reverse("run", args=[subject])
    elif family in ("workflow", "retention", "signal"):
        address = reverse("workflow", args=[subject])
    elif family in ("webhook", "schedule", "reference", "callbacks", "batch"):
        address = reverse("batches" if family == "batch" else "triggers", args=[subject])
    if entry.action == "retention.changed" and not facts:
        facts = [("kept", "for ever")]
    return Described(entry, _SPECIAL.get(entry.action, what), subject, address, facts)


def _in_words(name: str, value: Json) -> str:
    if isinstance(value, list):
        return ", ".join(_in_words(name, member) for member in value) or "none"
    if isinstance(value, dict):
        return "; ".join(f"{key} {_in_words(key, member)}" for key, member in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value[:12]}…" if name == "digest" else str(value)
