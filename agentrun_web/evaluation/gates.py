"""Confidence gates: the steps at which a threshold decides whether a case goes on by itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from agentrun_web.language import codec, nodes
from agentrun_web.language import predicates as p
from agentrun_web.language.codec import Json
from agentrun_web.language.document import Document, own_nodes, walk_nodes
from agentrun_web.language.placeholders import WHOLE_PLACEHOLDER
from agentrun_web.language.values import is_number

_MEASURE = re.compile(
    r"[^.]+\$answers\.(?:min_confidence|confidence\.([^.]+)|answers\.([^.]+)\.(?:confidence|noul))"
)
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Gate:
    pointer: str
    node: nodes.If | nodes.Escalate | nodes.JudgedRoute
    threshold: float
    threshold_pointer: str
    measure: str = ""
    """The path of the value that is compared. A route compares its own judge's confidence."""
    passes_when_equal: bool = True
    holds_when_sure: bool = True
    """Whether a confident judge makes the step's condition hold, or fail."""

    @property
    def key(self) -> str:
        """The same in each version that keeps the step's name."""
        return f"{self.node.label}:{self.measure}"

    @property
    def question(self) -> str:
        found = _MEASURE.fullmatch(self.measure)
        return (found and (found[1] or found[2])) or ""

    @property
    def measure_in_words(self) -> str:
        return "chance of yes" if self.measure.endswith(".noul") else "confidence"

    def passes(self, confidence: float, threshold: float) -> bool:
        return confidence > threshold or (self.passes_when_equal and confidence == threshold)


def gates_of(document: Document) -> list[Gate]:
    gates = []
    for pointer, node in walk_nodes(document):
        if isinstance(node, nodes.JudgedRoute) and node.unsure:
            gates.append(Gate(pointer, node, node.unsure.gte, f"{pointer}/unsure/gte"))
        elif isinstance(node, nodes.If | nodes.Escalate) and node.when:
            found = list(_comparisons(pointer, node, node.when, f"{pointer}/when", True))
            measures = [gate.measure for gate in found]
            # Two limits on one value make a range, which no single slider can move.
            gates += [one for one in found if measures.count(one.measure) == 1 and _guards(one)]
    return gates


def _comparisons(
    pointer: str, node: nodes.If | nodes.Escalate, test: p.Predicate, at: str, is_upright: bool
) -> Iterator[Gate]:
    match test:
        case p.All() | p.Any():
            for index, part in enumerate(test.of):
                yield from _comparisons(pointer, node, part, f"{at}/of/{index}", is_upright)
        case p.Not():
            yield from _comparisons(pointer, node, test.of, f"{at}/of", not is_upright)
    for path, op, limit, field in _readings(test):
        if _MEASURE.fullmatch(path) and is_number(limit) and 0 <= limit <= 1:
            holds_when_sure = op.startswith(">") == is_upright
            yield Gate(
                pointer, node, limit, f"{at}/{field}", path, op in (">=", "<"), holds_when_sure
            )


def _readings(test: p.Predicate) -> Iterator[tuple[str, str, Json, str]]:
    """As `path op limit`, with the field that holds the limit."""
    if isinstance(test, p.Gte | p.Lt):
        yield test.path, ">=" if isinstance(test, p.Gte) else "<", test.n, "n"
    elif isinstance(test, p.Compare) and test.op in _FLIPPED:
        for value, op, limit, field in (
            (test.left, test.op, test.right, "right"),
            (test.right, _FLIPPED[test.op], test.left, "left"),
        ):
            if isinstance(value, str) and (whole := WHOLE_PLACEHOLDER.fullmatch(value)):
                yield whole[1], op, limit, field


def _guards(gate: Gate) -> bool:
    """A high chance of fraud may be what calls for a person. That is no confidence gate."""
    node = gate.node
    if not isinstance(node, nodes.If):
        return not gate.holds_when_sure
    sure, unsure = (node.then, node.else_) if gate.holds_when_sure else (node.else_, node.then)
    if _asks_a_person(unsure):
        return True
    return not _asks_a_person(sure) and not gate.measure.endswith(".noul")


def _asks_a_person(body: nodes.Node | None) -> bool:
    return bool(body and any(isinstance(one, nodes.Escalate) for _, one in own_nodes(body, "")))


def with_threshold(document: Json, gate: Gate, threshold: float) -> Json:
    """A copy of the document that `gate` was found in."""
    part = changed = codec.decode(codec.encode(document))
    *way, field = gate.threshold_pointer.split("/")[1:]
    for step in way:
        name = step.replace("~1", "/").replace("~0", "~")
        part = part[int(name) if isinstance(part, list) else name]
    part[field] = threshold
    return changed
