"""Conditions: whether they can hold, and what each outcome shows about the state."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias, assert_never

import agentrun_web.language.checker.formulas as formulas
from agentrun_web.language import predicates as p
from agentrun_web.language.checker.fit import in_words, is_known, kinds_in_words, quoted, why_never
from agentrun_web.language.checker.lookup import Found, narrow
from agentrun_web.language.checker.reading import check_instructions, read, value_shape, why_maybe
from agentrun_web.language.checker.shapes import NOTHING, Shape, among, exactly, union
from agentrun_web.language.checker.survey import Spot
from agentrun_web.language.codec import Json
from agentrun_web.language.issues import did_you_mean
from agentrun_web.language.placeholders import WHOLE_PLACEHOLDER
from agentrun_web.language.values import kind_of

Outcomes: TypeAlias = tuple[Shape | None, Shape | None]
"""The state if a condition holds, and if it does not. None where that cannot happen."""
NEVER = "CONDITION_NEVER_HOLDS"
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def outcomes(spot: Spot, field: str, state: Shape, predicate: p.Predicate) -> tuple[Shape, Shape]:
    first_read = len(spot.paths)
    yes, no = _test(spot, field, state, predicate)
    spot.survey.tested.update(spot.paths[first_read:])
    return yes or state, no or state


def _test(spot: Spot, field: str, state: Shape, predicate: p.Predicate) -> Outcomes:
    match predicate:
        case p.Not():
            yes, no = _test(spot, f"{field}/of", state, predicate.of)
            return no, yes
        case p.All() | p.Any():
            return _combined(spot, field, state, predicate)
        case p.Compare():
            return _compare(spot, field, state, predicate)
        case p.Ask():
            value_shape(spot, f"{field}/state", state, predicate.state)
            check_instructions(spot, f"{field}/instructions", state, predicate.instructions)
        case p.QuoteMissing():
            _tested(spot, f"{field}/path", state, predicate.path, {"array"})
            for index, page in enumerate(predicate.pages):
                read(spot, f"{field}/pages/{index}", state, page, "optional")
        case p.FieldTrue():
            return _one_of(spot, field, state, predicate.path, [True])
        case p.FieldEquals():
            return _one_of(spot, field, state, predicate.path, [predicate.value])
        case p.In():
            return _one_of(spot, field, state, predicate.path, predicate.values)
        case p.Gte() | p.Lt():
            return _threshold(spot, field, state, predicate)
        case p.CountGte():
            _tested(spot, f"{field}/path", state, predicate.path, {"array", "number"})
            if predicate.n > 0:
                keep = partial(_counting, predicate.n)
                return narrow(state, predicate.path, keep), state
        case p.Empty():
            _tested(spot, f"{field}/path", state, predicate.path)
            return state, narrow(state, predicate.path, filled)
        case p.NoNewItems():
            _tested(spot, f"{field}/key", state, predicate.key)
            return state, narrow(state, predicate.key, filled)
        case p.FieldType():
            _tested(spot, f"{field}/path", state, predicate.path, {predicate.type})
            return (
                narrow(state, predicate.path, partial(_of_kinds, {predicate.type})),
                narrow(state, predicate.path, partial(_not_of, predicate.type), or_absent=True),
            )
        case _:
            assert_never(predicate)
    return state, state


def _combined(spot: Spot, field: str, state: Shape, predicate: p.All | p.Any) -> Outcomes:
    """Each part is tested only if those before it left the answer open."""
    is_all, settled = isinstance(predicate, p.All), []
    unsettled: Shape | None = state
    for index, part in enumerate(predicate.of):
        yes, no = _test(spot, f"{field}/of/{index}", unsettled or state, part)
        goes_on, settles = (yes, no) if is_all else (no, yes)
        if unsettled:
            settled.append(settles or NOTHING)
            unsettled = goes_on
    merged = union(settled)
    ended = merged if merged.kinds else None
    return (unsettled, ended) if is_all else (ended, unsettled)


def _tested(
    spot: Spot, field: str, state: Shape, path: str, kinds: set[str] | None = None
) -> Found:
    found = read(spot, field, state, path, "optional")
    if kinds and is_known(found.shape) and not kinds & found.shape.kinds:
        problem = f'"{path}" is {in_words(found.shape)}, not {kinds_in_words(kinds)}'
        spot.warn(field, NEVER, f"This can never hold: {problem}.")
    return found


def _one_of(spot: Spot, field: str, state: Shape, path: str, values: list[Json]) -> Outcomes:
    found = read(spot, f"{field}/path", state, path, "optional")
    for value in values:
        _check_possible(spot, field, f'"{path}"', found.shape, value)
    return equal_or_not(state, path, values)


def _check_possible(spot: Spot, field: str, name: str, shape: Shape, value: Json) -> None:
    if actual := why_never(shape, value):
        words = [choice for choice in shape.choices or () if isinstance(choice, str)]
        hint = did_you_mean(value, words) if isinstance(value, str) else ""
        spot.warn(field, NEVER, f"{name} can never be {quoted(value)}: it is {actual}.{hint}")


def equal_or_not(state: Shape, path: str, values: list[Json]) -> Outcomes:
    return (
        narrow(state, path, partial(_equal, values)),
        narrow(state, path, partial(_unequal, values), or_absent=True),
    )


def _threshold(spot: Spot, field: str, state: Shape, predicate: p.Gte | p.Lt) -> Outcomes:
    path = predicate.path
    found = _tested(spot, f"{field}/path", state, path, {"number"})
    if found.presence == "maybe":
        message = f"{why_maybe(path, found)} Without it, this condition does not hold."
        spot.warn(f"{field}/path", "VALUE_MAY_BE_MISSING", message)
    op = ">=" if isinstance(predicate, p.Gte) else "<"
    _check_range(spot, field, f'"{path}"', found.shape, op, predicate.n)
    return narrow(state, path, partial(_of_kinds, {"number"})), state


def _check_range(spot: Spot, field: str, name: str, shape: Shape, op: str, limit: float) -> None:
    if shape.confidence_in and not spot.survey.rehearsing:
        spot.survey.confidence_tests.append((spot, field, name, shape))
    edge, word = (shape.highest, "most") if op in (">", ">=") else (shape.lowest, "least")
    if edge is not None and not _COMPARISONS[op](edge, limit):
        spot.warn(field, NEVER, f"This can never hold: {name} is at {word} {quoted(edge)}.")
    elif shape.highest == 1 and limit > 1:
        message = f"This always holds: {name} is at most 1. Write 80% as 0.8."
        spot.warn(field, "CONDITION_ALWAYS_HOLDS", message)


_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "=": lambda left, right: left == right,
    "!=": lambda left, right: left != right,
    "<": lambda left, right: left < right,
    "<=": lambda left, right: left <= right,
    ">": lambda left, right: left > right,
    ">=": lambda left, right: left >= right,
}


def _compare(spot: Spot, field: str, state: Shape, predicate: p.Compare) -> Outcomes:
    left = formulas.formula_shape(spot, f"{field}/left", state, predicate.left)
    right = formulas.formula_shape(spot, f"{field}/right", state, predicate.right)
    if not formulas.check_comparable(spot, field, predicate, left, right):
        return state, state
    op, written, constant = str(predicate.op), predicate.left, predicate.right
    if _is_constant(written) and op in _COMPARISONS:
        op, written, constant, left = _MIRRORED.get(op, op), constant, written, right
    if not _is_constant(constant) or _is_constant(written) or op not in _COMPARISONS:
        return state, state
    if op not in _MIRRORED:
        _check_possible(spot, field, formulas.name_of(written), left, constant)
    elif kind_of(constant) == "number":
        _check_range(spot, field, formulas.name_of(written), left, op, constant)
    match written:
        case str() if op not in _MIRRORED and (path := _path_in(written)):
            yes, no = equal_or_not(state, path, [constant])
            if written.endswith("?}") and constant is None:
                yes, no = state, narrow(state, path, partial(_not_of, "null"))
            return (yes, no) if op == "=" else (no, yes)
        case {"op": "count", "args": [str(counted)]} if kind_of(constant) == "number":
            return _counted(state, _path_in(counted), op, constant)
    return state, state


def _counted(state: Shape, path: str | None, op: str, limit: float) -> Outcomes:
    if path is None:
        return state, state
    holds_at_zero = _COMPARISONS[op](0, limit)
    differing = (n for n in range(1, 20) if _COMPARISONS[op](n, limit) != holds_at_zero)
    some = narrow(state, path, partial(_counting, next(differing, 1)))
    return (state, some) if holds_at_zero else (some, state)


def _is_constant(formula: Json) -> bool:
    return not isinstance(formula, dict | list) and "{" not in str(formula)


def _path_in(formula: str) -> str | None:
    whole = WHOLE_PLACEHOLDER.fullmatch(formula)
    return whole[1] if whole else None


def _of_kinds(kinds: set[str] | frozenset[str], shape: Shape) -> Shape | None:
    left = shape.kinds & kinds
    return shape if left == shape.kinds else replace(shape, kinds=left) if left else None


def _not_of(kind: str, shape: Shape) -> Shape | None:
    return _of_kinds(shape.kinds - {kind}, shape)


def _counting(at_least: float, shape: Shape) -> Shape | None:
    countable = _of_kinds({"array", "number"}, shape)
    return countable and replace(countable, min_items=max(shape.min_items, int(at_least), 1))


def filled(shape: Shape) -> Shape | None:
    present = _not_of("null", shape)
    if present and "array" in present.kinds and not present.min_items:
        return replace(present, min_items=1)
    return present


def _equal(values: list[Json], shape: Shape) -> Shape | None:
    possible = exactly(*(value for value in values if not why_never(shape, value)))
    if possible.kinds:
        return replace(shape, kinds=possible.kinds, choices=possible.choices)
    return None


def _unequal(values: list[Json], shape: Shape) -> Shape | None:
    choices = shape.choices
    if choices is None and shape.kinds - {"null"} == {"boolean"}:
        choices = (True, False)
    if choices is None:
        return _not_of("null", shape) if None in values else shape
    nothing = [None] if "null" in shape.kinds else []
    return _equal([one for one in (*choices, *nothing) if not among(one, values)], shape)


def check_confidence_tests(spot_tests: list[tuple[Spot, str, str, Shape]]) -> None:
    """Once every condition is known: a confidence says how sure, never which way."""
    for spot, field, name, shape in spot_tests:
        tested = spot.survey.tested
        for answer in shape.confidence_in:
            key, _, question = answer.partition(".")
            if not {answer, f"{key}$answers.answers.{question}.noul"} & tested:
                message = f"{name} is just as high for a sure no as for a sure yes."
                spot.warn(field, "CONFIDENCE_EITHER_WAY", f'{message} Also test "{answer}".')
                break
