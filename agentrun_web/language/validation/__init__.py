"""Whether a document may run. Format 2's rules give issues, and our further checks warnings."""

from collections.abc import Mapping

from agentrun_web.language import codec
from agentrun_web.language.checker.catalog import Catalog
from agentrun_web.language.checker.reading import shape_of_value
from agentrun_web.language.checker.survey import Survey
from agentrun_web.language.checker.walk import survey_document
from agentrun_web.language.codec import Json, JsonError
from agentrun_web.language.drafts import read_draft
from agentrun_web.language.issues import Findings, Issue, Report, ToolSignature
from agentrun_web.language.nodes import Document
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.schemas import Misfit, SchemaError, Validator, bundle
from agentrun_web.language.validation.reachability import check_reachability
from agentrun_web.language.validation.rules import check_rules
from agentrun_web.language.validation.scope import ParseCode, Scope

__all__ = ["Issue", "Report", "ToolSignature", "input_misfits", "input_validator", "validate"]

MOST_VALUES = 100_000


def validate(
    document: Json,
    *,
    input: Json = ABSENT,
    tools: Mapping[str, ToolSignature] | None = None,
    parse_code: ParseCode | None = None,
    trusted: bool = True,
) -> Report:
    """`tools` are the host's, if it knows them. Unless `trusted`, shell steps are refused."""
    if problem := _not_a_document(document):
        return Report([problem])
    findings = Findings()
    draft = read_draft(document, findings)
    check_rules(Scope(draft, "", findings, tools, parse_code, trusted))
    if input is not ABSENT:
        _check_input(draft, input, findings)
    catalog, is_given = Catalog(draft), isinstance(input, dict)
    check_reachability(draft, "", catalog, findings, input.keys() if is_given else None)
    survey_document(
        Survey(draft, "", catalog, findings, tools), shape_of_value(input) if is_given else None
    )
    return findings.report


def input_validator(document: Document) -> Validator:
    return Validator(bundle(document.schemas, document.input.schema_id) if document.input else {})


def input_misfits(validator: Validator, run_input: Json) -> list[Misfit]:
    if not isinstance(run_input, dict):
        return [Misfit("", "The input must be a set of named fields.")]
    if "$host" in run_input:
        return [Misfit("/$host", 'The name "$host" is reserved.')]
    return validator.misfits(run_input)


def _check_input(draft: Document, run_input: Json, findings: Findings) -> None:
    try:
        validator = input_validator(draft)
    except (KeyError, SchemaError):
        return
    for misfit in input_misfits(validator, run_input):
        findings.refuse("", None, "INPUT_INVALID", f"The input does not fit. {misfit}")


def _not_a_document(document: Json) -> Issue | None:
    pending, count = [document], 0
    while pending and count <= MOST_VALUES:
        value, count = pending.pop(), count + 1
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
    if count > MOST_VALUES:
        return Issue("", "DOCUMENT_INVALID", f"The document holds over {MOST_VALUES:,} values.")
    try:
        codec.check(document)
    except JsonError as error:
        return Issue("", "DOCUMENT_INVALID", f"The document is not plain JSON. {error}.")
    if not isinstance(document, dict):
        return Issue("", "SHAPE_INVALID", "A workflow is a JSON object.")
    return None
