from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentrun_web.language.explaining import explain
from agentrun_web.language.failures import Failure
from agentrun_web.language.formulas import Circumstances, evaluate, holds
from agentrun_web.language.predicates import parse_predicate

AMOUNTS = st.integers(-(10**12), 10**12) | st.integers(-(10**11), 10**11).map(lambda n: n / 1000)
STATE = {
    "rows": [{"n": 0.1}, {"n": 0.2}, {"n": 5}],
    "rates": {"EUR": 1.1},
    "none": None,
    "text": " Ab ",
    "big": 10**30 + 1,
    "empty": [],
}


def op(name, *args, **more):
    return {"op": name, "args": list(args), **more}


def exact(number):
    return Fraction(Decimal(repr(number)))


def nearest(fraction):
    return int(fraction) if fraction.denominator == 1 else float(fraction)


def compare(left, sign, right):
    return {"predicate": "compare", "left": left, "op": sign, "right": right}


@given(AMOUNTS, AMOUNTS, AMOUNTS)
def test_arithmetic_equals_that_of_exact_fractions(a, b, c):
    x, y, z = map(exact, (a, b, c))
    assert evaluate(op("subtract", op("multiply", a, b), op("abs", c)), {}) == nearest(
        x * y - abs(z)
    )
    assert evaluate(op("sum", "{all}"), {"all": [a, b, c]}) == nearest(x + y + z)
    assert holds(parse_predicate(compare(op("add", a, b), "<=", c)), {}) == (x + y <= z)
    if b:
        assert evaluate(op("divide", a, b), {}) == nearest(x / y)


@given(AMOUNTS, st.integers(-2, 3))
def test_rounding_takes_halves_away_from_zero(amount, places):
    scaled = abs(exact(amount)) * Fraction(10) ** places
    size = int(scaled + Fraction(1, 2)) / Fraction(10) ** places
    assert evaluate(op("round", amount, places), {}) == nearest(size if amount > 0 else -size)


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        (op("add", 0.1, 0.2), 0.3),
        (op("round", 2.675, 2), 2.68),
        (op("add", "{big}", 1), 10**30 + 2),
        (op("divide", "{big}", 1), 10**30 + 1),
        (
            op(
                "sum",
                op(
                    "each",
                    op("filter", "{rows}", where=compare("{item.n}", "<", 1)),
                    formula="{item.n}",
                ),
            ),
            0.3,
        ),
        (op("each", [1], formula={"twice": op("multiply", "{item}", 2.5)}), [{"twice": 2.5}]),
        (op("sum", "{empty}"), 0),
        (op("max", ["2027-01-02", "2026-12-31"]), "2027-01-02"),
        (op("unique", op("flatten", [[1, 1.0], [True, [2]], 1])), [1, True, [2]]),
        (op("join", ["a", 1.0, op("add", 1, 0.5)], "-"), "a-1-1.5"),
        (op("lower", op("trim", "{text}")), "ab"),
        (op("add_days", "2028-02-28", 2), "2028-03-01"),
        (op("days_between", "1970-01-03", op("now")), -1),
        (op("lookup", "{rates}", "USD", 1), 1),
        (op("default", "{absent}", "{none}", op("first", "{empty}"), 0, 1), 0),
    ],
)
def test_operations(formula, result):
    found = evaluate(formula, STATE, now=86_400)
    assert (found, type(found)) == (result, type(result))


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        (op("add", "{absent}", 1), "missing_interpolation"),
        (op("add", "{none}", 1), "formula_type"),
        (op("add", "1", 1), "formula_type"),
        (op("add", True, 1), "formula_type"),
        (op("divide", 1, 0), "division_by_zero"),
        (op("min", "{empty}"), "missing_value"),
        (op("min", ["2027-01-01", 1]), "formula_type"),
        (op("lookup", "{rates}", "USD"), "missing_value"),
        (op("add_days", "03/04/2027", 1), "formula_type"),
        (op("add_days", "2027-01-01", 10**12), "formula_range"),
        (op("multiply", *[10**1000] * 5), "formula_range"),
        (op("default", op("divide", 1, 0), 1), "division_by_zero"),
    ],
)
def test_a_formula_that_cannot_be_calculated_is_an_error_and_never_zero(formula, reason):
    with pytest.raises(Failure) as raised:
        evaluate(formula, STATE)
    assert (raised.value.code, raised.value.reason) == ("state_invalid", reason)


@pytest.mark.parametrize(
    "sides", [("{absent}", ">", 1), ("{none}", "<", 1), ("10", "<", "9"), ("1", "!=", 1)]
)
def test_a_comparison_of_unlike_things_is_an_error_and_never_false(sides):
    with pytest.raises(Failure):
        holds(parse_predicate(compare(*sides)), STATE)


def test_a_day_is_not_past_until_it_is_over():
    overdue = parse_predicate(compare("1970-01-02", "<", op("now")))
    assert [holds(overdue, {}, now=hours * 3600) for hours in (47, 48)] == [False, True]


@pytest.mark.parametrize(
    ("predicate", "text"),
    [
        (
            {"predicate": "lt", "path": "a$answers.min_confidence", "n": 0.8},
            "confidence 0.62, needed 0.80",
        ),
        (compare("{bill.total}", ">", 5000), "bill total is 6,200, which is over 5,000"),
        (
            {
                "predicate": "any",
                "of": [compare(1, "=", 2), {"predicate": "empty", "path": "note"}],
            },
            "note is missing, which is empty",
        ),
    ],
)
def test_a_condition_is_explained_with_its_real_values(predicate, text):
    state = {"a$answers": {"min_confidence": 0.62}, "bill": {"total": 6200}}
    assert explain(parse_predicate(predicate), state, Circumstances())["text"] == text
