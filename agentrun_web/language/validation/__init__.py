"""Whether a document may run."""

from collections.abc import Callable, Mapping

from pydantic import ValidationError

from agentrun_web.language.codec import Json
from agentrun_web.language.document import parse_document
from agentrun_web.language.issues import Issue, Report, ToolSignature

__all__ = ["Issue", "Report", "ToolSignature", "validate"]


def validate(
    document: Json,
    *,
    input: Json = None,
    tools: Mapping[str, ToolSignature] | None = None,
    parse_code: Callable[[str], str | None] | None = None,
    trusted: bool = True,
) -> Report:
    try:
        parse_document(document)
    except ValidationError as error:
        return Report(
            [Issue("", "SHAPE_INVALID", f"{e['loc']}: {e['msg']}") for e in error.errors()]
        )
    return Report()
