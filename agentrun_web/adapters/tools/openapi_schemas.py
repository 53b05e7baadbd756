"""Turns the schemas of an OpenAPI document into JSON Schemas that stand alone."""

import re
from urllib.parse import unquote

from agentrun_web.language.codec import Json, JsonObject

_SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_SCHEMAS = ("items", "additionalProperties", "not")
_DROPPED = ("nullable", "example", "xml", "discriminator", "externalDocs", "$id", "$schema")


class OpenApiError(ValueError):
    pass


def follow(document: JsonObject, value: Json) -> Json:
    """What `value` refers to, if it is a reference."""
    for _ in range(50):
        if not isinstance(value, dict) or "$ref" not in value:
            return value
        reference, value = value["$ref"], document
        if not reference.startswith("#/"):
            raise OpenApiError(f"It refers to another file, {reference}. Bundle them into one.")
        try:
            for step in unquote(reference[2:]).split("/"):
                key = step.replace("~1", "/").replace("~0", "~")
                value = value[int(key) if isinstance(value, list) else key]
        except (LookupError, TypeError, ValueError):
            raise OpenApiError(f"It refers to {reference}, which is not in the document.") from None
    raise OpenApiError("Its references go round in a circle.")


def self_contained(document: JsonObject, schema: JsonObject) -> JsonObject:
    names: dict[str, str] = {}
    pending: list[str] = []

    def convert(node: Json) -> Json:
        if not isinstance(node, dict):
            return node
        made = {k: v for k, v in node.items() if k not in _DROPPED and not k.startswith("x-")}
        if reference := node.get("$ref"):
            if reference not in names:
                name = re.sub(r"[^A-Za-z0-9_.-]", "_", reference.rpartition("/")[2])
                names[reference] = f"{name}_{len(names)}" if name in names.values() else name
                pending.append(reference)
            made["$ref"] = f"#/definitions/{names[reference]}"
        if "properties" in node:
            made["properties"] = {name: convert(one) for name, one in node["properties"].items()}
        made |= {key: [convert(one) for one in node[key]] for key in _SCHEMA_LISTS if key in node}
        made |= {key: convert(node[key]) for key in _SCHEMAS if key in node}
        for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            # In OpenAPI 3.0 these are flags, where JSON Schema has the bound itself.
            if isinstance(made.get(flag), bool) and made.pop(flag) and bound in made:
                made[flag] = made.pop(bound)
        return _or_null(made) if node.get("nullable") else made

    root: JsonObject = convert(follow(document, schema))
    definitions = {}
    while pending:
        reference = pending.pop()
        definitions[names[reference]] = convert(follow(document, {"$ref": reference}))
    return root | {"definitions": definitions} if definitions else root


def _or_null(schema: JsonObject) -> JsonObject:
    if isinstance(schema.get("type"), str) and "enum" not in schema:
        return schema | {"type": [schema["type"], "null"]}
    return {"anyOf": [schema, {"type": "null"}]}
