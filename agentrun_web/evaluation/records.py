"""What a replay needs of past runs: their inputs, and how each request came out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import QuerySet

from agentrun_web.interpreter.program import Program
from agentrun_web.language.codec import JsonObject
from agentrun_web.runs import events
from agentrun_web.runs.events import Event
from agentrun_web.runs.models import EventRow, Run, Status
from agentrun_web.runs.reading import RUNS_PER_PORTION, in_portions
from agentrun_web.runs.reusing import step_of
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import program_of

Request = dict[str, Event]
"""The events of one request, by type."""

_OF_THE_RUN = ("run.started", "run.procedures")
_OF_REQUESTS = (
    *(f"{kind}.{end}" for kind in ("effect", "agent", "judge") for end in ("answered", "failed")),
    *("effect.started", "effect.unknown", "effect.withdrawn", "code.patch", "code.failed"),
    *("review.opened", "review.decided", "clock.read", "wait.received", "wait.timed_out"),
)


@dataclass
class Record:
    run_id: str
    program: Program
    start: JsonObject = field(default_factory=dict)
    """The detail of `run.started`. Empty if the run has been erased."""
    began_at: float = 0
    procedures: str | None = None
    requests: dict[tuple[str, str], Request] = field(default_factory=dict)
    """By execution path and name."""
    acting_steps: set[str] = field(default_factory=set)
    """Where a tool that is not read-only was called, by the step or by its agent."""
    rejections: dict[str, Event] = field(default_factory=dict)
    """By step: the decision that ended the run there."""

    def add(self, event: Event) -> None:
        if event.type == "run.started":
            self.start, self.began_at = event.detail, event.at_us / 1e6
        elif event.type == "run.procedures":
            self.procedures = event.detail["text"]
        else:
            request = self.requests.setdefault((event.path, event.request), {})
            request[event.type] = event
            if event.type == "effect.started" and _could_act(event.detail):
                self.acting_steps.add(step_of(event.path))
            elif event.type == "review.decided" and _ends_the_run(request):
                self.rejections[step_of(event.path)] = event


def _could_act(sent: JsonObject) -> bool:
    return bool(sent.get("safety", "read_only") != "read_only")


def _ends_the_run(review: Request) -> bool:
    is_rejected = review["review.decided"].detail["decision"] == "reject"
    opened = review.get("review.opened")
    return bool(is_rejected and opened and opened.detail["on_reject"] == "stop")


def history_of(workflow: Workflow) -> QuerySet[Run]:
    """Real runs that reached an end of their own and still have their data, newest first."""
    ended = (Status.COMPLETE, Status.REJECTED, Status.FAILED)
    runs = Run.objects.filter(workflow=workflow, is_test=False, status__in=ended)
    return runs.exclude(payload_key="").order_by("-id")


def records_in_batches(run_ids: Sequence[str]) -> Iterator[list[Record]]:
    for start in range(0, len(run_ids), RUNS_PER_PORTION):
        ids = run_ids[start : start + RUNS_PER_PORTION]
        runs = Run.objects.only("ends_bytes").in_bulk(ids)
        for portion in in_portions(runs[one] for one in ids if one in runs):
            yield records_of([run.pk for run in portion])


def records_of(run_ids: Sequence[str]) -> list[Record]:
    """In the same order, less those that have been erased."""
    versions = Run.objects.filter(pk__in=run_ids).values_list("pk", "version__digest")
    records = {run_id: Record(run_id, program_of(digest)) for run_id, digest in versions}
    rows = EventRow.objects.filter(run_id__in=run_ids, type__in=_OF_THE_RUN + _OF_REQUESTS)
    for event in events.load(rows.order_by("run_id", "seq")):
        if not event.is_erased:
            records[event.run_id].add(event)
    return [records[one] for one in run_ids if one in records and records[one].start]
