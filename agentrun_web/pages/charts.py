"""Bar charts of a workflow's days, as numbers for an SVG that is 100 units high."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from agentrun_web.pages.runs.wording import counted, dollars, duration
from agentrun_web.runs.figures import Figures

_STACKED = ("complete", "rejected", "failed", "cancelled")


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
    blocks: list[Block]


def charts_of(whole: Figures, days: dict[date, Figures]) -> list[Chart]:
    def chart(
        title: str,
        total: float,
        parts: Callable[[Figures], dict[str, float]],
        in_words: Callable[[float], str],
    ) -> Chart:
        stacks = {day: parts(figures) for day, figures in days.items()}
        highest = max(sum(stack.values()) for stack in stacks.values())
        blocks = []
        for x, (day, stack) in enumerate(stacks.items()):
            y = 100.0
            for kind, amount in stack.items():
                if amount:
                    y -= (height := amount / highest * 100)
                    tip = f"{day.day} {day:%B}: {in_words(amount)} {kind}".strip()
                    blocks.append(Block(x, y, height, kind, tip))
        return Chart(title, in_words(total), in_words(highest) if highest else "", blocks)

    return [
        chart(
            "Runs that ended",
            whole.runs,
            lambda day: {status: day.statuses[status] for status in _STACKED},
            lambda runs: counted(int(runs), "run"),
        ),
        chart(
            "Mean time, start to end",
            whole.mean_seconds,
            lambda day: {"": day.mean_seconds},
            duration,
        ),
        chart("Cost of models", whole.cost_usd, lambda day: {"": day.cost_usd}, dollars),
    ]
