"""The shape of a formula's result, and whether each operation gets what it needs."""

from dataclasses import replace

import agentrun_web.language.checker.conditions as conditions
from agentrun_web.language.checker.fit import in_words, is_known, kinds_in_words
from agentrun_web.language.checker.reading import placeholder, value_shape
from agentrun_web.language.checker.shapes import (
    ANY,
    DATE,
    NUMBER,
    TEXT,
    TRUSTED,
    WHOLE,
    Shape,
    Slot,
    item_of,
    list_of,
    record,
    union,
    with_slots,
    without_null,
)
from agentrun_web.language.checker.survey import Spot
from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.drafts import read_predicate
from agentrun_web.language.explaining import formula_in_words
from agentrun_web.language.issues import Findings
from agentrun_web.language.operations import OPERATIONS, ORDERINGS
from agentrun_web.language.placeholders import WHOLE_PLACEHOLDER
from agentrun_web.language.predicates import Compare

_KINDS = {
    "number": "number",
    "numbers": "array",
    "list": "array",
    "text": "string",
    "date": "string",
    "object": "object",
}
_RESULTS = {"number": NUMBER, "whole": WHOLE, "text": TEXT, "date": DATE}
_MISMATCH = "TYPE_MISMATCH"


def name_of(formula: Json) -> str:
    whole = WHOLE_PLACEHOLDER.fullmatch(formula) if isinstance(formula, str) else None
    return f'"{whole[1]}"' if whole else formula_in_words(formula)


def formula_shape(spot: Spot, field: str, state: Shape, formula: Json) -> Shape:
    if isinstance(formula, list):
        members = (formula_shape(spot, f"{field}/{n}", state, one) for n, one in enumerate(formula))
        return list_of(union(members), len(formula))
    if not isinstance(formula, dict):
        return value_shape(spot, field, state, formula)
    if "op" not in formula:
        return record(
            {
                name: formula_shape(spot, field + pointer_step(name), state, member)
                for name, member in formula.items()
            }
        )
    op, written = str(formula["op"]), formula.get("args", [])
    operation = OPERATIONS.get(op)
    if not operation or not isinstance(written, list) or not operation.accepts(len(written)):
        return ANY
    if op == "default":
        return _default(spot, field, state, written)
    shapes = [formula_shape(spot, f"{field}/args/{n}", state, one) for n, one in enumerate(written)]
    for index, shape in enumerate(shapes):
        role = operation.takes[min(index, len(operation.takes) - 1)]
        at, name = f"{field}/args/{index}", name_of(written[index])
        fits = role in _KINDS and _expect(spot, at, f'"{op}"', name, shape, {_KINDS[role]})
        if fits and role == "numbers":
            _expect(spot, at, f'"{op}"', f"an item of {name}", item_of(shape), {"number"})
    return _RESULTS.get(operation.gives) or _result(spot, field, state, formula, shapes)


def _expect(spot: Spot, field: str, who: str, name: str, shape: Shape, kinds: set[str]) -> bool:
    if not is_known(shape) or shape.kinds <= kinds:
        return True
    verb = "may be" if shape.kinds & kinds else "is"
    found = kinds_in_words(shape.kinds - kinds)
    spot.warn(field, _MISMATCH, f"{who} needs {kinds_in_words(kinds)}, but {name} {verb} {found}.")
    return False


def _default(spot: Spot, field: str, state: Shape, written: list[Json]) -> Shape:
    shapes = []
    for index, one in enumerate(written):
        at = f"{field}/args/{index}"
        whole = WHOLE_PLACEHOLDER.fullmatch(one) if isinstance(one, str) else None
        if whole and index < len(written) - 1:
            shapes.append(placeholder(spot, at, state, whole[1], "optional").shape)
        else:
            shapes.append(formula_shape(spot, at, state, one))
    return union(map(without_null, shapes))


def _result(
    spot: Spot, field: str, state: Shape, formula: JsonObject, shapes: list[Shape]
) -> Shape:
    listed, item = shapes[0], item_of(shapes[0])
    each = with_slots(state, {"item": Slot(item), "item_index": Slot(WHOLE)})
    match formula["op"]:
        case "each":
            spot.sees(f"{field}/formula", each)
            result = formula_shape(spot, f"{field}/formula", each, formula.get("formula"))
            return list_of(result, listed.min_items)
        case "filter":
            spot.sees(f"{field}/where", each)
            where = read_predicate(formula.get("where"), Findings(), "", "")
            kept = conditions.outcomes(spot, f"{field}/where", each, where)[0]
            return list_of(kept.fields["item"].shape)
        case "flatten" if is_known(item):
            loose = replace(item, kinds=item.kinds - {"array"})
            return list_of(union([loose, item_of(item)]) if "array" in item.kinds else item)
        case "flatten" | "unique":
            return list_of(item, listed.min_items if formula["op"] == "unique" else 0)
        case "lookup":
            entries = [slot.shape for slot in listed.fields.values()]
            rest = [] if listed.closed else [TRUSTED if listed.trusted else listed.rest or ANY]
            return union([*entries, *rest, *shapes[2:]]) if entries or rest else ANY
    return item


def check_comparable(spot: Spot, field: str, compare: Compare, left: Shape, right: Shape) -> bool:
    names, op = (name_of(compare.left), name_of(compare.right)), compare.op
    if op in ("=", "!="):
        sides = [without_null(side) for side in (left, right)]
    elif op == "contains" and "array" in left.kinds:
        return True
    else:
        sides = [left, right]
        kinds = {"number", "string"} if op in ORDERINGS else {"string"}
        for side, name, shape in zip(("left", "right"), names, sides, strict=True):
            if not _expect(spot, f"{field}/{side}", "This comparison", name, shape, kinds):
                return False
    if all(map(is_known, sides)) and not sides[0].kinds & sides[1].kinds:
        problem = f"{names[0]} is {in_words(left)}, and {names[1]} is {in_words(right)}"
        spot.warn(field, _MISMATCH, f"These cannot be compared: {problem}.")
        return False
    return True
