"""Reading a document into its models, and going through its nodes."""

from collections.abc import Iterator

from agentrun_web.language.codec import Json, pointer_step
from agentrun_web.language.nodes import (
    Agent,
    Chain,
    Decide,
    Document,
    Escalate,
    Extract,
    FileArtifact,
    If,
    Judge,
    JudgedRoute,
    Loop,
    Map,
    Node,
    Parallel,
    Pick,
    ProseArtifact,
    Report,
    Try,
    ValueRoute,
    Workflow,
)

__all__ = [
    "Document",
    "children_of",
    "own_nodes",
    "parse_document",
    "unwrap_document",
    "walk_nodes",
    "written_keys",
]


def parse_document(written: Json) -> Document:
    """The models of a document that has passed validation."""
    return Document.model_validate(written)


def unwrap_document(written: Json) -> Json:
    """The workflow in a file, which AgentRun's own exports wrap in a `definition`."""
    match written:
        case {"definition": {"workflow": dict(workflow)}} if "root" not in written:
            return workflow
    return written


def children_of(node: Node) -> list[tuple[str, Node]]:
    """The nodes directly inside, each with its JSON Pointer from `node`."""
    match node:
        case Chain():
            return [(f"/steps/{index}", step) for index, step in enumerate(node.steps)]
        case Parallel():
            return [(f"/branches/{index}", body) for index, body in enumerate(node.branches)]
        case JudgedRoute() | ValueRoute():
            branches = node.branches.items()
            return [(f"/branches{pointer_step(name)}/body", way.body) for name, way in branches]
        case Map() | Loop():
            return [("/body", node.body)]
        case If():
            return [("/then", node.then), *([("/else", node.else_)] if node.else_ else [])]
        case Try():
            return [("/body", node.body), ("/else", node.else_)]
        case Workflow():
            return [("/workflow/root", node.workflow.root)]
    return []


def walk_nodes(document: Document) -> Iterator[tuple[str, Node]]:
    """Every node in reading order with its JSON Pointer, those of child workflows included."""
    pending: list[tuple[str, Node]] = [("/root", document.root)]
    while pending:
        pointer, node = pending.pop()
        yield pointer, node
        pending += [(pointer + step, child) for step, child in reversed(children_of(node))]


def own_nodes(root: Node, pointer: str) -> Iterator[tuple[str, Node]]:
    """Like `walk_nodes`, but it stays out of child workflows."""
    pending = [(pointer, root)]
    while pending:
        at, node = pending.pop()
        yield at, node
        if not isinstance(node, Workflow):
            pending += [(at + step, child) for step, child in reversed(children_of(node))]


def written_keys(node: Node) -> list[str]:
    """The keys of the state that this node itself declares that it writes."""
    match node:
        case Agent() | Decide() | Extract():
            key = node.as_ or node.label
            return [key, f"{key}$verify"] if node.verify else [key]
        case Judge() | Pick() | JudgedRoute() if node.as_:
            return [node.as_, f"{node.as_}$answers"]
        case Map() if node.failed_as:
            return [node.as_, node.failed_as]
        case Report() | ProseArtifact():
            return [node.as_ or "report_markdown"]
        case FileArtifact():
            return ["artifact"]
    declared = getattr(node.review if isinstance(node, Escalate) else node, "as_", None)
    return [declared] if declared else []
