"""What the rules know of the document that a node is in, and how they refuse a node."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from agentrun_web.language.codec import JsonObject, pointer_step
from agentrun_web.language.issues import Findings, ToolSignature, did_you_mean
from agentrun_web.language.nodes import Document
from agentrun_web.language.questions import Questions, questions_of
from agentrun_web.language.schemas import SchemaError

ParseCode: TypeAlias = Callable[[str, Literal["function", "statements"]], str | None]
"""Says why some JavaScript does not parse, without running it."""


@dataclass(slots=True)
class Scope:
    document: Document
    pointer: str
    findings: Findings
    tools: Mapping[str, ToolSignature] | None
    parse_code: ParseCode | None
    trusted: bool
    schemas: dict[str, JsonObject] = field(default_factory=dict)
    """Those that are sound, self-contained."""


@dataclass(slots=True)
class At:
    scope: Scope
    pointer: str

    def refuse(self, field: str | None, message: str, code: str = "NODE_FIELD_INVALID") -> None:
        self.scope.findings.refuse(self.pointer, field, code, message)

    def schema(self, field: str, schema_id: str, code: str = "SCHEMA_UNKNOWN") -> JsonObject | None:
        known = self.scope.document.schemas
        if schema_id not in known:
            hint = did_you_mean(schema_id, known)
            self.refuse(field, f'There is no schema called "{schema_id}".{hint}', code)
        return self.scope.schemas.get(schema_id)

    def questions(self, field: str, schema_id: str) -> Questions | None:
        if (schema := self.schema(field, schema_id)) is None:
            return None
        try:
            return questions_of(schema)
        except SchemaError as error:
            self.refuse(field, str(error), "SCHEMA_INVALID")
            return None

    def key(self, field: str, name: str | None) -> None:
        if name and "$" in name:
            message = f'"{name}" cannot name a result: names with a $ belong to the engine.'
            self.refuse(field, message, "STATE_KEY_RESERVED")

    def branch(self, field: str, name: str | None, branches: Mapping[str, object]) -> None:
        if name is not None and name not in branches:
            self.refuse(field, f'There is no branch called "{name}".{did_you_mean(name, branches)}')


def schema_pointer(scope: Scope, schema_id: str) -> str:
    return f"{scope.pointer}/schemas{pointer_step(schema_id)}"
