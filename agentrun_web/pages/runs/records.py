"""What leaves a run's page: its signed export, its case file and its reports."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from agentrun_web.pages.requests import SignedInRequest
from agentrun_web.pages.runs import story
from agentrun_web.pages.runs.step import report_in
from agentrun_web.pages.runs.summary import summary_of
from agentrun_web.refusals import NotFound
from agentrun_web.runs import events
from agentrun_web.runs.downloads import file_response
from agentrun_web.runs.exporting import export_run
from agentrun_web.runs.files import file_of
from agentrun_web.runs.models import EventRow
from agentrun_web.runs.reading import find_run
from agentrun_web.runs.visits import last_seq_of

_MOST_MOMENTS_PRINTED = 500


@require_safe
def export(request: SignedInRequest, run_id: str) -> HttpResponse:
    return _download(export_run(run_id, by=request.user), "application/json", f"run-{run_id}.json")


@require_safe
def report(request: SignedInRequest, run_id: str, seq: int) -> HttpResponse:
    run = find_run(run_id, by=request.user)
    for event in events.load(EventRow.objects.filter(run_id=run.pk, seq=seq)):
        if text := report_in(event.detail.get("result")):
            name = f"report-{run.pk}-{seq}.md"
            return _download(text.encode(), "text/markdown; charset=utf-8", name)
    raise NotFound("This run has no such report.")


@require_safe
def case_file(request: SignedInRequest, run_id: str) -> HttpResponse:
    run = find_run(run_id, by=request.user)
    rows = story.worth_telling(run)
    moments = rows.count()
    if moments > _MOST_MOMENTS_PRINTED:
        rows = rows.filter(type__regex=r"^(run|review)\.")
    told = [story.tell(event) for event in events.load(rows[:_MOST_MOMENTS_PRINTED])]
    context = summary_of(run, request.user) | {
        "moments": told,
        "untold": moments - len(told),
        "last_event": events.event_at(run.pk, last_seq_of(run.pk)),
        "now": timezone.now(),
    }
    return render(request, "runs/case_file.html", context)


@require_safe
def file(request: SignedInRequest, run_id: str, digest: str) -> HttpResponse:
    return file_response(file_of(find_run(run_id, by=request.user).pk, digest))


def _download(content: bytes, content_type: str, name: str) -> HttpResponse:
    disposition = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, content_type=content_type, headers=disposition)
