"""Starting a run."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cache

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.actions.publishing import require_valid
from agentrun_web.adapters.fixtures import Fixtures, FixturesError
from agentrun_web.interpreter.walk import Program
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.document import parse_document
from agentrun_web.language.files import files_in
from agentrun_web.refusals import Invalid, invalid, issue
from agentrun_web.runs.creating import NewRun, create_each, new_run
from agentrun_web.runs.files import attach, require_uploaded
from agentrun_web.runs.idempotency import made_before
from agentrun_web.runs.models import Run
from agentrun_web.runs.references import give_reference
from agentrun_web.storage.digests import digest_of
from agentrun_web.storage.gathering import Gathered, attempt, or_raise
from agentrun_web.storage.instances import unsaved
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import (
    find_startable,
    find_version,
    program_of,
    require_in_use,
    unsaved_version,
    workflow_named,
)


@dataclass(slots=True)
class Start:
    """Asks for a run of a published version, or of the document `draft`.

    With fixtures, pins or a draft, the run is a test and cannot act.
    """

    slug: str
    input: Json
    _: KW_ONLY
    by: User
    trigger: str
    version: int | None = None
    draft: Json = None
    fixtures: JsonObject | None = None
    """They answer every step."""
    pins: JsonObject | None = None
    """In the form of fixtures, but they answer only the steps that they name."""
    idempotency_key: str = ""
    occasion: str = ""
    """The digest of a webhook's delivery, which starts one run whoever asks."""
    along_with: Callable[[Run], object] | None = None
    """Called in the write that stores a new run."""


def start_run(start: Start) -> Run:
    """Store the run. The runner takes it up."""
    return or_raise(_start_each([start])[0])


def _start_each(starts: list[Start]) -> list[Run | Exception]:
    named = cache(workflow_named)
    prepared = [attempt(_prepared, start, named) for start in starts]
    created = iter(create_each([one for one in prepared if isinstance(one, NewRun)]))
    return [next(created) if isinstance(one, NewRun) else one for one in prepared]


start_run_async = Gathered(_start_each).ask


def _prepared(start: Start, named: Callable[[str], Workflow | None]) -> NewRun | Run:
    """A `Run` is one that the same request has made before."""
    by, run_input, draft = start.by, start.input, start.draft
    workflow = find_startable(start.slug, by=by, named=named)
    scripts = {"fixtures": start.fixtures, "pins": start.pins}
    scripts = {name: tables for name, tables in scripts.items() if tables is not None}
    run = unsaved(
        Run, workflow=workflow, started_by=by, token_id=by.limited_token_id, trigger=start.trigger
    )
    run.is_test = draft is not None or bool(scripts)
    if run.is_test:
        require(by, Right.AUTHOR)
    run.idempotency_key = start.occasion
    if start.idempotency_key:
        run.idempotency_key = digest_of([by.pk, run.token_id, workflow.pk, start.idempotency_key])
        run.request_digest = digest_of([run_input, start.version, draft, scripts])
    # Before the checks: a repeat gets its run even if a newer version would refuse the input.
    if earlier := made_before(run):
        return earlier
    require_in_use(workflow)
    if draft is None:
        run.version = find_version(workflow, start.version)
        program = program_of(run.version.digest)
    else:
        require_valid(draft, workflow.pk)
        run.version = unsaved_version(workflow, draft, by)
        program = Program(parse_document(draft))
    started = checked_start(run, program, run_input, by) | scripts
    _check_scripts(scripts)
    has_files = any(files_in(run_input))
    if has_files and not scripts:
        require_uploaded(run_input, "/input", by.username)

    def store_the_rest() -> None:
        if has_files:
            attach(run.pk, run_input, by.username)
        if start.along_with:
            start.along_with(run)

    return new_run(
        run, started, along_with=store_the_rest if has_files or start.along_with else None
    )


def checked_start(run: Run, program: Program, run_input: Json, by: User) -> JsonObject:
    """The detail of `run.started`, if the input fits. It also gives `run` its reference."""
    if misfits := program.input_misfits(run_input):
        raise Invalid(
            issue("/input" + one.pointer, one.message, "INPUT_INVALID") for one in misfits
        )
    give_reference(run, run_input)
    start = {
        "input": run_input,
        "workflow": run.workflow.slug,
        "version": run.version.number,
        "document": run.version.digest,
        "by": by.username,
        "trigger": run.trigger,
        "test": run.is_test,
    }
    return start | {"reference": run.reference} if run.reference else start


def _check_scripts(scripts: JsonObject) -> None:
    for name, tables in scripts.items():
        try:
            Fixtures(tables)
        except FixturesError as error:
            raise invalid(f"/{name}{error.pointer}", error.cause, "FIXTURES_INVALID") from None
