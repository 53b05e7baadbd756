"""Whether a draft would have done the same as a past run, and if not, what differs."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import TextChoices

from agentrun_web.evaluation.originals import Original
from agentrun_web.evaluation.rehearsals import Rehearsal
from agentrun_web.evaluation.replaying import Ending, Exchange
from agentrun_web.language import nodes
from agentrun_web.language.document import walk_nodes
from agentrun_web.language.paths import node_pointer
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
    """A review that is surely gained or lost settles it, whatever is unknown after that."""
    gained = gained_reviews(rehearsal)
    told = [f"Gains a review at “{one.place.label}”." for one in gained[:1]]
    told += [_loss_in_words(one) for one in _lost_reviews(original, rehearsal)[:1]]
    if unknown := _unknown(original, rehearsal, gained):
        return Finding(
            Likeness.CHANGED if told else Likeness.NEEDS_LIVE, " ".join([*told, unknown])
        )
    if not gained:
        # A failed attempt that is no longer made changes nothing in the world.
        calls = [one for one in rehearsal.unused if one.could_act and not one.error]
        told += [f"No longer makes the call at “{one.place.label}”." for one in calls[:1]]
        told += _other_ending(original.ending, rehearsal.ending)
    return Finding(Likeness.CHANGED if told else Likeness.SAME, " ".join(told))


def _unknown(original: Original, rehearsal: Rehearsal, gained: list[Exchange]) -> str:
    if place := rehearsal.gave_up_at:
        return f"“{place.label}” repeats too often to be followed."
    if new := next((one for one in rehearsal.new if one not in gained), None):
        return f"“{new.place.label}” {_ASKS[new.kind]}."
    if not gained and "unknown" in (original.ending.status, rehearsal.ending.status):
        return "The run was cut short, and its record stops too soon."
    return ""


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


def _lost_reviews(original: Original, rehearsal: Rehearsal) -> list[Exchange]:
    """Those that the rehearsal did not have, and could not have had further on."""
    missed = [one for one in rehearsal.unused if one.was_reviewed]
    if not missed or rehearsal.ending.status != "unknown":
        return missed
    halts = {node_pointer(place.execution_path) for place in rehearsal.halts}
    steps = dict(walk_nodes(rehearsal.program.document))
    ahead = {
        node.label
        for pointer, node in steps.items()
        if isinstance(node, nodes.Escalate)
        if any(_may_follow(pointer, halt, steps) for halt in halts)
    }
    known = {getattr(node, "label", "") for _, node in walk_nodes(original.program.document)}
    if not ahead <= known:  # it may be the same review under a new name
        return []
    # Inside a child workflow, a step's label follows that of the child.
    return [
        one for one in missed if one.kind == "review" and not one.place.label.endswith((*ahead,))
    ]


def _may_follow(pointer: str, halt: str, steps: dict[str, nodes.Node]) -> bool:
    if f"{pointer}/".startswith(f"{halt}/") or halt not in steps:
        return True
    around = [at for at in steps if pointer.startswith(f"{at}/") and halt.startswith(f"{at}/")]
    if any(isinstance(steps[at], nodes.Loop | nodes.Map) for at in around):
        return True
    order = list(steps)
    is_later = order.index(pointer) > order.index(halt)
    return bool(around) and is_later and isinstance(steps[around[-1]], nodes.Chain | nodes.Try)


def _loss_in_words(review: Exchange) -> str:
    decision = review.rejection or (review.result if review.kind == "review" else None)
    lost = f"Loses the review at “{review.place.label}”"
    if decision and decision.decision == "reject" and not decision.timed_out:
        return f"{lost}, where a person rejected it."
    return f"{lost}, where a person changed it." if decision and decision.edits else f"{lost}."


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
