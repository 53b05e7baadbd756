"""The run list as CSV."""

from collections.abc import AsyncIterator

from django.db.models import QuerySet

from agentrun_web.runs.models import Run
from agentrun_web.runs.spreadsheets import BYTE_ORDER_MARK, csv_lines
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


async def chunks(runs: QuerySet[Run]) -> AsyncIterator[str]:
    """`runs` must be newest first."""
    yield BYTE_ORDER_MARK + csv_lines([_COLUMNS])
    rows = remaining = runs.values_list(*_COLUMNS.values())
    while chunk := await on_pool(list, remaining[:_ROWS_PER_CHUNK]):
        yield await on_pool(csv_lines, chunk)
        remaining = rows.filter(pk__lt=chunk[-1][0])
