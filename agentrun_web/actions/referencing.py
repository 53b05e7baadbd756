"""Setting how a workflow's references are made, and freeing one for another run."""

from functools import partial

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.language.issues import did_you_mean
from agentrun_web.language.paths import within
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.runs import references
from agentrun_web.runs.models import LONGEST_REFERENCE, HeldReference, Run, Status
from agentrun_web.runs.reading import ends_of, find_run, in_portions
from agentrun_web.storage.writer import write
from agentrun_web.triggers.fields import fields_of, input_schema
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_workflow

EARLIER_RUNS_COUNTED = 20_000


def set_reference(slug: str, pattern: str, *, is_unique: bool, by: User) -> Workflow:
    """An empty pattern gives no references. Earlier runs count towards uniqueness too."""
    require(by, Right.AUTHOR)
    workflow, pattern = find_workflow(slug, by=by), pattern.strip()
    if pattern or is_unique:
        _check_pattern(pattern, workflow)
    has_new_fields = _paths(pattern) != _paths(workflow.reference_pattern)
    workflow.reference_pattern, workflow.reference_is_unique = pattern, is_unique

    def store() -> None:
        workflow.save(update_fields=["reference_pattern", "reference_is_unique"])
        log.record(by.username, "reference.changed", slug, pattern=pattern, unique=is_unique)

    write(store)
    if pattern and has_new_fields:
        _count_earlier_runs(workflow)
    return workflow


def _paths(pattern: str) -> set[str]:
    return set(references.FIELD.findall(pattern))


def _check_pattern(pattern: str, workflow: Workflow) -> None:
    if len(pattern) > LONGEST_REFERENCE or not pattern.isprintable():
        raise invalid("/pattern", f"Write one line of up to {LONGEST_REFERENCE} characters.")
    if not _paths(pattern) or {"{", "}"} & set(references.FIELD.sub("", pattern)):
        raise invalid("/pattern", "Name the input's fields in curly brackets, like {number}.")
    known = [field.path for field in fields_of(input_schema(workflow))]
    for path in sorted(_paths(pattern)):
        if known and not any(within(path, one) or within(one, path) for one in known):
            hint = did_you_mean(path, known)
            raise invalid("/pattern", f'The input has no field "{path}".{hint}')


def _count_earlier_runs(workflow: Workflow) -> None:
    kept = workflow.runs.filter(is_test=False).exclude(payload_key="").order_by("-id")
    runs = list(kept[:EARLIER_RUNS_COUNTED])  # newest first, so a retry holds, and not its source
    lenient = Workflow(pk=workflow.pk, reference_pattern=workflow.reference_pattern)
    for chunk in in_portions(runs):
        ends = ends_of(chunk)
        for run in chunk:
            run.workflow, run.reference, run.reference_key = lenient, "", ""
            references.give_reference(run, ends[run.pk].input)
        write(partial(_store_references, chunk))


def _store_references(runs: list[Run]) -> None:
    Run.objects.exclude(payload_key="").bulk_update(runs, ["reference", "reference_key"])
    references.take_free_references(runs)


def release_reference(run_id: str, *, by: User) -> None:
    """Let another run have this one's reference. If this one completed, only an admin may."""
    require(by, Right.AUTHOR)
    run = find_run(run_id, by=by)
    if not run.is_finished:
        raise Conflict("This run has not ended. Cancel it first.")
    if run.status == Status.COMPLETE:
        require(by, Right.ADMINISTER)

    def store() -> None:
        if not HeldReference.objects.filter(run=run).delete()[0]:
            raise Conflict("This run holds no reference.")
        log.record(by.username, "run.reference_released", run.pk)

    write(store)
