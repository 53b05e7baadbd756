"""Writing CSV in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable

# Without it, Excel reads the file in a local encoding.
BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_NEGATIVE_NUMBER = re.compile(r"-[\d.,]+")


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    # Always quoted, so that a program which splits on semicolons too finds no new cell inside one.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(cell, row) for row in rows)
    return text.getvalue()


def cell(value: object) -> str:
    match value:
        case str():
            is_formula = value.lstrip().startswith(_FORMULA_STARTS)
            return f"'{value}" if is_formula and not _NEGATIVE_NUMBER.fullmatch(value) else value
        case bool():
            return "yes" if value else "no"
        case None:
            return ""
        case int() | float():
            return str(value)
    return f"{value:%Y-%m-%d %H:%M:%S}"
