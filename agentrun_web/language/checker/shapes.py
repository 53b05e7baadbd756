"""What the checker knows of a value. The state at a step is itself the shape of an object."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.values import kind_of, same

KINDS = frozenset({"string", "number", "boolean", "array", "object", "null"})
_OBJECT, _ARRAY = frozenset({"object"}), frozenset({"array"})
_MAX_VARIANTS = 8
_MAX_DEPTH = 12


@dataclass(slots=True, eq=False)
class Shape:
    """Never changed once made, so that branches share shapes and identity means "the same"."""

    kinds: frozenset[str]
    fields: dict[str, "Slot"] = field(default_factory=dict)
    closed: bool = False
    """An object has no other fields."""
    rest: "Shape | None" = None
    """Its other fields, if they are described."""
    items: "Shape | None" = None
    min_items: int = 0
    choices: tuple[Json, ...] | None = None
    """All that it can be, null aside."""
    lowest: float | None = None
    highest: float | None = None
    variants: tuple["Shape", ...] = ()
    """Cases whose fields go together, so that testing one field tells about the others."""
    trusted: bool = False
    """Made by code, which declares nothing: any read of it is taken on trust."""
    confidence_in: tuple[str, ...] = ()
    """The paths of the yes-or-no answers that this number is a confidence in."""
    schema: JsonObject | None = None
    definitions: JsonObject | None = None


@dataclass(frozen=True, slots=True)
class Source:
    pointer: str
    label: str


@dataclass(slots=True, eq=False)
class Slot:
    shape: Shape
    always: bool = True
    sources: tuple[Source, ...] = ()
    """The steps that may have written it."""
    declared: Shape | None = None
    """The shape that it was written with, if conditions have narrowed it since."""
    made_from: frozenset[str] = frozenset()
    """The editable paths that it was calculated from."""
    relied_on: frozenset[tuple[str, str]] = frozenset()
    """Editable paths in it that a condition has tested, each with that step's label."""


ANY = Shape(KINDS)
TRUSTED = Shape(KINDS, trusted=True)
NOTHING = Shape(frozenset())
TEXT = Shape(frozenset({"string"}))
NUMBER = Shape(frozenset({"number"}))
WHOLE = Shape(frozenset({"number"}), schema={"type": "integer"})
YES_NO = Shape(frozenset({"boolean"}))
NULL = Shape(frozenset({"null"}), choices=())
DATE = Shape(frozenset({"string"}), schema={"type": "string", "description": "A date."})
FRACTION = Shape(frozenset({"number"}), lowest=0, highest=1)


def among(value: Json, choices: Iterable[Json]) -> bool:
    return any(same(one, value) for one in choices)


def exactly(*scalars: Json) -> Shape:
    choices = tuple(scalar for scalar in scalars if scalar is not None)
    return Shape(frozenset(map(kind_of, scalars)), choices=choices)


def record(fields: dict[str, Shape]) -> Shape:
    return Shape(_OBJECT, {name: Slot(shape) for name, shape in fields.items()}, closed=True)


def list_of(items: Shape, min_items: int = 0) -> Shape:
    return Shape(_ARRAY, items=items, min_items=min_items)


def item_of(items: Shape) -> Shape:
    return TRUSTED if items.trusted else items.items if items.items and items.items.kinds else ANY


def with_slots(state: Shape, slots: dict[str, Slot]) -> Shape:
    return Shape(_OBJECT, state.fields | slots, state.closed, state.rest)


def without_null(shape: Shape) -> Shape:
    if shape.trusted or "null" not in shape.kinds:
        return shape
    return replace(shape, kinds=shape.kinds - {"null"}, variants=())


def loosened(shape: Shape) -> Shape:
    """A value that was written out is saved as one of its kind, which a reviewer may change."""
    return shape if shape.schema or shape.choices is None else replace(shape, choices=None)


def one_of(*cases: Shape) -> Shape:
    """Like `union`, but it remembers the cases."""
    merged = union(cases)
    keep = len(cases) <= _MAX_VARIANTS and bool(merged.fields)
    return replace(merged, variants=cases) if keep else merged


def union(shapes: Iterable[Shape]) -> Shape:
    seen: dict[tuple[Shape, Shape], Shape] = {}
    return reduce(lambda one, other: _union(one, other, 0, seen), shapes, NOTHING)


def _union(one: Shape, other: Shape, depth: int, seen: dict[tuple[Shape, Shape], Shape]) -> Shape:
    if one is other or not other.kinds:
        return one
    if not one.kinds:
        return other
    if one.trusted or other.trusted:
        return TRUSTED
    if one is ANY or other is ANY or depth > _MAX_DEPTH:
        return ANY
    if (one, other) not in seen:
        seen[one, other] = _merge(one, other, depth + 1, seen)
    return seen[one, other]


def _merge(one: Shape, other: Shape, depth: int, seen: dict[tuple[Shape, Shape], Shape]) -> Shape:
    merged = Shape(one.kinds | other.kinds, confidence_in=one.confidence_in or other.confidence_in)
    if objects := [side for side in (one, other) if "object" in side.kinds]:
        merged.fields = _merge_fields(objects[0], objects[-1], depth, seen)
        merged.closed = objects[0].closed and objects[-1].closed
        merged.rest = objects[0].rest if objects[0].rest is objects[-1].rest else None
    if lists := [side for side in (one, other) if "array" in side.kinds]:
        merged.items = _union(lists[0].items or ANY, lists[-1].items or ANY, depth, seen)
        merged.min_items = min(lists[0].min_items, lists[-1].min_items)
    if one.choices is not None and other.choices is not None:
        merged.choices = (*one.choices, *(c for c in other.choices if not among(c, one.choices)))
    if (one.lowest, one.highest) == (other.lowest, other.highest):
        merged.lowest, merged.highest = one.lowest, one.highest
    if one.schema is other.schema:
        merged.schema, merged.definitions = one.schema, one.definitions
    elif NULL in (one, other) and (described := other if one is NULL else one).schema:
        merged.schema, merged.definitions = described.schema, described.definitions
    if one.variants or other.variants:
        cases = tuple(dict.fromkeys((one.variants or (one,)) + (other.variants or (other,))))
        merged.variants = cases if len(cases) <= _MAX_VARIANTS else ()
    return merged


def _merge_fields(
    one: Shape, other: Shape, depth: int, seen: dict[tuple[Shape, Shape], Shape]
) -> dict[str, Slot]:
    fields = one.fields | other.fields
    # Two branches share nearly all of a long state, and this finds the rest without a Python loop.
    for name in {name for name, _ in one.fields.items() ^ other.fields.items()}:
        first, second = one.fields.get(name), other.fields.get(name)
        if first is None or second is None:
            fields[name] = replace(fields[name], always=False)
            continue
        before, after = first.declared or first.shape, second.declared or second.shape
        narrowed = first.declared or second.declared
        fields[name] = Slot(
            _union(first.shape, second.shape, depth, seen),
            first.always and second.always,
            tuple(dict.fromkeys(first.sources + second.sources)),
            _union(before, after, depth, seen) if narrowed else None,
            first.made_from | second.made_from,
            first.relied_on | second.relied_on,
        )
    return fields
