"""The work that is done under fault, and what must come of each run."""

from dataclasses import dataclass

from tests.connections.documents import agent, with_models
from tests.support.build import call, chain, child, each, flow, review


def _pay(what):
    return call("pay", "pay", {"payment": f"{{case}} {what}"})


_APPROVED_BY_CHILD = child(flow(review("ask"), _pay("by child")), {"case": "{case}"})
DOCUMENTS = {
    "map": flow(_pay("first"), each("items", _pay("item {item}")), _pay("last")),
    "child": flow(_pay("first"), _APPROVED_BY_CHILD, _pay("last")),
    "agent": with_models(_pay("first"), agent(tools=["pay"]), _pay("last")),
    "reviews": flow(_pay("first"), each("items", chain(review("ask"), _pay("item {item}")))),
}


@dataclass
class Case:
    name: str
    workflow: str
    items: list[int]
    verdict: str
    run_id: str | None = None
    """Set once the server has acknowledged the run."""

    @classmethod
    def drawn(cls, number, random):
        workflow = random.choice(list(DOCUMENTS))
        is_rejected = workflow == "child" and random.random() < 0.2
        items = list(range(random.randint(1, 3)))
        return cls(f"case-{number}", workflow, items, "reject" if is_rejected else "approve")

    @property
    def status(self):
        return "complete" if self.verdict == "approve" else "rejected"

    @property
    def payments(self):
        per_item = [f"item {item}" for item in self.items]
        later = {
            "map": [*per_item, "last"],
            "child": ["by child", "last"] if self.verdict == "approve" else [],
            "agent": ["by agent", "last"],
            "reviews": per_item,
        }
        return [f"{self.name} {what}" for what in ["first", *later[self.workflow]]]
