"""The OpenAPI document: what each endpoint says of its reply, and what holds for them all."""

from typing import Any

from ninja import NinjaAPI
from ninja.openapi.schema import OpenAPISchema
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from agentrun_web.api.replies import Problem
from agentrun_web.language.codec import JsonObject

_REFERENCE = "#/components/schemas/{model}"
_IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "A repeat with the same key gets what the first made; with another body, 422.",
    "schema": {"type": "string"},
}
_replies: list[type[BaseModel]] = [Problem]


def _reference(model: type[BaseModel]) -> JsonObject:
    return {"$ref": _REFERENCE.format(model=GenerateJsonSchema().normalize_name(model.__name__))}


def returns(
    reply: type[BaseModel] | str | None,
    *statuses: int,
    idempotent: bool = False,
    filters: type[BaseModel] | None = None,
) -> dict[str, Any]:
    """Options for a route. `reply` is a model, a media type, or None for no content."""
    content: JsonObject = {reply: {}} if isinstance(reply, str) else {}
    if isinstance(reply, type):
        _replies.append(reply)
        content = {"application/json": {"schema": _reference(reply)}}
    statuses = statuses or (200 if reply else 204,)
    extra: JsonObject = {"parameters": [_IDEMPOTENCY_KEY] * idempotent + _parameters(filters)}
    extra["x-content"] = content
    return {"response": dict.fromkeys(statuses, Any if reply else None), "openapi_extra": extra}


def _parameters(filters: type[BaseModel] | None) -> list[JsonObject]:
    whole = filters.model_json_schema() if filters else {}
    parameters = []
    for name, field in whole.get("properties", {}).items():
        schema = field["anyOf"][0]  # the other is null, for a filter that is left out
        schema = whole["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
        about = {"description": field["description"]} if "description" in field else {}
        parameters.append({"in": "query", "name": name, "schema": schema} | about)
    return parameters


class DescribedApi(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        document = super().get_openapi_schema(**options)
        models = [(model, "serialization") for model in dict.fromkeys(_replies)]
        definitions = models_json_schema(models, ref_template=_REFERENCE)[1]["$defs"]  # type: ignore[arg-type]
        document["components"]["schemas"] |= definitions
        refusal = {
            "description": "A problem document that says why",
            "content": {"application/problem+json": {"schema": _reference(Problem)}},
        }
        for methods in document["paths"].values():
            for operation in methods.values():
                operation["summary"] = operation["summary"].capitalize()
                if content := operation.pop("x-content", None):
                    for response in operation["responses"].values():
                        response["content"] = content
                operation["responses"]["4XX"] = refusal
        return document

    def get_openapi_operation_id(self, operation: Any) -> str:
        view = operation.view_func
        return f"{view.__module__.rpartition('.')[2]}_{view.__name__}"
