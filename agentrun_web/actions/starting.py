"""Starting a run."""

from functools import partial

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.actions.publishing import require_valid
from agentrun_web.adapters.fixtures import Fixtures, FixturesError
from agentrun_web.interpreter.walk import Program
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.document import parse_document
from agentrun_web.refusals import Invalid, invalid, issue
from agentrun_web.runs.creating import create_run
from agentrun_web.runs.files import attach, require_uploaded
from agentrun_web.runs.idempotency import made_before
from agentrun_web.runs.models import Run
from agentrun_web.storage.digests import digest_of
from agentrun_web.workflows.versions import (
    find_version,
    find_workflow,
    program_of,
    require_in_use,
    unsaved_version,
)


def start_run(
    slug: str,
    run_input: Json,
    *,
    by: User,
    trigger: str,
    version: int | None = None,
    draft: Json = None,
    fixtures: JsonObject | None = None,
    pins: JsonObject | None = None,
    idempotency_key: str = "",
) -> Run:
    """Store a run of a published version, or of the document `draft`. The runner takes it up.

    `fixtures` answer every step. `pins` have the same form, but answer only the steps that they
    name. With either, or a draft, the run is a test and cannot act.
    """
    require(by, Right.AUTHOR)
    workflow = find_workflow(slug, by=by)
    scripts = {"fixtures": fixtures, "pins": pins}
    scripts = {name: tables for name, tables in scripts.items() if tables is not None}
    run = Run(workflow=workflow, started_by=by, trigger=trigger)
    run.is_test = draft is not None or bool(scripts)
    if idempotency_key:
        run.idempotency_key = digest_of([by.pk, workflow.pk, idempotency_key])
        run.request_digest = digest_of([run_input, version, draft, scripts])
        # Before the checks: a repeat gets its run even if a newer version would refuse the input.
        if earlier := made_before(run):
            return earlier
    require_in_use(workflow)
    if draft is None:
        run.version = find_version(workflow, version)
        program = program_of(run.version.digest)
    else:
        require_valid(draft, workflow.pk)
        run.version = unsaved_version(workflow, draft, by)
        program = Program(parse_document(draft))
    _check_request(program, run_input, scripts)
    start = {
        "input": run_input,
        "workflow": workflow.slug,
        "version": run.version.number,
        "document": run.version.digest,
        "by": by.username,
        "trigger": trigger,
        "test": run.is_test,
    }
    if not scripts:
        require_uploaded(run_input, "/input", by.username)
    return create_run(
        run, start | scripts, along_with=partial(attach, run.pk, run_input, by.username)
    )


def _check_request(program: Program, run_input: Json, scripts: JsonObject) -> None:
    if misfits := program.input_misfits(run_input):
        raise Invalid(
            issue("/input" + one.pointer, one.message, "INPUT_INVALID") for one in misfits
        )
    for name, tables in scripts.items():
        try:
            Fixtures(tables)
        except FixturesError as error:
            raise invalid(f"/{name}{error.pointer}", error.cause, "FIXTURES_INVALID") from None
