"""Reads the operations of an OpenAPI 3 document as HTTP tools. It fetches nothing."""

import re
from dataclasses import dataclass, field

from agentrun_web.adapters.tools.addresses import PARAMETER
from agentrun_web.adapters.tools.openapi_schemas import OpenApiError, follow, self_contained
from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonError, JsonObject

MOST_DOCUMENT_BYTES = 10 * 2**20
_MOST_VALUES = 2_000_000
_METHODS = ("get", "post", "put", "patch", "delete")


@dataclass(kw_only=True)
class Operation:
    name: str
    method: str
    path: str
    description: str = ""
    config: JsonObject = field(default_factory=dict)
    args_schema: JsonObject = field(default_factory=dict)
    result_schema: JsonObject = field(default_factory=dict)
    problem: str | None = None
    """Why it cannot be imported."""


def read_operations(content: bytes) -> list[Operation]:
    document = _parsed(content)
    if not isinstance(document, dict) or not str(document.get("openapi")).startswith("3"):
        if isinstance(document, dict) and "swagger" in document:
            raise OpenApiError("This is Swagger 2. Convert it to OpenAPI 3 first.")
        raise OpenApiError('This is not an OpenAPI 3 document: it has no "openapi" version.')
    paths = document.get("paths")
    operations = [
        _operation(document, path, item, method)
        for path, item in (paths.items() if isinstance(paths, dict) else ())
        for method in _METHODS
        if isinstance(item, dict) and isinstance(item.get(method), dict)
    ]
    if not operations:
        raise OpenApiError('The document has no operations under "paths".')
    return operations


def _parsed(content: bytes) -> Json:
    if len(content) > MOST_DOCUMENT_BYTES:
        raise OpenApiError(f"The document is larger than {MOST_DOCUMENT_BYTES // 2**20} MB.")
    try:
        if content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            return codec.parse(content)
        return codec.check(_from_yaml(content))
    except JsonError as error:
        raise OpenApiError(f"The document cannot be read: {error}") from None


def _from_yaml(content: bytes) -> Json:
    import yaml

    left = _MOST_VALUES

    def plain(node: yaml.Node) -> Json:
        """By JSON's rules, as OpenAPI asks: `no` and `2024-01-01` are text, and so is every key."""
        nonlocal left
        if (left := left - 1) < 0:
            raise JsonError("its aliases expand to too many values")
        if isinstance(node, yaml.SequenceNode):
            return [plain(member) for member in node.value]
        if isinstance(node, yaml.MappingNode):
            members = {str(key.value): plain(value) for key, value in node.value}
            merged = members.pop("<<", [])
            for other in merged if isinstance(merged, list) else [merged]:
                members = other | members
            return members
        assert isinstance(node, yaml.ScalarNode)
        if not node.style and re.fullmatch(r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?", node.value):
            return codec.parse(node.value)
        return node.value

    try:
        root = yaml.compose(content, Loader=yaml.SafeLoader)
        return plain(root) if root else None
    except (yaml.YAMLError, TypeError) as error:
        raise JsonError(" ".join(str(error).replace('in "<byte string>",', "at").split())) from None
    except RecursionError:
        raise JsonError("it is nested too deeply") from None


def _operation(document: JsonObject, path: str, item: JsonObject, method: str) -> Operation:
    described = item[method]
    words = re.findall(r"[A-Za-z0-9]+", str(described.get("operationId") or f"{method} {path}"))
    operation = Operation(
        name="_".join(words)[:100],
        method=method.upper(),
        path=path,
        description=str(described.get("summary") or described.get("description") or "")[:1000],
        config={"method": method.upper(), "path": path},
    )
    try:
        _describe_arguments(document, operation, item, described)
        operation.result_schema = _result_schema(document, described)
    except OpenApiError as error:
        operation.problem = str(error)
    except (AttributeError, KeyError, TypeError, RecursionError):
        operation.problem = "Its description does not follow OpenAPI 3."
    return operation


def _describe_arguments(
    document: JsonObject, operation: Operation, item: JsonObject, described: JsonObject
) -> None:
    listed = [
        follow(document, one)
        for one in item.get("parameters", []) + described.get("parameters", [])
    ]
    properties: JsonObject = {name: {} for name in PARAMETER.findall(operation.path)}
    required = list(properties)
    for (place, name), parameter in {(one["in"], one["name"]): one for one in listed}.items():
        if place not in ("path", "query"):
            # An argument never sets a header. The admin can give the connection a fixed one.
            continue
        told = {"description": parameter["description"]} if "description" in parameter else {}
        properties[name] = parameter.get("schema", {}) | told
        if place == "query":
            operation.config.setdefault("in_query", []).append(name)
            required += [name] if parameter.get("required") else []
    is_closed = True
    if "requestBody" in described:
        if (body := _json_schema(follow(document, described["requestBody"]))) is None:
            raise OpenApiError("It takes a form or a file, and tools send only JSON.")
        fields = follow(document, body).get("properties")
        is_flat = operation.method not in ("GET", "DELETE") and isinstance(fields, dict)
        if is_flat and properties.keys().isdisjoint(fields):
            writable = {k: v for k, v in fields.items() if not follow(document, v).get("readOnly")}
            properties |= writable
            required += [
                name for name in follow(document, body).get("required", []) if name in writable
            ]
            is_closed = not follow(document, body).get("additionalProperties")
        else:
            operation.config["body_argument"] = "body"
            properties["body"] = body
            required.append("body")
    schema = {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}
    operation.args_schema = self_contained(
        document, schema | {"additionalProperties": not is_closed}
    )


def _result_schema(document: JsonObject, described: JsonObject) -> JsonObject:
    successes = [
        _json_schema(follow(document, response))
        for status, response in described.get("responses", {}).items()
        if status.startswith("2")
    ]
    if not successes or not all(successes):
        return {}
    return self_contained(document, successes[0] if len(successes) == 1 else {"anyOf": successes})


def _json_schema(holder: JsonObject) -> Json:
    for media_type, media in holder.get("content", {}).items():
        if "json" in media_type or media_type == "*/*":
            return media.get("schema", {})
    return None
