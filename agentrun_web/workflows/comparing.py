"""What differs between two documents: steps added, removed, moved and changed, field by field.

Steps have no ids, so each is paired with its likeliest counterpart, the surest likeness first.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from pydantic import BaseModel, ValidationError

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.explaining import condition_in_words
from agentrun_web.language.nodes import Document, model_of
from agentrun_web.language.plain_steps import Review
from agentrun_web.language.predicates import PREDICATES, parse_predicate
from agentrun_web.workflows.outline import Step, fields_of, steps_of, without_bodies

_ABSENT = object()


@dataclass(frozen=True)
class FieldChange:
    """A side is None where the field is absent."""

    name: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Change:
    label: str
    marks: list[str]
    """Of `added`, `removed`, `changed` and `moved`."""
    before: str | None = None
    after: str | None = None
    """The step's pointer in each document."""
    fields: list[FieldChange] = field(default_factory=list)


def compare(before: Json, after: Json) -> list[Change]:
    old, new = steps_of(before), steps_of(after)
    pairs = _paired(old, new)
    moved = _moved(old, new, pairs)
    changes = []
    if fields := list(_differences(_heading(before, old), _heading(after, new), [], Document)):
        changes.append(Change("The workflow as a whole", ["changed"], fields=fields))
    for step in new:
        former = pairs.get(step)
        was = _described(former) if former else {}
        fields = list(_differences(was, _described(step), [], model_of(step.node)))
        # Only beside the fields, since words leave things out.
        words = _condition_of(was), _condition_of(step.node)
        if words[0] != words[1]:
            fields.insert(0, FieldChange("In words", *words))
        marks = ["changed"] * bool(fields) + ["moved"] * (step in moved) if former else ["added"]
        if marks:
            pointer = former.pointer if former else None
            changes.append(Change(step.label, marks, pointer, step.pointer, fields))
    kept = set(pairs.values())
    return changes + [
        Change(step.label, ["removed"], step.pointer) for step in old if step not in kept
    ]


def _condition_of(node: JsonObject) -> str | None:
    written = node.get("when") or node.get("until") or fields_of(node.get("review")).get("check")
    try:
        return condition_in_words(parse_predicate(written)) if written else None
    except ValidationError:
        return None


def _schema_ids(step: Step) -> list[str]:
    node = step.node
    ids = [fields_of(node.get("verify")).get("out"), fields_of(node.get("review")).get("form")]
    return [one for one in (node.get("out"), *ids) if isinstance(one, str) and one in step.schemas]


def _described(step: Step) -> JsonObject:
    """Its own fields, with the schemas that it names, since to a person those are part of it."""
    named = {f"Fields of {one}": step.schemas[one] for one in _schema_ids(step)}
    return without_bodies(step.node) | named


def _heading(document: Json, steps: list[Step]) -> JsonObject:
    written = fields_of(document)
    schemas = fields_of(written.get("schemas"))
    ends = [fields_of(written.get(end)).get("schemaId") for end in ("input", "output")]
    of_steps = {one for step in steps if step.schemas is schemas for one in _schema_ids(step)}
    others = {one: schema for one, schema in schemas.items() if one in ends or one not in of_steps}
    rest = {name: value for name, value in written.items() if name not in ("root", "schemas")}
    return rest | {f"Fields of {one}": schema for one, schema in others.items()}


_LIKENESSES: list[Callable[[Step], Json]] = [
    lambda step: without_bodies(step.node),
    lambda step: step.label,
    lambda step: without_bodies(step.node) | {"label": None},
    lambda step: step.node.get("as"),
]


def _paired(old: list[Step], new: list[Step]) -> dict[Step, Step]:
    """Each new step's former self."""
    pairs: dict[Step, Step] = {}
    for likeness in _LIKENESSES:
        claimed = set(pairs.values())
        waiting = defaultdict(list)
        for step in old:
            if step not in claimed and likeness(step) is not None:
                waiting[step.kind, codec.encode(likeness(step))].append(step)
        for step in new:
            alike = waiting[step.kind, codec.encode(likeness(step))]
            if alike and step not in pairs:
                pairs[step] = alike.pop(0)
    return pairs


def _moved(old: list[Step], new: list[Step], pairs: dict[Step, Step]) -> set[Step]:
    """The steps in another lane than before, or out of the order that their neighbours kept."""
    place = {step: index for index, step in enumerate(old)}
    lanes = defaultdict(list)
    for step in new:
        former = pairs.get(step)
        owner = pairs.get(step.owner, step.owner) if step.owner else None
        if former and (former.owner, former.lane) == (owner, step.lane):
            lanes[step.owner, step.lane].append(step)
    stayed = set()
    for steps in lanes.values():
        order = [place[pairs[step]] for step in steps]
        for run in SequenceMatcher(None, order, sorted(order), False).get_matching_blocks():
            stayed.update(steps[run.a : run.a + run.size])
    return set(pairs) - stayed


def _differences(
    before: Json, after: Json, names: list[str], model: type[BaseModel] | None = None
) -> Iterator[FieldChange]:
    sides = [side for side in (before, after) if side is not _ABSENT]
    if all(isinstance(side, dict) for side in sides) and any(sides):
        was, now = fields_of(before), fields_of(after)
        model = model or PREDICATES.get(str((now or was).get("predicate")))
        infos = model.model_fields.items() if model else ()
        titles = {info.alias or name: info.title for name, info in infos}
        for key in was | now:
            title = [] if key == "properties" else [titles.get(key) or key]
            inner = Review if key == "review" and model else None
            if key != "node" or names:
                pair = was.get(key, _ABSENT), now.get(key, _ABSENT)
                yield from _differences(*pair, names + title, inner)
    elif all(isinstance(side, list) and any(isinstance(x, dict) for x in side) for side in sides):
        was, now = (
            {} if side is _ABSENT else {str(n): item for n, item in enumerate(side, 1)}
            for side in (before, after)
        )
        yield from _differences(was, now, names)
    elif len(sides) == 1 or codec.encode(before) != codec.encode(after):
        bare = all(isinstance(side, str) for side in sides)
        yield FieldChange(" › ".join(names), _shown(before, bare), _shown(after, bare))


def _shown(value: Json, bare: bool) -> str | None:
    if value is _ABSENT:
        return None
    return value if bare else codec.encode(value).decode()
