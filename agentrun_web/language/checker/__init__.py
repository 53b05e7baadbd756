"""Which values exist at each step, and of what types."""

from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.document import Document


def schema_at(document: Document, pointer: str, path: str) -> JsonObject:
    return {}


def values_at(document: Json, pointer: str) -> list[JsonObject]:
    return []
