"""What validation reports."""

from dataclasses import asdict, dataclass, field

from agentrun_web.language.codec import JsonObject


@dataclass(frozen=True, slots=True)
class Issue:
    path: str
    """The JSON Pointer to a node or a schema, or to a document ("" for the outermost)."""
    code: str
    message: str
    field: str | None = None
    """The JSON Pointer from there to the field at fault, less its first slash: `args/query`."""


@dataclass(slots=True)
class Report:
    issues: list[Issue] = field(default_factory=list)
    warnings: list[Issue] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.issues

    def to_json(self) -> JsonObject:
        return {
            "ok": self.ok,
            "issues": [asdict(issue) for issue in self.issues],
            "warnings": [asdict(warning) for warning in self.warnings],
        }


@dataclass(frozen=True, slots=True)
class ToolSignature:
    """What the checker knows of a tool. A schema of None accepts anything."""

    name: str
    args_schema: JsonObject | None = None
    result_schema: JsonObject | None = None
    read_only: bool = False
