"""A workflow's test cases."""

from collections.abc import Iterable

from django.db import IntegrityError

from agentrun_web.accounts.access import Right, require
from agentrun_web.accounts.models import User
from agentrun_web.audit import log
from agentrun_web.connections.procedures import read_procedures
from agentrun_web.evaluation.capturing import case_from
from agentrun_web.evaluation.cases import Case, parse_case, parse_cases
from agentrun_web.evaluation.models import LONGEST_CASE_NAME, SavedCase
from agentrun_web.evaluation.records import records_of
from agentrun_web.evaluation.testing import CaseReport, CaseResult, try_cases
from agentrun_web.interpreter.program import Program
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.document import parse_document
from agentrun_web.refusals import Conflict, NotFound, invalid
from agentrun_web.runs.models import Run
from agentrun_web.runs.reading import find_run
from agentrun_web.storage.writer import write
from agentrun_web.workflows.models import Workflow

MOST_CASES = 500
_ERASED = "This run's data has been erased."


def written(saved: SavedCase) -> JsonObject:
    """As `agentrun test` reads it."""
    return {"name": saved.name, **codec.decode(saved.text)}


def try_saved_cases(workflow: Workflow, document: Json) -> CaseReport:
    """`document` must be valid."""
    cases = parse_cases([written(saved) for saved in workflow.cases.all()])
    return try_cases(Program(parse_document(document)), cases, read_procedures() if cases else "")


def try_case(case: Case, document: Json) -> CaseResult:
    return try_cases(Program(parse_document(document)), [case], read_procedures()).results[0]


def find_case(workflow: Workflow, case_id: int) -> SavedCase:
    if saved := workflow.cases.filter(pk=case_id).first():
        return saved
    raise NotFound("There is no such test case.")


def save_run_as_case(run_id: str, name: str, *, by: User) -> SavedCase:
    require(by, Right.AUTHOR)
    run, name = find_run(run_id, by=by), " ".join(name.replace("\0", " ").split())
    if not 1 <= len(name) <= LONGEST_CASE_NAME:
        raise invalid("/name", f"Give it a name of 1 to {LONGEST_CASE_NAME} characters.")
    if not (records := records_of([run.pk])):
        raise Conflict(_ERASED)
    saved = SavedCase(workflow=run.workflow, name=name, source=run, saved_by=by.username)
    saved.text = codec.encode(case_from(records[0])).decode()

    def store() -> None:
        if not Run.objects.select_for_update().filter(pk=run.pk).exclude(payload_key=""):
            raise Conflict(_ERASED)
        if run.workflow.cases.count() >= MOST_CASES:
            raise Conflict(f"A workflow may have {MOST_CASES} test cases. Delete one first.")
        saved.save()
        _record(by, "saved", saved)

    try:
        write(store)
    except IntegrityError:
        raise invalid("/name", f"There is already a test case “{name}”.") from None
    return saved


def add_example_cases(workflow: Workflow, cases: Iterable[JsonObject], saved_by: str) -> None:
    rows = []
    for case in cases:
        text = codec.encode({key: part for key, part in case.items() if key != "name"}).decode()
        rows.append(SavedCase(workflow=workflow, name=case["name"], text=text, saved_by=saved_by))
    write(lambda: SavedCase.objects.bulk_create(rows))


def accept_new_ending(workflow: Workflow, case_id: int, document: Json, *, by: User) -> None:
    """Expect from now on what `document`, which must be valid, does with this case."""
    require(by, Right.AUTHOR)
    saved = find_case(workflow, case_id)
    case = parse_case(written(saved))
    result = try_case(case, document)
    if result.is_stuck:
        raise Conflict(f"{result.differences[0]} Save a new run as a test case instead.")
    watched = {call.tool for call in case.expect.calls}
    expect = result.found.model_dump(exclude_unset=True)
    expect["calls"] = [call for call in expect["calls"] if call["tool"] in watched]
    if case.expect.status == result.found.status:
        compared = case.expect.model_fields_set
        expect = {name: part for name, part in expect.items() if name in compared}
    text = codec.encode(codec.decode(saved.text) | {"expect": expect}).decode()

    def store() -> None:
        if SavedCase.objects.filter(pk=saved.pk).update(text=text):
            _record(by, "changed", saved)

    write(store)


def delete_case(workflow: Workflow, case_id: int, *, by: User) -> None:
    require(by, Right.AUTHOR)
    saved = find_case(workflow, case_id)

    def store() -> None:
        if SavedCase.objects.filter(pk=saved.pk).delete()[0]:
            _record(by, "deleted", saved)

    write(store)


def _record(by: User, what: str, saved: SavedCase) -> None:
    """Not its name, which may be a customer's."""
    action = f"workflow.test_case_{what}"
    log.record(by.username, action, saved.workflow.slug, case=saved.pk, run=saved.source_id)
