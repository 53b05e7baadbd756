"""JSON Schemas: making one self-contained, and saying in plain words where a value misses it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

import jsonschema_rs

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject, pointer_step
from agentrun_web.language.issues import did_you_mean, listed
from agentrun_web.language.operations import KIND_WORDS
from agentrun_web.language.values import kind_of

DEFINITIONS = "#/definitions/"
FILE_SCHEMA = {
    "type": "object",
    "properties": {
        "file": {"type": "string"},
        "name": {"type": "string"},
        "type": {"type": "string"},
        "bytes": {"type": "integer"},
    },
    "required": ["file", "name", "type", "bytes"],
}

_MOST_MISFITS = 20
_MAPS_OF_SCHEMAS = ("properties", "patternProperties", "definitions", "$defs", "dependentSchemas")
_NOT_SCHEMAS = ("const", "enum", "default", "examples", "criteria", *_MAPS_OF_SCHEMAS)
_IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")


class SchemaError(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class Misfit:
    pointer: str
    message: str

    def __str__(self) -> str:
        return f"{self.pointer}: {self.message}" if self.pointer else self.message


def subschemas(schema: Json) -> Iterator[JsonObject]:
    """The schema and all within it, but no data that only looks like one."""
    pending = [schema]
    while pending:
        one = pending.pop()
        if isinstance(one, list):
            pending += one
        elif isinstance(one, dict):
            yield one
            pending += [member for key, member in one.items() if key not in _NOT_SCHEMAS]
            for key in _MAPS_OF_SCHEMAS:
                pending += one[key].values() if isinstance(one.get(key), dict) else ()


def referred_name(reference: Json) -> str:
    if not isinstance(reference, str) or not reference.startswith(DEFINITIONS):
        raise SchemaError(f'A "$ref" must look like {DEFINITIONS}Name.')
    return reference.removeprefix(DEFINITIONS).replace("~1", "/").replace("~0", "~")


def bundle(schemas: Mapping[str, Json], schema_id: str) -> JsonObject:
    """The schema with all that it refers to under its own `definitions`."""
    root = schemas[schema_id]
    if not isinstance(root, dict):
        raise SchemaError("A schema must be a JSON object.")
    found: JsonObject = {}
    pending = [(root, _definitions(root))]
    while pending:
        schema, own = pending.pop()
        for one in subschemas(schema):
            if "$ref" not in one or (name := referred_name(one["$ref"])) in found:
                continue
            if name not in own and name not in schemas:
                hint = did_you_mean(name, [*own, *schemas])
                raise SchemaError(f'It refers to "{name}", which is not defined.{hint}')
            found[name] = own[name] if name in own else schemas[name]
            pending.append((found[name], _definitions(found[name]) | own))
    if not found:
        return root
    # An `$id` would make references inside it resolve somewhere else.
    inner = {name: _without(one, "$id", "$schema", "definitions") for name, one in found.items()}
    _refuse_circles(inner)
    return dict(root | {"definitions": _definitions(root) | inner})


def _definitions(schema: Json) -> JsonObject:
    own = schema.get("definitions") if isinstance(schema, dict) else None
    return own if isinstance(own, dict) else {}


def _without(schema: Json, *keys: str) -> Json:
    return {k: v for k, v in schema.items() if k not in keys} if type(schema) is dict else schema


def _refuse_circles(definitions: JsonObject) -> None:
    """A schema may contain itself inside a field, but cannot simply be itself."""

    def stands_for(schema: Json) -> Iterator[str]:
        for one in schema if isinstance(schema, list) else [schema]:
            if isinstance(one, dict):
                yield from [referred_name(one["$ref"])] if "$ref" in one else ()
                yield from (name for key in _IN_PLACE for name in stands_for(one.get(key)))

    try:
        TopologicalSorter({name: stands_for(one) for name, one in definitions.items()}).prepare()
    except CycleError as circle:
        raise SchemaError(f'"{circle.args[1][0]}" is defined only in terms of itself.') from None


def followed(schema: Json, root: JsonObject) -> JsonObject:
    """`schema` with its `$ref` replaced by what that names in the self-contained `root`."""
    for _ in range(50):
        if not isinstance(schema, dict) or "$ref" not in schema:
            break
        target: Json = root
        for key in str(schema["$ref"]).split("/")[1:]:
            key = key.replace("~1", "/").replace("~0", "~")
            target = target.get(key) if isinstance(target, dict) else None
        schema = (target if isinstance(target, dict) else {}) | _without(schema, "$ref")
    return schema if isinstance(schema, dict) else {}


def for_other_programs(schema: JsonObject) -> JsonObject:
    """A copy of a self-contained schema as current JSON Schema writes it, with `$defs`."""
    copy = _without(_standard(codec.encode(schema)), "$id")
    for one in subschemas(copy):
        if isinstance(one.get("$ref"), str):
            one["$ref"] = one["$ref"].replace(DEFINITIONS, "#/$defs/", 1)
    definitions = {"$defs": copy.pop("definitions")} if "definitions" in copy else {}
    return dict(copy | definitions)


class Validator:
    """For a self-contained schema. It fetches nothing."""

    def __init__(self, schema: JsonObject) -> None:
        self.schema = schema
        self._compiled = _compile(codec.encode(schema))

    def misfits(self, value: Json) -> list[Misfit]:
        if not self.schema or self._compiled.is_valid(value):
            return []
        return [
            _misfit(error) for error in islice(self._compiled.iter_errors(value), _MOST_MISFITS)
        ]


def misfits(schema: JsonObject, value: Json) -> list[Misfit]:
    return Validator(schema).misfits(value)


def _standard(text: bytes) -> Json:
    schema = _without(codec.decode(text), "$schema")
    for one in subschemas(schema):
        if one.get("format") == "file":
            may_be_null = isinstance(one.get("type"), list) and "null" in one["type"]
            one.update(FILE_SCHEMA, type=["object", "null"] if may_be_null else "object")
        if isinstance(one.get("items"), list):  # how drafts before 2020 write a tuple
            one["prefixItems"], one["items"] = one["items"], one.pop("additionalItems", True)
    return schema


@lru_cache(maxsize=2048)
def _compile(text: bytes) -> Any:
    try:
        return jsonschema_rs.Draft202012Validator(
            _standard(text),
            offline=True,
            validate_formats=True,
            pattern_options=jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000),
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise SchemaError(str(error).partition("\n")[0][:300]) from None


def _misfit(error: Any) -> Misfit:
    pointer = "".join(map(pointer_step, error.instance_path))
    facts, rule = error.kind.as_dict(), error.kind.name
    limit = facts.get("limit")
    match rule:
        case "required":
            return Misfit(pointer + pointer_step(facts["property"]), "This is needed, but missing.")
        case "additionalProperties":
            return Misfit(pointer + pointer_step(facts["unexpected"][0]), "This is not expected.")
        case "type":
            wanted = listed(KIND_WORDS.get(kind, "a whole number") for kind in facts["types"])
            message = f"This must be {wanted}, but is {KIND_WORDS[kind_of(error.instance)]}."
        case "enum":
            message = (
                f"This must be {listed(codec.encode(one).decode() for one in facts['options'])}."
            )
        case "minLength" | "minItems" if limit == 1:
            message = "This cannot be empty."
        case _ if rule in _LIMITS:
            message = f"This must {_LIMITS[rule].format(limit)}."
        case _:
            message = (
                error.message if len(error.message) < 300 else f'This breaks its "{rule}" rule.'
            )
    return Misfit(pointer, message)


_LIMITS = {
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be more than {}",
    "exclusiveMaximum": "be less than {}",
    "minLength": "have at least {} characters",
    "maxLength": "have at most {} characters",
    "minItems": "have at least {} items",
    "maxItems": "have at most {} items",
}
