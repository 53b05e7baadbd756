"""The steps of a document as it is written, valid or not, and as the canvas shows them."""

from collections.abc import Iterator
from dataclasses import dataclass

from agentrun_web.language.codec import Json, JsonObject, pointer_step


@dataclass(eq=False)
class Step:
    pointer: str
    node: JsonObject
    owner: "Step | None"
    lane: str
    """The pointer from its owner to the body that it is in."""
    schemas: JsonObject

    @property
    def kind(self) -> str:
        return str(self.node.get("node"))

    @property
    def label(self) -> str:
        return str(self.node.get("label") or self.kind)

    def owners(self) -> Iterator["Step"]:
        if self.owner:
            yield self.owner
            yield from self.owner.owners()


def fields_of(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def steps_of(document: Json) -> list[Step]:
    """In reading order. A chain that is a whole body is not a step."""
    written = fields_of(document)
    return list(_in_lane(written.get("root"), None, "/root", fields_of(written.get("schemas"))))


def without_bodies(node: JsonObject) -> JsonObject:
    own = {name: value for name, value in node.items() if name not in _body_fields(node)}
    match node:
        case {"node": "route", "branches": dict(branches)}:
            own["branches"] = {name: _less(way, "body") for name, way in branches.items()}
        case {"node": "parallel", "branches": list(branches)}:
            own["branches"] = len(branches)
        case {"node": "workflow", "workflow": dict(child)}:
            own["workflow"] = _less(child, "root")
    return own


def _less(value: Json, field: str) -> JsonObject:
    return {name: member for name, member in fields_of(value).items() if name != field}


def _body_fields(node: JsonObject) -> tuple[str, ...]:
    match node.get("node"):
        case "chain":
            return ("steps",)
        case "if":
            return ("then", "else")
        case "try":
            return ("body", "else")
        case "map" | "loop":
            return ("body",)
    return ()


def _bodies(node: JsonObject) -> list[tuple[str, Json]]:
    match node:
        case {"node": "chain", "steps": list()}:
            return [("", node)]
        case {"node": "route", "branches": dict(branches)}:
            return [
                (f"/branches{pointer_step(name)}/body", fields_of(way).get("body"))
                for name, way in branches.items()
            ]
        case {"node": "parallel", "branches": list(branches)}:
            return [(f"/branches/{index}", body) for index, body in enumerate(branches)]
        case {"node": "workflow", "workflow": dict(child)}:
            return [("/workflow/root", child.get("root"))]
    return [(f"/{name}", node.get(name)) for name in _body_fields(node)]


def _in_lane(body: Json, owner: Step | None, lane: str, schemas: JsonObject) -> Iterator[Step]:
    pointer = (owner.pointer if owner else "") + lane
    match body:
        case {"node": "chain", "steps": list(nodes)}:
            placed = [(f"{pointer}/steps/{index}", node) for index, node in enumerate(nodes)]
        case _:
            placed = [] if body is None else [(pointer, body)]
    for place, node in placed:
        step = Step(place, fields_of(node), owner, lane, schemas)
        yield step
        child = fields_of(step.node.get("workflow"))
        for inner_lane, inner in _bodies(step.node):
            yield from _in_lane(inner, step, inner_lane, fields_of(child.get("schemas", schemas)))
