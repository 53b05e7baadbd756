"""A workflow's input as a flat list of fields, which columns or parts of a payload can fill."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.naming import label_of, plain_schema
from agentrun_web.language.validation import input_validator
from agentrun_web.workflows.models import Workflow
from agentrun_web.workflows.versions import find_version, program_of

_DEEPEST = 4
_MOST_FIELDS = 500


@dataclass(frozen=True)
class Field:
    keys: tuple[str, ...]
    label: str
    schema: JsonObject
    is_required: bool = False
    may_be_null: bool = False

    @property
    def path(self) -> str:
        return ".".join(self.keys)

    @property
    def pointer(self) -> str:
        return "".join(map(pointer_step, self.keys))

    @property
    def is_file(self) -> bool:
        return self.schema.get("format") == "file"


def input_schema(workflow: Workflow) -> JsonObject:
    """Of its latest version, self-contained."""
    document = program_of(find_version(workflow).digest).document
    return {"type": "object"} | input_validator(document).schema


def fields_of(schema: JsonObject) -> list[Field]:
    fields = _within(Field((), "", plain_schema(schema, schema)[0], True), schema)
    return [field for _, field in zip(range(_MOST_FIELDS), fields, strict=False)]


def _within(parent: Field, root: JsonObject) -> Iterator[Field]:
    properties, required = parent.schema.get("properties", {}), parent.schema.get("required", [])
    for key in dict.fromkeys([*properties, *required]):
        schema, may_be_null = plain_schema(properties.get(key), root)
        if "items" in schema:
            schema = schema | {"items": plain_schema(schema["items"], root)[0]}
        label = " › ".join(filter(None, [parent.label, label_of(key, schema)]))
        is_required = parent.is_required and key in required
        field = Field((*parent.keys, key), label, schema, is_required, may_be_null)
        if schema.get("properties") and not field.is_file and len(field.keys) < _DEEPEST:
            yield from _within(field, root)
        else:
            yield field


def assembled(values: Iterable[tuple[tuple[str, ...], Json]]) -> JsonObject:
    """The object that has each value under its keys. No keys may lie within another's."""
    whole: JsonObject = {}
    for (*parents, last), value in values:
        holder = whole
        for key in parents:
            holder = holder.setdefault(key, {})
        holder[last] = value
    return whole
