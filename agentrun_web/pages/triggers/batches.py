"""Uploading a spreadsheet, confirming its columns, and following the batch."""

from dataclasses import replace
from itertools import islice
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from agentrun_web.actions import batching
from agentrun_web.actions.batching import Plan
from agentrun_web.actions.rerunning import retryable
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.paths import ABSENT
from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.runs.wording import counted
from agentrun_web.refusals import Conflict, Invalid
from agentrun_web.runs.models import UNFINISHED, Status
from agentrun_web.runs.reading import ends_of
from agentrun_web.triggers import batches, results, uploads
from agentrun_web.triggers.fields import fields_of, input_schema
from agentrun_web.triggers.models import Batch, Sheet
from agentrun_web.triggers.rows import Reading
from agentrun_web.triggers.tables import ENCODINGS, LARGEST_SHEET, MOST_ROWS, letters
from agentrun_web.workflows.versions import find_workflow

_LISTED = 50
_RECENT_BATCHES = 20
_PREVIEWED_ROWS = 3
_BY_ITSELF = [("", "Work it out from the file")]
_DONE_FIRST = ("complete", "rejected", "failed", "cancelled", "waiting", "running", "queued")


class HowToRead(forms.Form):
    decimal = forms.ChoiceField(
        label="Numbers",
        required=False,
        choices=[
            *_BY_ITSELF,
            ("point", "Decimal point: 1,234.50"),
            ("comma", "Decimal comma: 1.234,50"),
        ],
    )
    dates = forms.ChoiceField(
        required=False,
        choices=[
            *_BY_ITSELF,
            ("day", "Day first: 31/12/2026"),
            ("month", "Month first: 12/31/2026"),
        ],
    )
    encoding = forms.ChoiceField(required=False, choices=[("", "UTF-8"), *ENCODINGS.items()])
    heading_row = forms.IntegerField(
        label="The row that names the columns",
        required=False,
        min_value=1,
        max_value=MOST_ROWS,
        widget=forms.NumberInput({"placeholder": _BY_ITSELF[0][1]}),
    )
    sheet = forms.CharField(required=False, strip=False)
    skip_duplicates = forms.BooleanField(
        label="Leave out the rows whose reference has run before", required=False
    )


def batch_list(request: SignedInRequest, slug: str) -> HttpResponse:
    workflow, problem = find_workflow(slug, by=request.user), ""
    if request.method == "POST":
        files = request.FILES.getlist("file")
        if files and 0 < (files[0].size or 0) <= LARGEST_SHEET:
            name, content = files[0].name or "", files[0].read()
            sheet = uploads.keep_sheet(workflow, name, content, by=request.user)
            return redirect("batch-confirm", slug, sheet.pk)
        problem = f"Choose a file that is not empty, of up to {LARGEST_SHEET // 2**20} MB."
    recent = batches.visible_batches(request.user).filter(workflow=workflow)[:_RECENT_BATCHES]
    context = {
        "workflow": workflow,
        "fields": fields_of(input_schema(workflow)) if workflow.latest_id else [],
        "batches": [_progress_of(*one) for one in batches.counts_of(list(recent))],
        "problem": problem,
        "most_rows": MOST_ROWS,
    }
    return render(request, "triggers/batches.html", context, status=422 if problem else 200)


def confirm(request: SignedInRequest, slug: str, sheet_id: str) -> HttpResponse:
    workflow = find_workflow(slug, by=request.user)
    if Batch.objects.filter(pk=sheet_id).exists():  # a double click, or the Back button
        return redirect("batch", slug, sheet_id)
    sheet = uploads.find_sheet(sheet_id, workflow, by=request.user)
    form = HowToRead(request.POST)
    form.is_valid()
    reading = Reading(columns=_chosen_columns(request), **form.cleaned_data)
    context: JsonObject = {"workflow": workflow, "sheet": sheet, "form": form}
    try:
        if "start" in request.POST and form.is_valid():
            batch = _start(request, sheet, reading)
            if batch:
                return redirect("batch", slug, batch.pk)
        context |= _shown(_plan(request, sheet, reading, form))
    except Invalid as refusal:
        context["problems"] = refusal.issues
    context["has_options"] = form.errors or any(
        form[name].value() for name in ("decimal", "dates", "encoding", "heading_row")
    )
    return render(request, "triggers/confirm.html", context)


def _chosen_columns(request: SignedInRequest) -> dict[str, int | None] | None:
    """They are forgotten when the table that they were chosen for has changed."""
    post = request.POST
    if any(post.get(f"was_{name}", "") != post.get(name, "") for name in ("sheet", "heading_row")):
        return None
    chosen = {name[7:]: str(post[name]) for name in post if name.startswith("column:")}
    return {path: int(at[:4]) if at.isdecimal() else None for path, at in chosen.items()}


