"""A stand-in value for a schema."""

import math

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.schemas import followed

_FORMATS = {
    "date": "2027-01-01",
    "date-time": "2027-01-01T00:00:00Z",
    "email": "x@example.com",
    "uri": "https://example.com/",
    "file": {"file": "0" * 64, "name": "x.txt", "type": "text/plain", "bytes": 1},
}
_DEEPEST_OPTIONAL = 6
_MOST_VALUES = 100_000


def sample_of(schema: JsonObject) -> Json:
    """`schema` is self-contained. The value misses it where it has a pattern or the like."""
    left = _MOST_VALUES

    def sample(written: Json, depth: int) -> Json:
        nonlocal left
        one = followed(written, schema)
        if (left := left - 1) < 0 or depth > 5 * _DEEPEST_OPTIONAL:
            return None
        if "const" in one or one.get("enum"):
            return one["const"] if "const" in one else one["enum"][0]
        if cases := one.get("anyOf") or one.get("oneOf"):
            filled = [case for case in cases if followed(case, schema).get("type") != "null"]
            return sample((filled if "anyOf" in one and filled else cases)[0], depth + 1)
        if one.get("format") in _FORMATS:
            return _FORMATS[one["format"]]
        is_deep = depth > _DEEPEST_OPTIONAL
        match _type_of(one):
            case "object":
                fields = dict.fromkeys(one.get("required", ()), one.get("additionalProperties"))
                for name, field in one.get("properties", {}).items():
                    if name in fields or not is_deep:
                        fields[name] = field
                return {name: sample(field, depth + 1) for name, field in fields.items()}
            case "array":
                count = min(
                    max(not is_deep, one.get("minItems", 0)), one.get("maxItems", left), left
                )
                left -= count
                return [sample(one.get("items"), depth + 1)] * int(count)
            case "string":
                return "x" * int(min(max(1, one.get("minLength", 0)), one.get("maxLength", 10**6)))
            case "number" | "integer":
                return _number(one)
            case "boolean":
                return False
        return None

    return sample(schema, 0)


def _type_of(schema: JsonObject) -> str:
    written = schema.get("type", "array" if "items" in schema else "object")
    kinds = written if isinstance(written, list) else [written]
    return next((str(kind) for kind in kinds if kind != "null"), "null")


def _number(schema: JsonObject) -> Json:
    highest = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    if "exclusiveMinimum" in schema:
        lowest = schema["exclusiveMinimum"]
        return math.floor(lowest) + 1 if lowest + 1 <= highest else (lowest + highest) / 2
    lowest = schema.get("minimum", 0 if highest > 0 else highest - 1)
    return math.ceil(lowest) if schema.get("type") == "integer" else lowest
