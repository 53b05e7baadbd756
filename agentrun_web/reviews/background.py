"""What led up to a case, and what follows it. It holds no values but the judge's answers."""

import re
from dataclasses import dataclass, field

from django.db.models import Q

from agentrun_web.language import nodes as n
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.document import Document, own_nodes, walk_nodes
from agentrun_web.language.issues import listed
from agentrun_web.language.paths import node_pointer
from agentrun_web.reviews.models import Review
from agentrun_web.runs import events
from agentrun_web.runs.models import EventRow

_ITEM = re.compile(r"/items/\d+")
_STEP_STARTS = (
    "node.start",
    "if.evaluated",
    "route.chosen",
    "map.started",
    "parallel.started",
    "escalate.evaluated",
)
_MOST_STEPS = 40
_MOST_MODEL_EVENTS = 60
_MOST_NEXT_STEPS = 4


@dataclass
class Attempt:
    """An agent's step, with the tools that it called."""

    label: str
    calls: list[JsonObject] = field(default_factory=list)
    ending: str = ""
    is_plain: bool = False
    """A model answered."""


@dataclass
class Background:
    path: list[str]
    judgments: list[tuple[str, str, Json, JsonObject]]
    """The step, the question, its raw answer, and the event that holds it; the latest first."""
    attempts: list[Attempt]


def background_of(review: Review) -> Background:
    rows = EventRow.objects.filter(
        _on_the_way_to(review.execution_path), run_id=review.run_id, seq__lt=review.seq
    )
    rows = rows.order_by("-seq")
    path = list(rows.filter(type__in=_STEP_STARTS).values_list("label", flat=True)[:_MOST_STEPS])[
        ::-1
    ]
    of_models = Q(type__startswith="judge.") | Q(type__startswith="agent.")
    of_models |= Q(type__startswith="effect.", path__contains="/turns/")
    judgments, asked, attempts, calls = [], {}, dict[str, Attempt](), dict[str, JsonObject]()
    for event in reversed(events.load(rows.filter(of_models)[:_MOST_MODEL_EVENTS])):
        detail, step = event.detail, event.path.partition("/turns/")[0]
        if event.type == "judge.started":
            asked[step] = detail.get("questions", {})
        elif event.type == "judge.answered" and isinstance(detail.get("answers"), dict):
            judgments += [
                (event.label, question["instructions"], detail["answers"].get(name), detail)
                for name, question in reversed(list(asked.get(step, {}).items())[:10])
            ]
        elif event.type in ("agent.answered", "agent.failed"):
            who = (
                " and ".join(detail.get("by", ())) + ", in the agent's place,"
                if detail.get("by")
                else "It"
            )
            ending = f"{who} gave an answer." if "result" in detail else "It did not finish."
            attempt = attempts.setdefault(step, Attempt(event.label))
            attempt.ending, attempt.is_plain = ending, "result" in detail and "by" not in detail
        elif event.type == "effect.started" and detail:
            calls[event.path] = {"tool": detail["tool"], "input": detail["input"]}
            attempts.setdefault(step, Attempt(event.label)).calls.append(calls[event.path])
        elif event.path in calls:
            calls[event.path]["failed"] = event.type != "effect.answered"
    return Background(path, judgments[::-1], list(attempts.values()))


def _on_the_way_to(execution_path: str) -> Q:
    """Outside any map, or in the very items that this path goes through."""
    test = ~Q(path__contains="/items/")
    for item in _ITEM.finditer(execution_path):
        own = execution_path[: item.end()]
        test |= Q(path__regex=f"^{re.escape(own)}/(?!.*/items/)") & Q(path__startswith=f"{own}/")
    return test


def steps_after(document: Document, execution_path: str) -> list[str]:
    """In words. The list ends where the run's course depends on what comes of these."""
    nodes, pointer, steps = dict(walk_nodes(document)), node_pointer(execution_path), list[str]()
    while pointer and len(steps) < _MOST_NEXT_STEPS:
        inner, pointer = pointer, pointer.rpartition("/")[0]
        match nodes.get(pointer):
            case n.Map():
                steps.append("Finish this item, and wait for the others")
            case n.Parallel():
                steps.append("Wait for the steps that run beside this one")
            case n.Loop(label=label):
                steps.append(f"Check whether to repeat “{label}”")
        if isinstance(
            chain := nodes.get(pointer.removesuffix("/steps")), n.Chain
        ) and pointer.endswith("/steps"):
            for step in chain.steps[int(inner.rpartition("/")[2]) + 1 :]:
                steps.append(_in_words(step))
                if isinstance(step, n.Stop):
                    return steps[:_MOST_NEXT_STEPS]
    return [*steps, "Finish the run"][:_MOST_NEXT_STEPS]


def _in_words(node: n.Node) -> str:
    if isinstance(node, n.Chain):
        return ", then ".join(map(_in_words, node.steps[:_MOST_NEXT_STEPS]))
    if isinstance(node, n.Stop):
        return f"Finish with the outcome “{node.outcome}”"
    if isinstance(node, n.ToolCall):
        return f"{node.label}, by calling {node.tool}"
    tools = {one.tool: None for _, one in own_nodes(node, "") if isinstance(one, n.ToolCall)}
    return node.label + (f" (may call {listed(tools)})" if tools else "")
