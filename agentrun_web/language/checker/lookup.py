"""Following a path through shapes, and narrowing them by what a condition found there."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from agentrun_web.language.checker.shapes import ANY, TRUSTED, Shape, Slot, Source, one_of

Presence: TypeAlias = Literal["always", "maybe", "undeclared", "never"]
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_MAX_NARROWED_DEPTH = 24


@dataclass(slots=True)
class Found:
    presence: Presence
    shape: Shape
    sources: tuple[Source, ...]
    """The steps that wrote what the path goes through."""
    parent: Shape
    depth: int
    """Unless it is always there: the segment at which doubt arises, and `parent` holds it."""


def segments_of(path: str) -> list[str]:
    return path.split(".") if path else []


def overlap(path: str, other: str) -> bool:
    return f"{path}.".startswith(f"{other}.") or f"{other}.".startswith(f"{path}.")


def member(shape: Shape, segment: str) -> Slot | None:
    """What is declared at `segment`, supposing that the value is an object or a list."""
    if (slot := shape.fields.get(segment)) and shape.kinds & {"object", "array"}:
        return slot
    if "array" in shape.kinds and _INDEX.fullmatch(segment):
        is_sure = int(segment) < shape.min_items and "object" not in shape.kinds
        return Slot(shape.items or ANY, is_sure)
    return Slot(shape.rest, False) if "object" in shape.kinds and shape.rest else None


def lookup(root: Shape, path: str) -> Found:
    found = Found("always", root, (), root, 0)
    for depth, segment in enumerate(segments_of(path)):
        shape = found.shape
        if shape.trusted:
            found.shape = TRUSTED
            break
        slot = member(shape, segment)
        if slot is None:
            is_open = "object" in shape.kinds and not shape.closed
            return Found("undeclared" if is_open else "never", ANY, found.sources, shape, depth)
        if found.presence == "always" and not (slot.always and len(shape.kinds) == 1):
            found.presence, found.parent, found.depth = "maybe", shape, depth
        found.shape = slot.shape
        found.sources += slot.sources
    return found


def narrow(
    root: Shape, path: str, keep: Callable[[Shape], Shape | None], *, or_absent: bool = False
) -> Shape | None:
    """`root`, given that the value at `path` is what `keep` leaves. None if that cannot be."""
    segments = segments_of(path)
    return root if len(segments) > _MAX_NARROWED_DEPTH else _narrow(root, segments, keep, or_absent)


def _narrow(
    shape: Shape, segments: list[str], keep: Callable[[Shape], Shape | None], or_absent: bool
) -> Shape | None:
    if shape.trusted:
        return shape
    if shape.variants:
        cases = [
            left for case in shape.variants if (left := _narrow(case, segments, keep, or_absent))
        ]
        if tuple(cases) == shape.variants:
            return shape
        return replace(one_of(*cases), schema=shape.schema) if cases else None
    if not segments:
        return keep(shape)
    slot = member(shape, segments[0])
    if slot is None and (or_absent or shape.closed or "object" not in shape.kinds):
        return shape if or_absent else None
    slot = slot or Slot(ANY, False)
    inner = _narrow(slot.shape, segments[1:], keep, or_absent)
    is_sure = slot.always and len(shape.kinds) == 1
    if inner is None:
        return shape if or_absent and not is_sure else None
    if inner is slot.shape and (is_sure or or_absent):
        return shape
    declared = slot.declared or slot.shape
    slot = replace(slot, shape=inner, always=slot.always or not or_absent, declared=declared)
    holders = {"object", "array"} if _INDEX.fullmatch(segments[0]) else {"object"}
    kinds = shape.kinds if or_absent else shape.kinds & holders
    return replace(shape, kinds=kinds, fields=shape.fields | {segments[0]: slot})
