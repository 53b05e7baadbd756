"""Which model to ask, and how to reach it."""

import os
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from agentrun_web.language.codec import JsonObject
from agentrun_web.language.failures import Failure

ModelKind: TypeAlias = Literal[
    "system_one",
    "anthropic",
    "openai",
    "google",
    "openai_compatible",
    "http_agent",
    "python_agent",
    "named",
]
"""A `named` model is a pydantic-ai name, whose key and address come from the environment."""

VENDOR_ADDRESSES = {
    "system_one": "https://api.typesafe.ai",
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "google": "https://generativelanguage.googleapis.com",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelSpec:
    name: str
    kind: ModelKind
    model: str = ""
    url: str = ""
    key: str = field(default="", repr=False)
    max_tokens: int | None = None
    input_price: float | None = None
    """US dollars for a million tokens, like `output_price`."""
    output_price: float | None = None

    @property
    def who(self) -> str:
        return f'The model "{self.name}"'

    @property
    def reads_pdfs(self) -> bool:
        """The vendors' own services do. A server that only imitates one is given the text."""
        vendor = self.model.partition(":")[0] if self.kind == "named" else self.kind
        is_imitated = (
            self.kind == "named" and vendor.startswith("openai") and "OPENAI_BASE_URL" in os.environ
        )
        return (
            vendor.startswith(("anthropic", "openai", "google"))
            and vendor != "openai_compatible"
            and not is_imitated
        )

    def bill(self, tokens_in: int, tokens_out: int, list_price: float | None = None) -> JsonObject:
        """A reply's `usage`, and its `cost_usd` if a price is known."""
        tokens_in, tokens_out = max(tokens_in, 0), max(tokens_out, 0)
        cost = list_price
        if self.input_price is not None or self.output_price is not None:
            cost = (
                tokens_in * (self.input_price or 0) + tokens_out * (self.output_price or 0)
            ) / 1e6
        usage = {"usage": {"input_tokens": tokens_in, "output_tokens": tokens_out}}
        return usage if cost is None else usage | {"cost_usd": max(cost, 0.0)}


def model_failure(message: str) -> Failure:
    return Failure("model_error", message, item_failure=True)
