"""The run list as CSV."""

import csv
import io
from collections.abc import AsyncIterator, Iterable

from django.db.models import QuerySet

from agentrun_web.runs.models import Run
from agentrun_web.storage.pool import on_pool

_COLUMNS = {
    "Run": "pk",
    "Workflow": "workflow__slug",
    "Version": "version__number",
    "Reference": "reference",
    "About": "title",
    "Status": "status",
    "Outcome": "outcome",
    "Failing step": "failed_step",
    "Test": "is_test",
    "Trigger": "trigger",
    "Started by": "started_by__username",
    "Started (UTC)": "created_at",
    "Ended (UTC)": "finished_at",
    "Erased (UTC)": "erasure__at",
}
_ROWS_PER_CHUNK = 2000
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
# Without it, Excel reads the file in a local encoding.
_BYTE_ORDER_MARK = "\ufeff"


async def chunks(runs: QuerySet[Run]) -> AsyncIterator[str]:
    """`runs` must be newest first."""
    yield _BYTE_ORDER_MARK + _lines([_COLUMNS])
    rows = remaining = runs.values_list(*_COLUMNS.values())
    while chunk := await on_pool(list, remaining[:_ROWS_PER_CHUNK]):
        yield await on_pool(_lines, chunk)
        remaining = rows.filter(pk__lt=chunk[-1][0])


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    # Always quoted, so that a program which splits on semicolons too finds no new cell inside one.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(cell, row) for row in rows)
    return text.getvalue()


def cell(value: object) -> str:
    match value:
        case str():
            return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
        case bool():
            return "yes" if value else "no"
        case None:
            return ""
        case int():
            return str(value)
    return f"{value:%Y-%m-%d %H:%M:%S}"
