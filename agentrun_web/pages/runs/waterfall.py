"""Where a run's time went: one bar for each step, from its first event to its last."""

import time
from dataclasses import dataclass

from agentrun_web.language.document import walk_nodes
from agentrun_web.runs.models import Run
from agentrun_web.runs.visits import visits_by_node
from agentrun_web.workflows.versions import program_of


@dataclass
class Bar:
    pointer: str
    label: str
    depth: int
    visits: int
    seconds: float
    mean_seconds: float
    left: float
    width: float
    """Like `left`, in percent of the whole run."""


def bars_of(run: Run) -> list[Bar]:
    visited = visits_by_node(run.pk)
    began_us = run.created_at.timestamp() * 1e6
    ended_us = (run.finished_at.timestamp() if run.finished_at else time.time()) * 1e6
    percent_per_us = 100 / max(ended_us - began_us, 1)
    waiting = set(run.reviews.filter(status="open").values_list("execution_path", flat=True))
    bars: list[Bar] = []
    enclosing: list[str] = []
    for pointer, node in walk_nodes(program_of(run.version.digest).document):
        if not (visits := visited.get(pointer)):
            continue
        enclosing = [one for one in enclosing if pointer.startswith(f"{one}/")]
        spans = [(v.began_us, ended_us if v.path in waiting else v.ended_us) for v in visits]
        first, last = min(span[0] for span in spans), max(span[1] for span in spans)
        bars.append(
            Bar(
                pointer=pointer,
                label=getattr(node, "label", ""),
                depth=min(len(enclosing), 4),
                visits=len(visits),
                seconds=(last - first) / 1e6,
                mean_seconds=sum(end - start for start, end in spans) / len(spans) / 1e6,
                left=min((first - began_us) * percent_per_us, 99.5),
                width=max((last - first) * percent_per_us, 0.5),
            )
        )
        enclosing.append(pointer)
    return bars
