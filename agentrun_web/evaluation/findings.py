"""Whether a draft would have done the same as a past run, and if not, what differs."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import TextChoices

from agentrun_web.evaluation.originals import Original
from agentrun_web.evaluation.rehearsals import Rehearsal
from agentrun_web.evaluation.replaying import Ending, Exchange
from agentrun_web.language.values import same


class Likeness(TextChoices):
    SAME = "same", "Same"
    CHANGED = "changed", "Changed"
    NEEDS_LIVE = "needs_live", "Needs live"


@dataclass(frozen=True)
class Finding:
    likeness: Likeness
    reason: str = ""
    """It names steps and outcomes but no values, so it may outlive the run's erasure."""


_ASKS = {
    "effect": "makes a call that this run never made",
    "agent": "gives the model a task that it was never given",
    "judge": "asks the judge something new",
    "refusal": "asks a person something new",
    "review": "would put other values or rules before the reviewer",
    "wait": "waits for something that this run never waited for",
}


def finding_of(original: Original, rehearsal: Rehearsal) -> Finding:
    gained = gained_reviews(rehearsal)
    if place := rehearsal.gave_up_at:
        return Finding(Likeness.NEEDS_LIVE, f"“{place.label}” repeats too often to be followed.")
    if new := next((one for one in rehearsal.new if one not in gained), None):
        return Finding(Likeness.NEEDS_LIVE, f"“{new.place.label}” {_ASKS[new.kind]}.")
    if gained:
        return Finding(Likeness.CHANGED, f"Gains a review at “{gained[0].place.label}”.")
    if "unknown" in (original.ending.status, rehearsal.ending.status):
        return Finding(Likeness.NEEDS_LIVE, "The run was cut short, and its record stops too soon.")
    differences = [*_losses(rehearsal), *_other_ending(original.ending, rehearsal.ending)]
    return Finding(Likeness.CHANGED if differences else Likeness.SAME, " ".join(differences))


def gained_reviews(rehearsal: Rehearsal) -> list[Exchange]:
    """The undecided reviews, less those that the run had too, though with other values."""
    had = Counter(_visit(one) for one in rehearsal.unused if one.kind == "review")
    gained = []
    for review in (one for one in rehearsal.new if one.kind == "review"):
        had[_visit(review)] -= 1
        if had[_visit(review)] < 0:
            gained.append(review)
    return gained


def _visit(exchange: Exchange) -> tuple[str, int | None]:
    item = exchange.place.item
    return exchange.place.label, item.index if item else None


def _losses(rehearsal: Rehearsal) -> list[str]:
    unused = rehearsal.unused
    reviews = [one.place.label for one in unused if one.was_reviewed]
    # A failed attempt that is no longer made changes nothing in the world.
    calls = [one.place.label for one in unused if one.could_act and not one.error]
    return [f"Loses the review at “{label}”." for label in reviews[:1]] + [
        f"No longer makes the call at “{label}”." for label in calls[:1]
    ]


def _other_ending(before: Ending, after: Ending) -> list[str]:
    if (before.status, before.outcome) != (after.status, after.outcome):
        return [f"Ends {ending_in_words(after)}, not {ending_in_words(before)}."]
    if before.error and after.error and before.error["code"] != after.error["code"]:
        return [f"Fails for another reason, {_where(after)}."]
    return [] if same(before.output, after.output) else ["Gives another result."]


def ending_in_words(ending: Ending) -> str:
    if ending.status == "complete":
        return f"as “{ending.outcome}”" if ending.outcome else "complete"
    return f"{'in failure' if ending.error else 'rejected'} {_where(ending)}"


def _where(ending: Ending) -> str:
    if ending.label:
        return f"at “{ending.label}”"
    is_input = ending.error and ending.error["code"] == "input_invalid"
    return "on its input" if is_input else "on its result"
