"""The shapes of a document's schemas and of the host's tools, each worked out once."""

from agentrun_web.language.checker.schema_shapes import shape_of
from agentrun_web.language.checker.shapes import ANY, Shape
from agentrun_web.language.issues import ToolSignature
from agentrun_web.language.nodes import Document
from agentrun_web.language.schemas import SchemaError, bundle


class Catalog:
    def __init__(self, document: Document) -> None:
        self._schemas = document.schemas
        self._shapes: dict[str, Shape] = {}
        self._tools: dict[str, tuple[Shape, Shape]] = {}

    def shape(self, schema_id: str) -> Shape:
        """A schema that is unknown or broken may be anything: validation has reported it."""
        if schema_id not in self._shapes:
            try:
                self._shapes[schema_id] = shape_of(bundle(self._schemas, schema_id))
            except (KeyError, SchemaError):
                self._shapes[schema_id] = ANY
        return self._shapes[schema_id]

    def tool_shapes(self, tool: ToolSignature) -> tuple[Shape, Shape]:
        """Its arguments and its result."""
        if tool.name not in self._tools:
            self._tools[tool.name] = shape_of(tool.args_schema), shape_of(tool.result_schema)
        return self._tools[tool.name]

    def of_child(self, child: Document) -> "Catalog":
        catalog = Catalog(child)
        catalog._tools = self._tools
        return catalog
