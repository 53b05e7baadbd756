"""The operations of formulas, on values. Numbers are `Decimal` here, so that cents add up."""

import decimal
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import reduce

from agentrun_web.language.codec import Json
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.values import as_text, identity, is_number, kind_of, same

WRONG_TYPE = "formula_type"
NO_VALUE = "missing_value"

KIND_WORDS = {
    "string": "text",
    "number": "a number",
    "boolean": "yes or no",
    "array": "a list",
    "object": "a set of fields",
    "null": "empty",
}

_MOST_DIGITS = 3900
_QUOTIENT_DIGITS = 50
_EXACT = decimal.Context(prec=3 * _MOST_DIGITS, rounding=decimal.ROUND_HALF_UP)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?", re.ASCII)


@dataclass(eq=False)
class Unfit(Exception):
    reason: str
    problem: str
    """The end of a sentence that begins with the operation's name."""


def plain(value: Json) -> Json:
    """A result as JSON."""
    if isinstance(value, Decimal):
        if value == value.to_integral_value():
            return int(value)
        return near if math.isfinite(near := float(value)) else int(value)
    if isinstance(value, list) and any(isinstance(one, Decimal | list) for one in value):
        return [plain(member) for member in value]
    return value


def _wrong(value: Json, wanted: str) -> Unfit:
    given = f'the text "{value[:60]}"' if isinstance(value, str) else KIND_WORDS[kind_of(value)]
    return Unfit(WRONG_TYPE, f"needs {wanted}, but what it got is {given}")


def number(value: Json) -> Decimal:
    if not is_number(value):
        raise _wrong(value, "a number")
    return Decimal(repr(value) if isinstance(value, float) else value)


def items(value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise _wrong(value, "a list")
    return value


def _text(value: Json) -> str:
    if not isinstance(value, str):
        raise _wrong(value, "text")
    return value


def _whole(value: Json) -> int:
    if (exact := number(value)) != exact.to_integral_value():
        raise Unfit(WRONG_TYPE, f"needs a whole number, but got {exact}")
    return int(exact)


def _moment(value: Json) -> date:
    """A date, or a time in UTC."""
    try:
        if found := _ISO_DATE.fullmatch(value):
            if not found[1]:
                return date.fromisoformat(value)
            at = datetime.fromisoformat(value)
            return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError):
        pass
    raise _wrong(value, "a date such as 2027-03-31")


