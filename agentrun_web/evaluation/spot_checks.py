"""Asking a person, after the fact, about a random share of the cases that passed a gate unseen."""

import asyncio
from functools import partial

from django.db.models import Exists, OuterRef, QuerySet

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.evaluation.models import Candidate, SpotCheckPlan
from agentrun_web.evaluation.passages import Passage, gates_in, passages_of
from agentrun_web.evaluation.records import Record, records_in_batches
from agentrun_web.interpreter.requests import Place, ReviewSettings
from agentrun_web.language import codec, nodes
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.paths import node_pointer
from agentrun_web.language.placeholders import render
from agentrun_web.refusals import invalid
from agentrun_web.reviews.cases import shown_under
from agentrun_web.reviews.models import Queue, Review, ReviewStatus, ReviewType
from agentrun_web.reviews.opening import open_review
from agentrun_web.runs.models import Run, Status
from agentrun_web.storage.digests import digest_of
from agentrun_web.storage.ids import new_id
from agentrun_web.storage.writer import write
from agentrun_web.workflows.models import Workflow

MOST_OPEN = 200
"""For one workflow. No more are drawn until people have caught up."""
_RUNS_AT_ONCE = 200
_AFTER_OTHER_WORK = -1


def spot_checks_of(workflow: Workflow) -> QuerySet[Review]:
    return Review.objects.filter(type=ReviewType.SPOT_CHECK, workflow_slug=workflow.slug)


def verdicts_in(workflow: Workflow) -> dict[tuple[str, str], bool]:
    """By run and execution path: whether a spot check found it wrong."""
    decided = (ReviewStatus.APPROVED, ReviewStatus.REJECTED)
    checks = spot_checks_of(workflow)
    return {
        (run_id, path): status == ReviewStatus.REJECTED
        for run_id, path, status in checks.values_list("run_id", "execution_path", "status")
        if status in decided
    }


def plan_spot_checks(workflow: Workflow, percent: float, queue: str, *, by: User) -> None:
    """For the runs that start from now on. 0 ends them."""
    require(by, Right.AUTHOR)
    if not 0 <= percent <= 100:
        raise invalid("/percent", "Give a share from 0 to 100%.")
    if "\0" in queue or not Queue.objects.filter(name=queue).exists():
        raise invalid("/queue", "There is no such queue.")

    def store() -> None:
        if percent:
            chosen = {"percent": percent, "queue": queue}
            SpotCheckPlan.objects.update_or_create(workflow=workflow, defaults=chosen)
        else:
            SpotCheckPlan.objects.filter(workflow=workflow).delete()
            Candidate.objects.filter(run__workflow=workflow).delete()
        share = f"{percent:g}%"
        log.record(by.username, "workflow.spot_checks_set", workflow.slug, share=share, queue=queue)

    write(store)


def draw_spot_checks() -> None:
    for plan in SpotCheckPlan.objects.select_related("workflow"):
        _list_new_runs(plan)
        # With a join, SQLite would go through all of the workflow's runs.
        runs = Run.objects.filter(pk=OuterRef("pk"), workflow=plan.pk, finished_at__isnull=False)
        ended = Candidate.objects.filter(Exists(runs))
        if run_ids := list(ended.values_list("pk", flat=True)[:_RUNS_AT_ONCE]):
            drawn: dict[str, dict[str, JsonObject]] = {}
            for records in records_in_batches(run_ids):
                drawn |= asyncio.run(_drawn(records, plan.percent))
            write(partial(_open, plan, run_ids, drawn))


def _list_new_runs(plan: SpotCheckPlan) -> None:
    """A run may wait for weeks, so a mark in the list of runs cannot say which have been seen."""
    new = Run.objects.filter(workflow=plan.pk, pk__gt=plan.last_listed, is_test=False)
    run_ids = list(new.order_by("pk").values_list("pk", flat=True)[: 10 * _RUNS_AT_ONCE])

    def store() -> None:
        unmoved = SpotCheckPlan.objects.filter(pk=plan.pk, last_listed=plan.last_listed)
        if unmoved.update(last_listed=run_ids[-1]):
            Candidate.objects.bulk_create(Candidate(run_id=run_id) for run_id in run_ids)

    if run_ids:
        write(store)


async def _drawn(records: list[Record], percent: float) -> dict[str, dict[str, JsonObject]]:
    """The cases to open, by run and execution path."""
    return {
        record.run_id: {
            passage.execution_path: _case(record, passage)
            for passage in await passages_of(record)
            if passage.was_automatic and is_drawn(record.run_id, passage.execution_path, percent)
        }
        for record in records
        if gates_in(record.program)
    }


def is_drawn(run_id: str, execution_path: str, percent: float) -> bool:
    """By a keyed digest: every process draws the same, and nothing in the case affects it."""
    return int(digest_of(["spot check", run_id, execution_path])[:12], 16) < percent / 100 * 16**12


def _case(record: Record, passage: Passage) -> JsonObject:
    node, shown = passage.gate.node, passage.judgment.request.state
    schemas = {}
    about = f"was the judge right at “{passage.judgment.place.label}”?"
    if isinstance(node, nodes.Escalate):
        about = render(node.summary, passage.state, record.run_id)
    if isinstance(node, nodes.Escalate) and node.review and node.review.show:
        # No more than its own reviewer would have been shown.
        settings = ReviewSettings(show=node.review.show, editable=node.review.editable or [])
        shown = shown_under(settings, passage.state)
        pointer = node_pointer(passage.execution_path)
        schemas = {path: record.program.types.schema_at(pointer, path) for path in shown}
    return {
        "type": ReviewType.SPOT_CHECK.value,
        "kind": ReviewType.SPOT_CHECK.value,
        "summary": f"Spot check: {about}",
        "label": node.label,
        "judged": passage.judgment.seq,
        "on_reject": "continue",
        "shown": shown,
        "schemas": schemas,
        "priority": _AFTER_OTHER_WORK,
    }


def _open(plan: SpotCheckPlan, run_ids: list[str], drawn: dict[str, dict[str, JsonObject]]) -> None:
    candidates = Candidate.objects.filter(pk__in=run_ids)
    ours = list(candidates.select_for_update().values_list("pk", flat=True))
    candidates.delete()
    room = MOST_OPEN - spot_checks_of(plan.workflow).filter(status=ReviewStatus.OPEN).count()
    runs = Run.objects.filter(pk__in=[one for one in ours if drawn.get(one)]).select_for_update()
    for run in runs.exclude(payload_key="").exclude(status=Status.CANCELLED).order_by("pk"):
        for path, case in list(drawn[run.pk].items())[: max(room, 0)]:
            case |= {"review": new_id(), "queue": plan.queue}
            # The journal has ended, so the review holds its own case.
            own_case = codec.encode(case).decode()
            open_review(run, case["judged"] + 1, Place(case["label"], path), case, own_case)
            log.record(log.INSTALLATION, "review.spot_check_opened", run.pk, review=case["review"])
            room -= 1
