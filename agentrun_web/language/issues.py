"""What validation reports."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches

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


class Findings:
    """Collects problems. A field is marked once, for the first thing that is wrong with it."""

    def __init__(self) -> None:
        self.report = Report()
        self._refused: set[tuple[str, str | None]] = set()
        self._warned: set[Issue] = set()

    def refuse(self, path: str, field: str | None, code: str, message: str) -> None:
        if not self._is_refused(path, field):
            self._refused.add((path, field))
            self.report.issues.append(Issue(path, code, message, field))

    def warn(self, path: str, field: str | None, code: str, message: str) -> None:
        warning = Issue(path, code, message, field)
        if not self._is_refused(path, field) and warning not in self._warned:
            self._warned.add(warning)
            self.report.warnings.append(warning)

    def _is_refused(self, path: str, field: str | None) -> bool:
        return field is not None and (path, field) in self._refused


def did_you_mean(written: str, known: Iterable[str], prefix: str = "") -> str:
    """A sentence to append, if something known is spelt nearly the same."""
    # Comparing costs the square of a name's length, and a document can hold any name.
    alike = {name.lower(): name for name in known if abs(len(name) - len(written)) <= 4}
    close = get_close_matches(written.lower(), alike, 1, 0.66) if len(written) <= 80 else []
    return f' Did you mean "{prefix}{alike[close[0]]}"?' if close else ""


def listed(words: Iterable[str], joint: str = "or") -> str:
    *first, last = list(words) or ["nothing"]
    if len(first) > 11:
        first, last = first[:10], f"{len(first) - 9} others"
    return f"{', '.join(first)} {joint} {last}" if first else last
