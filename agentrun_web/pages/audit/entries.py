"""Audit entries as people read them."""

from collections.abc import Sequence
from typing import NamedTuple

from django.urls import reverse

from agentrun_web.audit.models import Entry
from agentrun_web.language import codec
from agentrun_web.language.codec import Json
from agentrun_web.runs.models import Run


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
    review: str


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


def describe(entries: Sequence[Entry]) -> list[Described]:
    runs = Run.objects.filter(pk__in=[entry.subject for entry in entries])
    named = runs.values_list("pk", "reference", "title")
    names = {run_id: (reference or title)[:80] for run_id, reference, title in named}
    return [_described(entry, names.get(entry.subject)) for entry in entries]


def _described(entry: Entry, run_name: str | None) -> Described:
    detail = codec.decode(entry.detail)
    what = entry.action.replace(".", " ").replace("_", " ").capitalize()
    what = "Review answered" if detail.pop("answered", False) else what
    review = detail.pop("review", "")
    facts = [
        (name.replace("_", " "), _in_words(name, value))
        for name, value in detail.items()
        if value not in (None, False, "")
    ]
    family = entry.action.partition(".")[0]
    subject, address = entry.subject, ""
    if family in ("run", "review") and subject.isalnum():
        subject, address = run_name or f"Run …{subject[-8:]}", reverse("run", args=[subject])
    elif family in ("workflow", "retention", "signal"):
        address = reverse("workflow", args=[subject])
    elif family in ("webhook", "schedule", "reference", "callbacks", "batch"):
        address = reverse("batches" if family == "batch" else "triggers", args=[subject])
    if entry.action == "retention.changed" and not facts:
        facts = [("kept", "for ever")]
    return Described(entry, _SPECIAL.get(entry.action, what), subject, address, facts, review)


def _in_words(name: str, value: Json) -> str:
    if isinstance(value, list):
        return ", ".join(_in_words(name, member) for member in value) or "none"
    if isinstance(value, dict):
        return "; ".join(f"{key} {_in_words(key, member)}" for key, member in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value[:12]}…" if name == "digest" else str(value)
