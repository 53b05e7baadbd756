"""The language as a JSON Schema. `python -m agentrun_web.language.json_schema` prints it."""

import json

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from agentrun_web.language.codec import JsonObject
from agentrun_web.language.nodes import Document


class _Generator(GenerateJsonSchema):
    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        # None stands for a field that is left out, and is not a value to offer.
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def document_schema() -> JsonObject:
    schema = Document.model_json_schema(schema_generator=_Generator)
    return {"$schema": _Generator.schema_dialect, **schema}


if __name__ == "__main__":
    print(json.dumps(document_schema(), indent=2, ensure_ascii=False))
