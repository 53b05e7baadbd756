"""The branches of a document, and which of them a run took."""

from collections.abc import Iterable
from dataclasses import dataclass

from agentrun_web.language import nodes
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.document import Document, walk_nodes
from agentrun_web.language.paths import node_pointer


@dataclass(frozen=True)
class Branch:
    path: str
    """The JSON Pointer to the step that chooses."""
    label: str
    name: str
    way: str
    """The name in words."""


def branches_of(document: Document) -> list[Branch]:
    return [
        Branch(pointer, node.label, name, way)
        for pointer, node in walk_nodes(document)
        if not isinstance(node, nodes.Chain)
        for name, way in _ways(node).items()
    ]


def _ways(node: nodes.Node) -> dict[str, str]:
    match node:
        case nodes.If():
            return {"then": "yes", "else": "no"}
        case nodes.JudgedRoute() | nodes.ValueRoute():
            return {name: name for name in node.branches}
        case nodes.Try():
            return {"body": "it works", "else": "it fails"}
        case nodes.Escalate() if node.when:
            return {"fired": "a person is asked", "skipped": "nobody is asked"}
    return {}


def branches_taken(events: Iterable[JsonObject]) -> set[tuple[str, str]]:
    """Each is a `Branch`'s path and name."""
    taken, bodies, caught = set[tuple[str, str]](), set[str](), set[str]()
    for event in events:
        path, detail = event["executionPath"], event["detail"]
        match event["type"]:
            case "if.evaluated":
                taken.add((node_pointer(path), detail["taken"]))
            case "route.chosen":
                taken.add((node_pointer(path), detail["value"]["taken"]))
            case "escalate.evaluated":
                taken.add((node_pointer(path), "fired" if detail["fired"] else "skipped"))
            case "try.caught":
                taken.add((node_pointer(path), "else"))
                caught.add(path)
        if detail.get("status", "ok") == "ok" and event["type"] != "node.start":
            # A `try` that works has no event of its own, but the steps inside it have.
            while "/body" in path:
                bodies.add(path := path.rpartition("/body")[0])
    return taken | {(node_pointer(path), "body") for path in bodies - caught}
