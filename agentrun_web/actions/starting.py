"""Starting a run."""

from collections.abc import Callable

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
from agentrun_web.runs.references import give_reference
from agentrun_web.storage.digests import digest_of
from agentrun_web.workflows.versions import (
    find_startable,
    find_version,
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
    occasion: str = "",
    along_with: Callable[[Run], object] | None = None,
) -> Run:
    """Store a run of a published version, or of the document `draft`. The runner takes it up.

    `fixtures` answer every step. `pins` have the same form, but answer only the steps that they
    name. With either, or a draft, the run is a test and cannot act.
    An `occasion` is the digest of a webhook's delivery, which starts one run whoever asks.
    `along_with` is called in the write that stores a new run.
    """
    workflow = find_startable(slug, by=by)
    scripts = {"fixtures": fixtures, "pins": pins}
    scripts = {name: tables for name, tables in scripts.items() if tables is not None}
    run = Run(workflow=workflow, started_by=by, token_id=by.limited_token_id, trigger=trigger)
    run.is_test = draft is not None or bool(scripts)
    if run.is_test:
        require(by, Right.AUTHOR)
    run.idempotency_key = occasion
    if idempotency_key:
        run.idempotency_key = digest_of([by.pk, run.token_id, workflow.pk, idempotency_key])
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
    start = checked_start(run, program, run_input, by)
    _check_scripts(scripts)
    if not scripts:
        require_uploaded(run_input, "/input", by.username)

    def store_the_rest() -> None:
        attach(run.pk, run_input, by.username)
        if along_with:
            along_with(run)

    return create_run(run, start | scripts, along_with=store_the_rest)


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