def _start(request: SignedInRequest, sheet: Sheet, reading: Reading) -> Batch | None:
    try:
        return batching.start_batch(
            sheet.workflow.slug,
            sheet.name,
            bytes(sheet.content),
            reading,
            by=request.user,
            sheet=sheet,
        )
    except (Conflict, Invalid):  # planning it again shows why
        messages.error(request, "Nothing has started.")
        return None


def _plan(request: SignedInRequest, sheet: Sheet, reading: Reading, form: HowToRead) -> Plan:
    try:
        return batching.plan_batch(sheet.workflow, bytes(sheet.content), reading, by=request.user)
    except Invalid as refusal:
        if reading.encoding or refusal.issues[0]["code"] != "ENCODING_UNKNOWN":
            raise
    # Here, unlike in the API, a person sees the guess before anything starts.
    form.data = request.POST.copy()
    form.data["encoding"] = guess = next(iter(ENCODINGS))
    words = f"The file is not UTF-8, so it is read as {ENCODINGS[guess]}. Check accented letters."
    messages.warning(request, words)
    return _plan(request, sheet, replace(reading, encoding=guess), form)


def _shown(plan: Plan) -> JsonObject:
    rows, table = plan.rows, plan.rows.table
    inputs = [start["input"] for _, start in islice(plan.starts.values(), _PREVIEWED_ROWS)]
    used = set(rows.sources.values())
    return {
        "plan": plan,
        "table": table,
        "problems": plan.problems,
        "is_cut_short": len(plan.problems) >= batching.MOST_PROBLEMS,
        "columns": [f"{letters(at)}: {name}" for at, name in enumerate(table.columns)],
        "unused": [name for at, name in enumerate(table.columns) if at not in used],
        "numbers": list(islice(plan.starts, _PREVIEWED_ROWS)),
        "mapping": [
            (field, rows.sources[field.path], [_at(one, field.keys) for one in inputs])
            for field in rows.fields
        ],
    }


def _at(value: JsonObject, keys: tuple[str, ...]) -> object:
    for key in keys:
        if (value := value.get(key, ABSENT)) is ABSENT:
            return None
    return value


def progress(request: SignedInRequest, slug: str, batch_id: str) -> HttpResponse:
    batch = batches.find_batch(batch_id, by=request.user)
    if request.method == "POST":
        _act(request, batch)
        return redirect("batch", slug, batch_id)
    status, after = request.GET.get("status", ""), request.GET.get("after", "")
    rows = batch.rows.select_related("run").order_by("number")
    rows = rows.filter(run__status=status) if status in Status.values else rows
    page = list(rows.filter(number__gt=int(after[:9]) if after.isdecimal() else 0)[: _LISTED + 1])
    ends = ends_of([row.run for row in page if row.run.status == Status.FAILED])
    context: dict[str, Any] = _progress_of(*batches.counts_of([batch])[0]) | {
        "workflow": batch.workflow,
        "status": status,
        "rows": [(row, ends.get(row.run_id)) for row in page[:_LISTED]],
        "more": page[_LISTED - 1].number if len(page) > _LISTED else None,
    }
    context["retryable"] = context["counts"]["failed"] and retryable(batches.runs_of(batch)).count()
    return render(request, "triggers/batch.html", context)


def _act(request: SignedInRequest, batch: Batch) -> None:
    try:
        if "cancel" in request.POST:
            count = batching.cancel_batch(batch.pk, by=request.user)
            messages.success(request, f"Cancelling {counted(count, 'row')}.")
        else:
            count = batching.retry_batch(batch.pk, by=request.user)
            messages.success(request, f"Retrying {counted(count, 'row')}.")
    except Conflict as refusal:
        messages.error(request, refusal.message)


def _progress_of(batch: Batch, counts: dict[str, int]) -> JsonObject:
    parts, left = [], 0.0
    for status in filter(counts.get, _DONE_FIRST):
        width = 100 * counts[status] / batch.size
        parts.append((status, counts[status], f"{left:.2f}", f"{width:.2f}"))
        left += width
    unfinished = sum(counts[status] for status in UNFINISHED)
    return {"batch": batch, "counts": counts, "parts": parts, "ended": batch.size - unfinished}


@require_safe
def download(
    request: SignedInRequest, slug: str, batch_id: str, kind: results.Format
) -> HttpResponse:
    return results.download(batch_id, kind, by=request.user)
