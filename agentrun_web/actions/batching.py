"""Starting, cancelling and retrying a batch: one run for each row of a spreadsheet."""

import hashlib
from dataclasses import asdict, dataclass, field

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.actions.rerunning import retry_runs
from agentrun_web.actions.starting import checked_start
from agentrun_web.audit import log
from agentrun_web.language import codec
from agentrun_web.language.codec import JsonObject
from agentrun_web.refusals import Conflict, Invalid, invalid
from agentrun_web.reviews.models import Review
from agentrun_web.reviews.opening import withdraw
from agentrun_web.runs import references
from agentrun_web.runs.creating import creating_runs
from agentrun_web.runs.idempotency import made_before
from agentrun_web.runs.models import UNFINISHED, Run
from agentrun_web.runs.wakeups import stop_all
from agentrun_web.storage.digests import digest_of
from agentrun_web.storage.statements import inserting
from agentrun_web.storage.writer import write
from agentrun_web.triggers.batches import find_batch, runs_of
from agentrun_web.triggers.fields import input_schema
from agentrun_web.triggers.models import Batch, Row, Sheet
from agentrun_web.triggers.rows import Reading, Rows
from agentrun_web.triggers.uploads import file_name
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_startable, find_version, program_of, require_in_use

MOST_PROBLEMS = 50


@dataclass
class Plan:
    """What a file would start. Nothing starts while there is a problem."""

    rows: Rows
    starts: dict[int, tuple[Run, JsonObject]] = field(default_factory=dict)
    problems: list[JsonObject] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)
    """The rows left out because their reference has run before."""


def plan_batch(workflow: Workflow, content: bytes, reading: Reading, *, by: User) -> Plan:
    require(by, Right.START)
    require_in_use(workflow)
    version = find_version(workflow)
    program = program_of(version.digest)
    plan = Plan(rows := Rows(content, input_schema(workflow), reading))
    try:
        rows.require_columns()
    except Invalid as refusal:
        plan.problems = refusal.issues
        return plan
    alike = {"workflow": workflow, "version": version, "started_by": by, "trigger": "batch"}
    for number in rows.table.rows:
        run = Run(token_id=by.limited_token_id, is_held=True, **alike)
        try:
            plan.starts[number] = run, checked_start(run, program, rows.input_of(number), by)
        except Invalid as refusal:
            plan.problems += (_placed(one, rows, number) for one in refusal.issues)
            if len(plan.problems) >= MOST_PROBLEMS:
                break
    if workflow.reference_is_unique:
        _find_duplicates(plan, workflow, skip=reading.skip_duplicates)
    plan.problems = sorted(plan.problems, key=lambda one: one["row"])[:MOST_PROBLEMS]
    return plan


def _placed(issue: JsonObject, rows: Rows, number: int) -> JsonObject:
    if "row" in issue:
        return issue
    return rows.problem(
        number, issue["path"].removeprefix("/input"), issue["message"], issue["code"]
    )


def _find_duplicates(plan: Plan, workflow: Workflow, *, skip: bool) -> None:
    held = references.holders_of([run for run, _ in plan.starts.values()])
    pointer = references.pointer_of(references.FIELD.findall(workflow.reference_pattern)[-1])
    first_rows: dict[str, int] = {}
    for number, (run, _) in list(plan.starts.items()):
        first = first_rows.setdefault(run.reference_key, number)
        if run.reference_key not in held and first == number:
            continue
        if skip:
            plan.skipped.append(number)
            del plan.starts[number]
        else:
            where = "has run before" if run.reference_key in held else f"is in row {first} too"
            message = f'"{run.reference}" {where}, and each reference is taken once.'
            plan.problems.append(plan.rows.problem(number, pointer, message, "DUPLICATE_REFERENCE"))


def start_batch(
    slug: str,
    name: str,
    content: bytes,
    reading: Reading,
    *,
    by: User,
    idempotency_key: str = "",
    sheet: Sheet | None = None,
) -> Batch:
    """Every row starts, or none does. `sheet` is the upload that the batch uses up."""
    workflow = find_startable(slug, by=by)
    batch = Batch(workflow=workflow, name=file_name(name), started_by=by)
    batch.token_id = by.limited_token_id
    if sheet:
        batch.pk = batch.idempotency_key = sheet.pk
    elif idempotency_key:
        batch.idempotency_key = digest_of([by.pk, batch.token_id, workflow.pk, idempotency_key])
        batch.request_digest = digest_of([hashlib.sha256(content).hexdigest(), asdict(reading)])
    if earlier := made_before(batch):
        return earlier
    plan = plan_batch(workflow, content, reading, by=by)
    if plan.problems:
        raise Invalid(plan.problems)
    if not plan.starts:
        raise invalid("", "Every row has run before.", "DUPLICATE_REFERENCE")
    table = plan.rows.table
    batch.size, batch.columns = len(plan.starts), codec.encode(table.columns).decode()
    store_runs = creating_runs(list(plan.starts.values()))
    store_rows = inserting(
        [
            Row(batch_id=batch.pk, number=at, run_id=run.pk, cells=_text_of(table.rows[at]))
            for at, (run, _) in plan.starts.items()
        ]
    )

    def store() -> Batch:
        if earlier := made_before(batch):
            return earlier
        batch.save(force_insert=True)
        store_runs()
        store_rows()
        Sheet.objects.filter(pk=batch.pk).delete()
        facts = {"batch": batch.pk, "rows": batch.size, "skipped": len(plan.skipped)}
        log.record(by.username, "batch.started", slug, **facts)
        return batch

    return write(store)


def _text_of(cells: list[str]) -> str:
    return codec.encode(list(map(str, cells))).decode()


def cancel_batch(batch_id: str, *, by: User) -> int:
    """Cancel the rows that have not ended. How many they are."""
    require(by, Right.AUTHOR)
    batch = find_batch(batch_id, by=by)

    def store() -> int:
        going = runs_of(batch).filter(status__in=UNFINISHED, stopping=False)
        if not (count := stop_all(going, "run.cancelled", {"by": by.username})):
            raise Conflict("No row of this batch is left to cancel.")
        Batch.objects.filter(pk=batch.pk).update(held_from=0)
        withdraw(Review.objects.filter(run__in=runs_of(batch).filter(status__in=UNFINISHED)))
        log.record(by.username, "batch.cancelled", batch.workflow.slug, batch=batch.pk, rows=count)
        return count

    return write(store)


def retry_batch(batch_id: str, *, by: User) -> int:
    """Each failed row goes on from the step that failed. How many do."""
    require(by, Right.AUTHOR)
    return len(retry_runs(runs_of(find_batch(batch_id, by=by)), by=by))
