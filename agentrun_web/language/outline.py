"""A document at a glance: its steps, and what it needs of a host."""

from agentrun_web.language import nodes as n
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.document import Document, walk_nodes
from agentrun_web.language.model_steps import Prompted
from agentrun_web.language.predicates import Ask


def asks_judge(node: n.Node) -> bool:
    condition = getattr(node, "when", None) or getattr(node, "until", None)
    is_judged = isinstance(node, n.Judge | n.Pick | n.Sift | n.JudgedRoute)
    return is_judged or isinstance(condition, Ask) or bool(getattr(node, "verify", None))


def sections_named_by(step: Prompted) -> list[str]:
    return [step.sop_section] if isinstance(step.sop_section, str) else step.sop_section or []


def outline_of(document: Document) -> JsonObject:
    steps: list[JsonObject] = []
    around: list[str] = []
    needs: dict[str, list[str]] = {
        name: [] for name in ("tools", "models", "procedures", "commands")
    }
    for pointer, node in walk_nodes(document):
        if isinstance(node, n.Chain):
            continue
        around = [one for one in around if pointer.startswith(f"{one}/")]
        steps.append(
            {"path": pointer, "kind": node.node, "label": node.label, "depth": len(around)}
        )
        around.append(pointer)
        needs["models"] += ["a judge"] * asks_judge(node)
        if isinstance(node, Prompted):
            needs["models"].append("an agent")
            needs["tools"] += node.tools or ()
            needs["procedures"] += sections_named_by(node)
        elif isinstance(node, n.ToolCall):
            needs["tools"].append(node.tool)
        elif isinstance(node, n.ShellCall):
            needs["commands"].append(node.command)
    unique = {name: list(dict.fromkeys(values)) for name, values in needs.items()}
    return {"name": document.name, "steps": steps, "needs": unique}