def _day(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def iso(moment: date) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def _bounded(result: Decimal) -> Decimal:
    if result and abs(result.adjusted()) > _MOST_DIGITS:
        raise Unfit("formula_range", f"gives a number of more than {_MOST_DIGITS:,} digits")
    return result


def _sum(*terms: Json) -> Decimal:
    return _bounded(reduce(_EXACT.add, map(number, terms), Decimal(0)))


def _multiply(*factors: Json) -> Decimal:
    return reduce(lambda one, other: _bounded(_EXACT.multiply(one, other)), map(number, factors))


def _divide(dividend: Json, divisor: Json) -> Decimal:
    above, below = number(dividend), number(divisor)
    if not below:
        raise Unfit("division_by_zero", "cannot divide by zero")
    digits = _QUOTIENT_DIGITS + max(above.adjusted() - below.adjusted(), 0)
    return _bounded(decimal.Context(prec=digits).divide(above, below))


def _round(value: Json, places: Json = 0) -> Decimal:
    kept = max(min(_whole(places), _MOST_DIGITS), -_MOST_DIGITS)
    return _EXACT.quantize(number(value), Decimal(1).scaleb(-kept))


def _filled(values: Json) -> list[Json]:
    if not items(values):
        raise Unfit(NO_VALUE, "needs at least one item, but the list is empty")
    return items(values)


def _rank(value: Json) -> Decimal | str:
    return iso(_moment(value)) if isinstance(value, str) else number(value)


def _extreme(choose: Callable[..., Json]) -> Callable[[Json], Json]:
    def of(values: Json) -> Json:
        return choose(values, key=_rank if isinstance(_filled(values)[0], str) else number)

    def of_one_kind(values: Json) -> Json:
        try:
            return of(values)
        except TypeError:
            raise Unfit(WRONG_TYPE, "needs all numbers or all dates") from None

    return of_one_kind


def _flatten(values: Json) -> list[Json]:
    return [one for part in items(values) for one in (part if isinstance(part, list) else [part])]


def _unique(values: Json) -> list[Json]:
    first: dict[bytes, Json] = {}
    for value in items(values):
        first.setdefault(identity(plain(value)), value)
    return list(first.values())


def _join(values: Json, separator: Json = ", ") -> str:
    for value in items(values):
        if kind_of(value) not in ("string", "number"):
            raise _wrong(value, "a list of texts or numbers")
    return _text(separator).join(as_text(plain(value)) for value in values)


def _add_days(start: Json, days: Json) -> str:
    try:
        return iso(_moment(start) + timedelta(days=_whole(days)))
    except OverflowError:
        raise Unfit("formula_range", "gives a date outside the years 1 to 9999") from None


def _lookup(table: Json, key: Json, fallback: Json = ABSENT) -> Json:
    if not isinstance(table, dict):
        raise _wrong(table, "a set of fields")
    name = as_text(plain(key)) if kind_of(key) in ("number", "boolean") else _text(key)
    if (found := table.get(name, fallback)) is ABSENT:
        raise Unfit(NO_VALUE, f'has no entry "{name[:60]}", and no fallback')
    return found


@dataclass(frozen=True, slots=True)
class Operation:
    takes: tuple[str, ...]
    """What each argument is: number, numbers, list, text, date, object or any."""
    gives: str
    apply: Callable[..., Json] | None
    """None where the arguments are not simply evaluated first."""
    optional: int = 0
    repeats: bool = False

    def accepts(self, count: int) -> bool:
        return len(self.takes) - self.optional <= count and (
            self.repeats or count <= len(self.takes)
        )


_TWO_NUMBERS = ("number", "number")

OPERATIONS = {
    "add": Operation(_TWO_NUMBERS, "number", _sum, repeats=True),
    "subtract": Operation(_TWO_NUMBERS, "number", lambda a, b: _sum(a, number(b).copy_negate())),
    "multiply": Operation(_TWO_NUMBERS, "number", _multiply, repeats=True),
    "divide": Operation(_TWO_NUMBERS, "number", _divide),
    "abs": Operation(("number",), "number", lambda value: number(value).copy_abs()),
    "round": Operation(_TWO_NUMBERS, "number", _round, optional=1),
    "sum": Operation(("numbers",), "number", lambda values: _sum(*items(values))),
    "min": Operation(("list",), "item", _extreme(min)),
    "max": Operation(("list",), "item", _extreme(max)),
    "count": Operation(("list",), "whole", lambda values: len(items(values))),
    "first": Operation(("list",), "item", lambda values: _filled(values)[0]),
    "flatten": Operation(("list",), "flat", _flatten),
    "unique": Operation(("list",), "list", _unique),
    "join": Operation(("list", "text"), "text", _join, optional=1),
    "filter": Operation(("list",), "list", None),
    "each": Operation(("list",), "any", None),
    "lower": Operation(("text",), "text", lambda text: _text(text).lower()),
    "trim": Operation(("text",), "text", lambda text: _text(text).strip()),
    "now": Operation((), "date", None),
    "add_days": Operation(("date", "number"), "date", _add_days),
    "days_between": Operation(
        ("date", "date"), "whole", lambda a, b: (_day(_moment(b)) - _day(_moment(a))).days
    ),
    "lookup": Operation(("object", "any", "any"), "any", _lookup, optional=1),
    "default": Operation(("any",), "any", None, repeats=True),
}

ORDERINGS: dict[str, Callable[[Json, Json], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def compare(left: Json, op: str, right: Json) -> bool:
    if op in ORDERINGS:
        if not (isinstance(left, str) and isinstance(right, str)):
            return ORDERINGS[op](number(left), number(right))
        one, other = _moment(left), _moment(right)
        # Something due on the 3rd is not overdue at noon on the 3rd.
        return ORDERINGS[op](
            *((one, other) if type(one) is type(other) else map(_day, (one, other)))
        )
    if op == "starts_with":
        return _text(left).startswith(_text(right))
    if op == "contains":
        if isinstance(left, list):
            return any(same(plain(member), plain(right)) for member in left)
        return _text(right) in _text(left)
    if is_number(left) and is_number(right):
        return (number(left) == number(right)) == (op == "=")
    if left is not None and right is not None and kind_of(left) != kind_of(right):
        raise _wrong(left, KIND_WORDS[kind_of(right)])
    return same(plain(left), plain(right)) == (op == "=")
