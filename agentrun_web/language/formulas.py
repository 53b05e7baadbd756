"""Formulas and conditions, compiled once into functions of the state. Each may hold the other."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeAlias, assert_never

from agentrun_web.language import operations
from agentrun_web.language import predicates as p
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure, state_error
from agentrun_web.language.operations import NO_VALUE, OPERATIONS, Unfit, plain
from agentrun_web.language.paths import ABSENT, resolve
from agentrun_web.language.placeholders import MISSING, PLACEHOLDER, fill, needed, needed_paths
from agentrun_web.language.quotes import missing_quotes
from agentrun_web.language.values import is_number, kind_of, same


@dataclass(frozen=True, slots=True)
class Circumstances:
    """What a formula can read besides the state."""

    run_id: str = ""
    now: float = 0.0


Calculation: TypeAlias = Callable[[JsonObject, Circumstances], Json]
Condition: TypeAlias = Callable[[JsonObject, Circumstances], bool]


def evaluate(formula: Json, state: JsonObject, now: float = 0.0) -> Json:
    return plain(compile_formula(formula)(state, Circumstances(now=now)))


def holds(predicate: p.Predicate, state: JsonObject, now: float = 0.0) -> bool:
    return compile_condition(predicate)(state, Circumstances(now=now))


def reads_clock(written: Json) -> bool:
    if isinstance(written, dict):
        return written.get("op") == "now" or any(map(reads_clock, written.values()))
    return isinstance(written, list) and any(map(reads_clock, written))


def compile_formula(formula: Json) -> Calculation:
    """For a formula that has passed validation. Its result may hold decimals: see `plain`."""
    if isinstance(formula, str) and "{" in formula:
        if whole := PLACEHOLDER.fullmatch(formula):
            path = whole[1]
            return lambda state, given: needed(state, path, given.run_id)
        return lambda state, given: fill(formula, state, given.run_id)
    if isinstance(formula, list):
        members = [compile_formula(member) for member in formula]
        return lambda state, given: [member(state, given) for member in members]
    if not isinstance(formula, dict):
        return lambda state, given: formula
    if "op" not in formula:
        fields = {name: compile_formula(member) for name, member in formula.items()}
        return lambda state, given: {name: plain(of(state, given)) for name, of in fields.items()}
    return _explaining(_operation(formula), f'"{formula["op"]}"', formula.get("args"))


def _operation(formula: JsonObject) -> Calculation:
    arguments = [compile_formula(argument) for argument in formula.get("args", ())]
    if apply := OPERATIONS[formula["op"]].apply:
        return lambda state, given: apply(*[argument(state, given) for argument in arguments])
    if formula["op"] == "now":
        return lambda state, given: operations.iso(datetime.fromtimestamp(int(given.now), UTC))
    if formula["op"] == "default":
        return lambda state, given: _first_present(arguments, state, given)
    keeps = formula["op"] == "filter"
    of_item = (
        compile_condition(p.parse_predicate(formula["where"]))
        if keeps
        else compile_formula(formula["formula"])
    )

    def over_items(state: JsonObject, given: Circumstances) -> list[Json]:
        local, results = dict(state), []
        for index, item in enumerate(operations.items(plain(arguments[0](state, given)))):
            local["item"], local["item_index"] = item, index
            result = of_item(local, given)
            if result or not keeps:
                results.append(item if keeps else result)
        return results

    return over_items


def _first_present(arguments: list[Calculation], state: JsonObject, given: Circumstances) -> Json:
    for argument in arguments:
        try:
            if (value := argument(state, given)) is not None:
                return value
        except Failure as failure:
            if failure.reason not in (MISSING, NO_VALUE):
                raise
    raise Unfit(NO_VALUE, "found all of its values missing or empty")


def _explaining(calculation: Calculation, name: str, arguments: Json) -> Calculation:
    def calculate(state: JsonObject, given: Circumstances) -> Json:
        try:
            return calculation(state, given)
        except Unfit as unfit:
            paths = list(dict.fromkeys(needed_paths(arguments)))
            subject = f"{name} of {', '.join(paths[:4])}" if paths else name
            raise state_error(
                unfit.reason, "".join(paths[:1]), f"{subject} {unfit.problem}."
            ) from None

    return calculate


def compile_condition(predicate: p.Predicate) -> Condition:
    match predicate:
        case p.Compare(op=op):
            left, right = compile_formula(predicate.left), compile_formula(predicate.right)
            return _explaining(
                lambda state, given: operations.compare(
                    left(state, given), op, right(state, given)
                ),
                "The comparison",
                [predicate.left, predicate.right],
            )
        case p.Not():
            inner = compile_condition(predicate.of)
            return lambda state, given: not inner(state, given)
        case p.All() | p.Any():
            parts = [compile_condition(part) for part in predicate.of]
            combine = all if isinstance(predicate, p.All) else any
            return lambda state, given: combine(part(state, given) for part in parts)
        case p.QuoteMissing():
            return lambda state, given: bool(missing_quotes(predicate, state))
        case p.Ask():
            raise ValueError("only the interpreter can ask the judge")
    path, test = tested_path(predicate), _test_of(predicate)
    return lambda state, given: test(resolve(state, path))


OfOneValue: TypeAlias = (
    p.FieldEquals | p.FieldTrue | p.In | p.CountGte | p.Gte | p.Lt | p.Empty | p.NoNewItems
    | p.FieldType
)  # fmt: skip


def tested_path(predicate: OfOneValue) -> str:
    return predicate.key if isinstance(predicate, p.NoNewItems) else predicate.path


def count_of(value: Json) -> float:
    return len(value) if isinstance(value, list) else value if is_number(value) else 0


def _test_of(predicate: OfOneValue) -> Callable[[Json], bool]:
    match predicate:
        case p.FieldEquals(value=wanted):
            return lambda value: same(value, wanted)
        case p.FieldTrue():
            return lambda value: value is True
        case p.In(values=choices):
            return lambda value: any(same(value, choice) for choice in choices)
        case p.CountGte(n=limit):
            return lambda value: count_of(value) >= limit
        case p.Gte(n=limit):
            return lambda value: is_number(value) and value >= limit
        case p.Lt(n=limit):
            return lambda value: is_number(value) and value < limit
        case p.Empty():
            return lambda value: value in ([], "", None, ABSENT)
        case p.NoNewItems():
            return lambda value: value in ([], "", None, ABSENT, 0)
        case p.FieldType(type=kind):
            return lambda value: kind_of(value) == kind
        case _:
            assert_never(predicate)
