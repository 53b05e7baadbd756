"""Questions put to the checker about one place in a document."""

from collections.abc import Iterator, Mapping

from agentrun_web.language.checker.catalog import Catalog
from agentrun_web.language.checker.fit import in_words, is_file, is_known
from agentrun_web.language.checker.lookup import lookup, member
from agentrun_web.language.checker.schema_shapes import schema_of
from agentrun_web.language.checker.shapes import ANY, Shape, Slot
from agentrun_web.language.checker.survey import Probe, Survey
from agentrun_web.language.checker.walk import survey_document
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.drafts import read_draft
from agentrun_web.language.issues import Findings, ToolSignature
from agentrun_web.language.nodes import Document

_DEEPEST_LISTED = 5
_MOST_LISTED = 5000


def _state_at(
    document: Document, pointer: str, tools: Mapping[str, ToolSignature] | None = None
) -> Shape:
    probe = Probe(pointer)
    survey_document(Survey(document, "", Catalog(document), Findings(), tools, probe))
    return probe.state or ANY


class Types:
    """The schemas of a valid document's values, by node."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._states: dict[str, Shape] = {}
        self._schemas: dict[tuple[str, str], JsonObject] = {}

    def schema_at(self, pointer: str, path: str) -> JsonObject:
        """As its producer declares it, whatever conditions have shown since."""
        if pointer not in self._states:
            state = _state_at(self._document, pointer)
            declared = {key: Slot(one.declared or one.shape) for key, one in state.fields.items()}
            self._states[pointer] = Shape(state.kinds, declared)
        if (pointer, path) not in self._schemas:
            self._schemas[pointer, path] = schema_of(lookup(self._states[pointer], path).shape)
        return self._schemas[pointer, path]


def values_at(
    document: Json, pointer: str, tools: Mapping[str, ToolSignature] | None = None
) -> list[JsonObject]:
    """`{path, type, schema, always, from}` for each value, in a draft that may be unfinished."""
    if not isinstance(document, dict):
        return []
    state = _state_at(read_draft(document, Findings()), pointer, tools)
    values: list[JsonObject] = []
    for key, slot in state.fields.items():
        source = slot.sources[-1].label if slot.sources else None
        for path, shape, always in _with_members(key, slot.shape, slot.always, 1):
            kind = in_words(shape) if is_known(shape) else "anything"
            described = {"type": kind, "schema": schema_of(shape), "always": always}
            values.append({"path": path, **described, "from": source})
            if len(values) == _MOST_LISTED:
                return values
    return values


def _with_members(
    path: str, shape: Shape, always: bool, depth: int
) -> Iterator[tuple[str, Shape, bool]]:
    yield path, shape, always
    if depth == _DEEPEST_LISTED:
        return
    names = ["name"] if is_file(shape) else [*shape.fields, *(["0"] if shape.items else [])]
    for name in dict.fromkeys(names):
        if slot := member(shape, name):
            is_sure = always and slot.always and len(shape.kinds) == 1
            yield from _with_members(f"{path}.{name}", slot.shape, is_sure, depth + 1)
