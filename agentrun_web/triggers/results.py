"""A batch's results, beside the columns that it was started from."""

import io
from collections.abc import Iterator
from typing import Literal

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.files import is_file
from agentrun_web.language.values import as_text, is_number
from agentrun_web.runs.reading import ends_of, in_portions
from agentrun_web.runs.spreadsheets import BYTE_ORDER_MARK, csv_lines
from agentrun_web.storage.writer import write
from agentrun_web.triggers.batches import find_batch
from agentrun_web.triggers.models import Batch

Format = Literal["csv", "xlsx"]
MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_DEEPEST_COLUMN = 3
_MOST_RESULT_COLUMNS = 200
_LARGEST_EXACT = 10**15


def download(batch_id: str, kind: Format, *, by: User) -> HttpResponse:
    batch = find_batch(batch_id, by=by)
    rows = _table(batch)
    content = _workbook(rows) if kind == "xlsx" else (BYTE_ORDER_MARK + csv_lines(rows)).encode()
    write(lambda: log.record(by.username, "batch.exported", batch.workflow.slug, batch=batch.pk))
    name = f"{batch.name.rpartition('.')[0] or batch.name} results.{kind}"
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(content, content_type=MEDIA_TYPES[kind], headers=headers)


def _table(batch: Batch) -> list[list[Json]]:
    columns = codec.decode(batch.columns)
    rows = {row.run_id: row for row in batch.rows.select_related("run").order_by("number")}
    lines = []
    for runs in in_portions(row.run for row in rows.values()):
        ends = ends_of(runs)
        for run in runs:
            row, end = rows[run.pk], ends[run.pk]
            given = codec.decode(row.cells) if row.cells else [""] * len(columns)
            problem = (end.error or {}).get("message") if row.cells else "Its data was erased."
            ending = [run.pk, run.status, run.outcome, problem]
            lines.append(([*given, *ending], dict(_flattened("Result", end.output))))
    names = list({name: None for _, output in lines for name in output})
    if len(names) > _MOST_RESULT_COLUMNS:
        lines = [(start, _as_one_cell(output)) for start, output in lines]
        names = ["Result"]
    heading = [*columns, "Run", "Run status", "Run outcome", "Run problem", *names]
    return [heading, *([*start, *map(output.get, names)] for start, output in lines)]


def _as_one_cell(output: JsonObject) -> JsonObject:
    return {"Result": as_text(output)} if output else {}


def _flattened(name: str, value: Json, depth: int = 0) -> Iterator[tuple[str, Json]]:
    if is_file(value):
        yield name, value["name"]
    elif isinstance(value, dict) and depth < _DEEPEST_COLUMN:
        for key, member in value.items():
            yield from _flattened(f"{name}{'.' if depth else ': '}{key}", member, depth + 1)
    elif value is not None:
        yield name, as_text(value) if isinstance(value, dict | list) else value


def _workbook(rows: list[list[Json]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "A2"

    def cell(value: Json) -> Json:
        if not isinstance(value, str) and not (is_number(value) and abs(value) >= _LARGEST_EXACT):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        text.data_type = "s"  # or one that starts with = would be a formula
        return text

    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(saved := io.BytesIO())
    return saved.getvalue()
