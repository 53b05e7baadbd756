"""Giving a cell the type that its field's schema asks for. What could mean two things is refused.

The other cells of a column often settle it: beside 12,50 the cell 1.234 is over a thousand.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject
from agentrun_web.language.issues import listed
from agentrun_web.language.operations import plain
from agentrun_web.language.values import as_text

Mark = Literal["point", "comma"]
Order = Literal["day", "month"]

_YES = dict.fromkeys(["true", "yes", "y", "t", "1", "wahr", "ja", "vrai", "oui", "sí", "si"], True)
_NO = dict.fromkeys(["false", "no", "n", "f", "0", "falsch", "nein", "faux", "non"], False)
_WHOLE = r"\d{{1,99}}|[1-9]\d{{0,2}}(?:[{0} '’]\d{{2,3}}){{0,30}}[{0} '’]\d{{3}}"
_NUMBERS: dict[Mark, re.Pattern[str]] = {
    "point": re.compile(rf"({_WHOLE.format(',')})?(?:\.(\d{{1,99}}))?([eE][+-]?\d\d?)?", re.ASCII),
    "comma": re.compile(rf"({_WHOLE.format('.')})?(?:,(\d{{1,99}}))?([eE][+-]?\d\d?)?", re.ASCII),
}
_CURRENCY = re.compile(r"[$€£¥₹]")
_NEGATIVE = re.compile(r"[-−–](.*)|(.*)-|\((.*)\)")
_SHORTENED = re.compile(r"\d([.,]\d+)?E\+\d\d")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]00:00(?::00)?)?", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?: 00:00(?::00)?)?", re.ASCII)
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


class Unreadable(ValueError):
    pass


class NumberCell(str):
    """A cell that a workbook stores as a number: its text as shown, and its exact value."""

    value: Decimal


@dataclass(frozen=True)
class Style:
    """How a file writes numbers and dates, as far as that is known."""

    decimal: Mark | None = None
    dates: Order | None = None
    points_are_decimal: bool = False
    """With nothing to say otherwise, 1.234 is a little over one."""


def reader(schema: JsonObject, column: Iterable[str], style: Style) -> Callable[[str], Json]:
    """What reads the cells of this column. None of them is empty."""
    kind = schema.get("type")
    if isinstance(kind, list) and set(kind) <= {"number", "integer", "null"}:
        kind = "number"
    if schema.get("format") == "file":
        return _file
    if "enum" in schema:
        return _chooser(schema["enum"], style)
    if kind in ("number", "integer"):
        return _number_reader(list(column), style)
    if kind == "boolean":
        return _boolean
    if kind == "array":
        return _list_reader(schema.get("items") or {}, style)
    if kind == "object":
        return _json
    if schema.get("format") == "date":
        order = style.dates or _only(map(_order_shown, column))
        return lambda cell: _date(cell, order)
    if schema.get("format") == "date-time":
        return lambda cell: cell.replace(" ", "T", 1)
    return _text


def mark_shown(cells: Iterable[str]) -> Mark | None:
    """The decimal mark, if some cells can be read in only one way and none in only the other."""
    readings = (_readings(cell) for cell in cells if "." in cell or "," in cell)
    return _only(next(iter(one)) for one in readings if len(one) == 1)  # type: ignore[no-any-return]


def _only(findings: Iterable[Json]) -> Json:
    found = set(findings) - {None}
    return found.pop() if len(found) == 1 else None


def _quoted(cell: str) -> str:
    return f'"{cell[:60]}"'


def _text(cell: str) -> str:
    if _SHORTENED.fullmatch(cell):
        raise Unreadable(
            f"{_quoted(cell)} is a long number that the spreadsheet has shortened. "
            "Format the column as text, and enter it again."
        )
    return str(cell)


def _file(cell: str) -> Json:
    raise Unreadable("This must be a file, not text.")


def _json(cell: str) -> Json:
    try:
        return codec.parse(cell)
    except JsonError as error:
        raise Unreadable(f"This must be written as JSON, but is {error}.") from None


def _boolean(cell: str) -> bool:
    if (word := cell.casefold()) in _YES or word in _NO:
        return word in _YES
    raise Unreadable(f"{_quoted(cell)} is not yes or no.")


def _chooser(options: list[Json], style: Style) -> Callable[[str], Json]:
    exact = {as_text(option): option for option in options}

    def choose(cell: str) -> Json:
        if cell in exact:
            return exact[cell]
        alike = [option for text, option in exact.items() if _loose(text) == _loose(cell)]
        if len(alike) == 1:
            return alike[0]
        with suppress(Unreadable):
            if (number := _number(cell, style)) in options:
                return number
        raise Unreadable(f"{_quoted(cell)} is not {listed(map(_quoted, exact))}.")

    return choose


def _loose(text: str) -> str:
    return re.sub(r"(?<=\w)[\s_-]+", " ", unicodedata.normalize("NFKC", text).casefold())


def _list_reader(items: JsonObject, style: Style) -> Callable[[str], Json]:
    def read(cell: str) -> Json:
        if cell.startswith("[") or items.get("type") in ("object", "array"):
            return _json(cell)
        parts = [part.strip() for part in re.split(r"[;\n]", cell) if part.strip()]
        return list(map(reader(items, parts, style), parts))

    return read


def _number_reader(column: list[str], style: Style) -> Callable[[str], Json]:
    style = replace(style, decimal=style.decimal or mark_shown(column))
    currencies = list(dict.fromkeys(_CURRENCY.findall("".join(column))))

    def read(cell: str) -> Json:
        if other := next((sign for sign in currencies[1:] if sign in cell), None):
            raise Unreadable(f"This is in {other}, but other rows are in {currencies[0]}.")
        return _number(cell, style)

    return read


def _readings(cell: str) -> dict[Mark, Decimal]:
    if isinstance(cell, NumberCell):
        return {"point": cell.value, "comma": cell.value}
    text = _CURRENCY.sub("", unicodedata.normalize("NFKC", cell), count=1).strip()
    negative = _NEGATIVE.fullmatch(text)
    digits = (negative[negative.lastindex or 0] if negative else text.removeprefix("+")).strip()
    readings = {}
    for mark, pattern in _NUMBERS.items():
        if (found := pattern.fullmatch(digits)) and (found[1] or found[2]):
            whole, sign = re.sub(r"\D", "", found[1] or "0"), "-" if negative else ""
            readings[mark] = Decimal(f"{sign}{whole}.{found[2] or 0}{found[3] or ''}")
    return readings


def _number(cell: str, style: Style) -> Json:
    readings = _readings(cell)
    if not readings:
        raise Unreadable(f"{_quoted(cell)} is not a number.")
    if style.decimal:
        if style.decimal not in readings:
            raise Unreadable(f"{_quoted(cell)} is not a number with a decimal {style.decimal}.")
        return plain(readings[style.decimal])
    if len(set(readings.values())) > 1 and not (style.points_are_decimal and "." in cell):
        meanings = " or ".join(str(plain(one)) for one in sorted(readings.values()))
        raise Unreadable(f"{_quoted(cell)} could be {meanings}. Say which decimal mark is used.")
    return plain(next(iter(readings.values())))


def _order_shown(cell: str) -> Order | None:
    if found := _YEAR_LAST.fullmatch(cell):
        if int(found[3]) > 12:
            return "month"
        if int(found[1]) > 12 or found[2] == ".":
            return "day"
    return None


def _date(cell: str, order: Order | None) -> str:
    with suppress(ValueError):
        if found := _YEAR_FIRST.fullmatch(cell):
            return date(*map(int, found.groups())).isoformat()
    if found := _YEAR_LAST.fullmatch(cell):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if not order and first != second:
            raise Unreadable(
                f"In {_quoted(cell)}, the day or the month could be first. "
                "Say which, or write dates like 2026-12-31."
            )
        with suppress(ValueError):
            return date(year, *((second, first) if order == "day" else (first, second))).isoformat()
    for layout in _NAMED_MONTHS:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[-,. ]+", " ", cell), layout).date().isoformat()
    raise Unreadable(f"{_quoted(cell)} is not a date. Write it like 2026-12-31.")
