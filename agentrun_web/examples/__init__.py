"""Example workflows, each with scripted cases. Their people and companies are made up."""

from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject


@dataclass(frozen=True)
class Example:
    slug: str
    title: str
    description: str

    @cached_property
    def document(self) -> JsonObject:
        return dict(self._read("json"))

    @cached_property
    def cases(self) -> list[JsonObject]:
        """Each is `{name, input, fixtures, expect}`."""
        return list(self._read("cases.json"))

    def _read(self, suffix: str) -> Json:
        return codec.decode((files(__name__) / f"{self.slug}.{suffix}").read_bytes())


EXAMPLES = [
    Example(
        "support",
        "Support request",
        "Answers from the help articles, lets an agent look further, and asks a person the rest.",
    ),
    Example(
        "research",
        "Research a question",
        "Splits a question, researches the parts at once, and writes a cited report.",
    ),
    Example(
        "refunds",
        "Refund an order",
        "Checks each line against the policy, has large ones reviewed, and then pays.",
    ),
    Example(
        "invoice",
        "Invoice approval",
        "Reads an invoice, checks it against its purchase order, and pays once it is approved.",
    ),
    Example(
        "customer-check",
        "Customer check",
        "Screens a company's directors, and lets a reviewer clear, refuse or ask for documents.",
    ),
]
