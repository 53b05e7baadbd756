"""What the checker carries along as it goes through one document."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from agentrun_web.language.checker.catalog import Catalog
from agentrun_web.language.checker.lookup import overlap
from agentrun_web.language.checker.shapes import Shape, Source
from agentrun_web.language.issues import Findings, ToolSignature
from agentrun_web.language.nodes import Document


@dataclass(slots=True)
class Probe:
    """Catches the state at one pointer, or else at the nearest place around it."""

    wanted: str
    state: Shape | None = None
    _length: int = 0

    def offer(self, pointer: str, state: Shape) -> None:
        if len(pointer) >= self._length and f"{self.wanted}/".startswith(f"{pointer}/"):
            self.state, self._length = state, len(pointer)


@dataclass(slots=True)
class Survey:
    document: Document
    pointer: str
    catalog: Catalog
    findings: Findings
    tools: Mapping[str, ToolSignature] | None = None
    probe: Probe | None = None
    rehearsing: bool = False
    """Going through a loop only to learn what it writes, and reporting nothing."""
    editable: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The paths that some reviewer may change, by their first segment."""
    read_from: set[Source] = field(default_factory=set)
    tested: set[str] = field(default_factory=set)
    confidence_tests: list[tuple["Spot", str, str, Shape]] = field(default_factory=list)
    must_be_read: list["Spot"] = field(default_factory=list)
    stopped_with: list[Shape] = field(default_factory=list)
    """The state at each step that finishes early with the workflow's usual result."""

    def editable_near(self, path: str) -> set[str]:
        near = self.editable.get(path.partition(".")[0], ())
        return {editable for editable in near if overlap(path, editable)}


@dataclass(slots=True)
class Spot:
    """The node being checked."""

    survey: Survey
    pointer: str
    label: str
    paths: list[str] = field(default_factory=list)
    """What it has read so far."""

    @property
    def source(self) -> Source:
        return Source(self.pointer, self.label)

    def warn(self, field: str | None, code: str, message: str) -> None:
        if not self.survey.rehearsing:
            self.survey.findings.warn(self.pointer, field, code, message)

    def refuse(self, field: str | None, code: str, message: str) -> None:
        self.survey.findings.refuse(self.pointer, field, code, message)

    def sees(self, field: str, state: Shape) -> None:
        if self.survey.probe:
            self.survey.probe.offer(f"{self.pointer}/{field}" if field else self.pointer, state)
