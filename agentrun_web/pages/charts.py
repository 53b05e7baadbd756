"""Bar charts of days, as numbers for an SVG that is 100 units high."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date


@dataclass
class Block:
    x: int
    y: float
    height: float
    kind: str
    title: str


@dataclass
class Chart:
    title: str
    headline: str
    highest: str
    days: list[date]
    blocks: list[Block]


def day_chart(
    title: str,
    total: float,
    stacks: Mapping[date, Mapping[str, float]],
    in_words: Callable[[float], str],
) -> Chart:
    """Each day's stack has an amount for each kind of block."""
    highest = max(sum(stack.values()) for stack in stacks.values())
    blocks = []
    for x, (day, stack) in enumerate(stacks.items()):
        y = 100.0
        for kind, amount in stack.items():
            if amount:
                y -= (height := amount / highest * 100)
                tip = f"{day.day} {day:%B}: {in_words(amount)} {kind}".strip()
                blocks.append(Block(x, y, height, kind, tip))
    headline = in_words(total) if highest else "None yet"
    return Chart(title, headline, in_words(highest) if highest else "", list(stacks), blocks)
