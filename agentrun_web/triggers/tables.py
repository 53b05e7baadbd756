"""Finding the table in a CSV or XLSX file: its separator, its heading and its rows."""

import csv
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from statistics import median_low

from agentrun_web.language.issues import listed
from agentrun_web.refusals import Invalid, invalid, issue
from agentrun_web.triggers.workbooks import sheets_of

MOST_ROWS = 50_000
MOST_COLUMNS = 500
LARGEST_SHEET = 20 * 2**20
ENCODINGS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
    "mac_roman": "Western European, old Mac",
}
_SEPARATORS = ",;\t|"
_ROWS_LOOKED_AT = 60
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[\r\n]+', re.IGNORECASE)
_UNDECODED = re.compile("[\udc80-\udcff]")
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt(summe)?|totale|totaal):?", re.I)

_Rows = list[list[str]]


@dataclass
class Table:
    columns: list[str]
    rows: dict[int, list[str]]
    """By the number that a spreadsheet shows. Each is as wide as `columns`."""
    heading_row: int
    separator: str = ""
    sheet: str = ""
    sheets: list[str] = field(default_factory=list)


def plain_name(name: str) -> str:
    """Equal for "Invoice No.", "invoice_no" and "invoiceNo"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def letters(index: int) -> str:
    """How a spreadsheet names a column."""
    return (letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def problem_at(row: int, column: str | None, message: str, code: str) -> dict[str, object]:
    place = f'Row {row}, column "{column}"' if column else f"Row {row}"
    return issue("", f"{place}: {message}", code) | {"row": row, "column": column}


def read_table(
    content: bytes,
    names: Collection[str],
    *,
    encoding: str = "",
    sheet: str = "",
    heading_row: int | None = None,
) -> Table:
    """`names` are the `plain_name`s that its heading is expected to hold."""
    if len(content) > LARGEST_SHEET:
        raise _unusable(f"The file is larger than {LARGEST_SHEET // 2**20} MB. Split it.")
    if content.startswith((b"\xd0\xcf\x11\xe0", b"%PDF")):
        raise _unusable("This is a PDF, an old XLS or locked by a password. Use XLSX or CSV.")
    if not content.startswith(b"PK\x03\x04"):
        separator, rows = _csv_rows(content, encoding, names)
        return _table(rows, names, heading_row, separator)
    sheets = {name: rows for name, rows in sheets_of(content).items() if any(map(any, rows))}
    if sheet and sheet not in sheets:
        raise _unusable(f'There is no sheet "{sheet}". Choose {listed(sheets)}.')
    sheet = sheet or max(sheets, key=lambda one: _heading(sheets[one], names)[1], default="")
    table = _table(sheets.get(sheet, []), names, heading_row, "")
    table.sheet, table.sheets = sheet, list(sheets)
    return table


def _unusable(message: str) -> Invalid:
    return invalid("/file", message, "FILE_INVALID")


def _csv_rows(content: bytes, encoding: str, names: Collection[str]) -> tuple[str, _Rows]:
    if encoding and encoding not in ENCODINGS:
        raise invalid("/encoding", f"This must be {listed(ENCODINGS)}, or left out for UTF-8.")
    try:
        # Bytes that do not decode are kept, so that their row and column can be named.
        text = content.decode(encoding or json.detect_encoding(content), "surrogateescape")
    except UnicodeDecodeError:
        raise _unusable("This is neither a CSV file nor an XLSX workbook.") from None
    if declared := _DECLARED_SEPARATOR.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda one: _fitness(text, one, names))
    rows: _Rows = []
    try:
        rows.extend(_split(text, separator, strict=True))
    except (csv.Error, ValueError) as error:
        cause = "A quotation mark is out of place, or is never closed."
        if "limit" in str(error):
            cause = f"A cell has over {csv.field_size_limit():,} characters, or an unclosed quote."
        raise Invalid([problem_at(len(rows) + 1, None, cause, "FILE_INVALID")]) from None
    return separator, rows


def _split(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _fitness(text: str, separator: str, names: Collection[str]) -> tuple[int, bool, int, float]:
    rows: _Rows = []
    with suppress(csv.Error):
        rows.extend(islice(_split(text[:500_000], separator, strict=False), _ROWS_LOOKED_AT))
    start, known = _heading(rows, names)
    widths = [len(row) for row in rows[start:] if any(row)] or [0]
    evenness = widths.count(widths[0]) / len(widths)
    return known, widths[0] > 1 and evenness > 0.7, widths[0], evenness


def _heading(rows: _Rows, names: Collection[str]) -> tuple[int, int]:
    """The index of the heading, past any title, and how many expected names it holds."""
    first = rows[:_ROWS_LOOKED_AT]
    known = [len({plain_name(cell) for cell in row}.intersection(names)) for row in first]
    filled = [sum(bool(cell.strip()) for cell in row) for row in first]
    if any(known):
        best = max(range(len(first)), key=lambda at: (known[at], filled[at] > 1))
        return best, known[best]
    counts = Counter(filter(None, filled))
    usual = max(counts, key=lambda count: (counts[count], count), default=0)
    return next((at for at, count in enumerate(filled) if count >= usual), 0), 0


def _tidied(cell: str) -> str:
    if type(cell) is not str:
        return cell
    cell = cell.strip().strip("\u200b\ufeff")
    return found[1] if cell[:1] == "=" and (found := _KEPT_AS_TEXT.fullmatch(cell)) else cell


def _table(rows: _Rows, names: Collection[str], heading_row: int | None, separator: str) -> Table:
    number = heading_row or _heading(rows, names)[0] + 1
    heading = [_tidied(cell) for row in rows[number - 1 : number] for cell in row]
    body = {
        at: cells
        for at, row in enumerate(rows[number:], number + 1)
        if any(cells := [_tidied(cell) for cell in row]) and cells != heading
    }
    if not body or not any(heading):
        raise _unusable("The file needs a row that names the columns, and at least one below it.")
    if len(body) > MOST_ROWS:
        raise _unusable(f"The file has {len(body):,} rows, and a batch takes {MOST_ROWS:,}.")
    # In a CSV file, a cell beyond the heading means that a separator has split a value.
    width = len(heading) if separator else max(map(_width, [heading, *body.values()]))
    if width > MOST_COLUMNS:
        raise _unusable(f"The file has {width:,} columns, and a batch takes {MOST_COLUMNS}.")
    heading = [" ".join(name.split()) for name in _padded(heading, width)]
    columns = [name or f"Column {letters(at)}" for at, name in enumerate(heading)]
    _refuse_undecoded({number: heading}, [letters(at) for at in range(width)])
    _refuse_undecoded(body, columns)
    if separator:
        _refuse_split_values(body, heading, separator)
    body = {at: _padded(row, width) for at, row in body.items()}
    _refuse_totals(body, columns)
    return Table(columns, body, number, separator)


def _width(row: list[str]) -> int:
    return next((at for at in range(len(row), 0, -1) if row[at - 1]), 0)


def _padded(row: list[str], width: int) -> list[str]:
    return row[:width] + [""] * (width - len(row))


def _refuse_undecoded(rows: dict[int, list[str]], columns: list[str]) -> None:
    message = 'A letter cannot be read. Save the file as "CSV UTF-8", or choose its encoding.'
    for number, row in rows.items():
        if _UNDECODED.search("".join(row)):
            at = next(at for at, cell in enumerate(row) if _UNDECODED.search(cell))
            column = columns[at] if at < len(columns) else letters(at)
            raise Invalid([problem_at(number, column, message, "ENCODING_UNKNOWN")])


def _refuse_split_values(rows: dict[int, list[str]], heading: list[str], separator: str) -> None:
    named = _width(heading)
    # Some programs end every row with a separator. If only one row has more, its cells have moved.
    usual = max(len(heading), median_low(map(len, rows.values())))
    for number, row in rows.items():
        if _width(row) > named or len(row) > usual:
            message = (
                f'It has more cells than the heading. Put a value that holds "{separator}" '
                "in quotation marks, or name the column."
            )
            raise Invalid([problem_at(number, letters(named), message, "ROW_INVALID")])


def _refuse_totals(rows: dict[int, list[str]], columns: list[str]) -> None:
    """A supplier may be called Total, so the row must also lack what every other row has."""
    firsts = {at: next(filter(None, row)) for at, row in rows.items()}
    suspects = {at: first for at, first in firsts.items() if _TOTAL.fullmatch(first)}
    others = [row for at, row in rows.items() if at not in suspects] if suspects else []
    always = [at for at, cells in enumerate(zip(*others, strict=True)) if all(cells)]
    for number, first in suspects.items():
        if not all(rows[number][at] for at in always):
            message = "This looks like a total of other rows. Delete the row."
            column = columns[rows[number].index(first)]
            raise Invalid([problem_at(number, column, message, "ROW_INVALID")])
