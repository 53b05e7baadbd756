"""From a JSON Schema to a shape, and back."""

from dataclasses import replace

from agentrun_web.language.checker.shapes import (
    ANY,
    KINDS,
    NOTHING,
    TEXT,
    WHOLE,
    Shape,
    Slot,
    exactly,
    one_of,
    record,
)
from agentrun_web.language.codec import Json, JsonObject, encode
from agentrun_web.language.values import kind_of

_MAX_DEPTH = 40
_MAX_WRITTEN_DEPTH = 5
_ROOT_KEYWORDS = ("definitions", "$defs", "$schema", "$id")
_FILE = record({"file": TEXT, "name": TEXT, "type": TEXT, "bytes": WHOLE})
_JSON_TYPES = {"integer": "number"} | {kind: kind for kind in KINDS}


def shape_of(schema: JsonObject | None) -> Shape:
    """`schema` is self-contained. What the checker cannot follow in it may be anything."""
    return _Reader(schema).read(schema, 0) if schema else ANY


class _Reader:
    def __init__(self, root: JsonObject) -> None:
        self._root = root
        self._targets: dict[str, Shape] = {}
        self._definitions: JsonObject = {
            key: root[key] for key in ("definitions", "$defs") if key in root
        }

    def read(self, schema: Json, depth: int) -> Shape:
        if not isinstance(schema, dict) or not schema or depth > _MAX_DEPTH:
            return NOTHING if schema is False else ANY
        shape = self._own(schema, depth + 1)
        parts = [self.read(part, depth + 1) for part in _list(schema.get("allOf"))]
        if isinstance(reference := schema.get("$ref"), str):
            parts.append(self._target(reference, depth + 1))
        if cases := _list(schema.get("anyOf") or schema.get("oneOf")):
            parts.append(one_of(*(self.read(case, depth + 1) for case in cases)))
        for part in parts:
            shape = _both(shape, part)
        if parts and "$ref" in schema and len(schema.keys() - {"title", "description"}) == 1:
            schema = (parts[0].schema or schema) | {k: v for k, v in schema.items() if k != "$ref"}
        return replace(shape, schema=schema, definitions=self._definitions)

    def _target(self, reference: str, depth: int) -> Shape:
        if reference not in self._targets:
            # A schema that contains itself is followed once.
            self._targets[reference] = ANY
            target: Json = self._root
            for key in reference.split("/")[1:]:
                key = key.replace("~1", "/").replace("~0", "~")
                target = target.get(key) if isinstance(target, dict) else None
            self._targets[reference] = self.read(target, depth)
        return self._targets[reference]

    def _own(self, schema: JsonObject, depth: int) -> Shape:
        values = [schema["const"]] if "const" in schema else _list(schema.get("enum"))
        if values and not any(isinstance(value, dict | list) for value in values):
            return exactly(*values)
        if schema.get("format") == "file":
            return _FILE
        shape = Shape(_kinds(schema))
        if "object" in shape.kinds:
            self._describe_object(shape, schema, depth)
        if "items" in schema and "prefixItems" not in schema:
            shape.items = self.read(schema["items"], depth)
        shape.min_items = int(_number(schema.get("minItems")) or 0)
        shape.lowest = _number(schema.get("minimum"))
        shape.highest = _number(schema.get("maximum"))
        return shape

    def _describe_object(self, shape: Shape, schema: JsonObject, depth: int) -> None:
        required = [name for name in _list(schema.get("required")) if isinstance(name, str)]
        if isinstance(properties := schema.get("properties"), dict):
            for name, member in properties.items():
                shape.fields[name] = Slot(self.read(member, depth), name in required)
        shape.fields |= {name: Slot(ANY) for name in required if name not in shape.fields}
        rest = schema.get("additionalProperties")
        if "patternProperties" in schema:
            shape.rest = ANY
        elif rest and isinstance(rest, dict):
            shape.rest = self.read(rest, depth)
        else:
            shape.closed = rest is False


def _kinds(schema: JsonObject) -> frozenset[str]:
    written = schema.get("type", "object" if "properties" in schema else None)
    names = [name for name in _list(written) or [written] if isinstance(name, str)]
    return frozenset(_JSON_TYPES[name] for name in names if name in _JSON_TYPES) or KINDS


def _both(one: Shape, other: Shape) -> Shape:
    """A shape that holds at least the values that fit both."""
    if not one.fields and one.choices is None and one.items is None:
        return replace(other, kinds=one.kinds & other.kinds)
    fields = dict(other.fields)
    for name, slot in one.fields.items():
        twin = fields.get(name, slot)
        fields[name] = Slot(
            twin.shape if slot.shape is ANY else slot.shape, slot.always or twin.always
        )
    closed = one.closed or other.closed
    return replace(one, kinds=one.kinds & other.kinds, fields=fields, closed=closed, variants=())


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _number(value: Json) -> float | None:
    return value if kind_of(value) == "number" else None


def schema_of(shape: Shape) -> JsonObject:
    """A self-contained schema: the declared one wherever there is one."""
    definitions: JsonObject = {}
    schema = _written(shape, definitions, 0)
    return schema | definitions if b'"$ref"' in encode(schema) else schema


def _written(shape: Shape, definitions: JsonObject, depth: int) -> JsonObject:
    if shape.schema is not None:
        for keyword, named in (shape.definitions or {}).items():
            definitions[keyword] = definitions.get(keyword, {}) | named
        own = {key: rule for key, rule in shape.schema.items() if key not in _ROOT_KEYWORDS}
        gained_null = "null" in shape.kinds and "null" not in shape_of(own | definitions).kinds
        return {"anyOf": [own, {"type": "null"}]} if gained_null else own
    if shape.kinds in (KINDS, NOTHING.kinds) or depth > _MAX_WRITTEN_DEPTH:
        return {}
    kinds = sorted(shape.kinds)
    schema: JsonObject = {"type": kinds[0] if len(kinds) == 1 else kinds}
    if shape.choices and "boolean" not in kinds:
        schema["enum"] = [*shape.choices, *([None] if "null" in kinds else [])]
    if "object" in kinds and shape.fields:
        slots = shape.fields.items()
        schema["properties"] = {
            name: _written(slot.declared or slot.shape, definitions, depth + 1)
            for name, slot in slots
        }
        schema["required"] = [name for name, slot in slots if slot.always]
    if shape.items is not None:
        schema["items"] = _written(shape.items, definitions, depth + 1)
    if shape.min_items:
        schema["minItems"] = shape.min_items
    return schema
