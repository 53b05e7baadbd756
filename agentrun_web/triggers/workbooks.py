"""Reading the sheets of an XLSX file as rows of text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from agentrun_web.refusals import Refusal, invalid
from agentrun_web.triggers.cells import NumberCell

_MOST_UNPACKED_BYTES = 200 * 2**20
_MOST_CELLS = 5_000_000
_EXACT_DIGITS = 15
# What a workbook holds besides values, such as drop-down lists, is no concern here.
warnings.filterwarnings("ignore", module="openpyxl")


class Broken(str):
    """A cell that holds an error, such as #REF!, or a formula that was never calculated."""


def sheets_of(content: bytes) -> dict[str, list[list[str]]]:
    """The sheets that are not hidden, by name."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as packed:
            if sum(part.file_size for part in packed.infolist()) > _MOST_UNPACKED_BYTES:
                raise invalid("/file", "Unpacked, this workbook is over 200 MB.", "FILE_INVALID")
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheets = {sheet.title: list(_rows(sheet)) for sheet in shown}
        for name, rows in sheets.items():
            if any(isinstance(cell, _Blank) for row in rows for cell in row):
                _mark_formulas(load_workbook(io.BytesIO(content), read_only=True)[name], rows)
        return sheets
    except Refusal:
        raise
    except Exception:  # a damaged file surfaces as any error of zip, XML or openpyxl
        message = "This is not an XLSX workbook that can be read. Save it again as XLSX or CSV."
        raise invalid("/file", message, "FILE_INVALID") from None


class _Blank(str):
    """A cell that is in the file but has no value."""


def _mark_formulas(sheet: Any, rows: list[list[str]]) -> None:
    sheet.reset_dimensions()
    for row, cells in zip(rows, sheet.iter_rows(), strict=False):
        for at, cell in enumerate(cells[: len(row)]):
            if cell.data_type == "f" and isinstance(row[at], _Blank):
                row[at] = Broken("a formula that was never calculated")


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs declare too few rows, which would drop the rest
    count = 0
    for row in sheet.iter_rows():
        if (count := count + len(row) + 1) > _MOST_CELLS:
            message = f'The sheet "{sheet.title}" has over {_MOST_CELLS:,} cells.'
            raise invalid("/file", message, "FILE_INVALID")
        yield [_text(cell) for cell in row]


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return _Blank() if cell.data_type == "n" and hasattr(cell, "row") else ""
        case str():
            return Broken(f"the error {value}") if cell.data_type == "e" else value
        case bool():
            return str(value).lower()
        case int() | float():
            return _number(value, cell.number_format or "")
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    return str(value)


def _number(value: float, layout: str) -> NumberCell:
    exact = Decimal(f"{value:.{_EXACT_DIGITS}g}")
    text = f"{exact:E}" if abs(exact) >= 10**_EXACT_DIGITS else f"{exact:f}"
    if re.fullmatch("0+", layout) and text.isdigit():  # shown with leading zeros
        text = text.zfill(len(layout))
    cell = NumberCell(text)
    cell.value = Decimal(value) if isinstance(value, int) else exact
    return cell
