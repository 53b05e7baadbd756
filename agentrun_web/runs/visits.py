"""When a run was at each node. It reads no payloads, so it is quick and survives an erasure."""

from dataclasses import dataclass

from django.db.models import Max, Min

from agentrun_web.language.paths import node_pointer
from agentrun_web.runs import events
from agentrun_web.runs.events import Event
from agentrun_web.runs.models import EventRow


@dataclass(slots=True)
class Visit:
    path: str
    first_seq: int
    last_seq: int
    began_us: int
    ended_us: int


def visits_by_node(run_id: str, pointer: str = "") -> dict[str, list[Visit]]:
    """By JSON Pointer, each in the order of its items and turns. With `pointer`, only that node."""
    rows = EventRow.objects.filter(run_id=run_id).exclude(path="")
    if pointer:
        rows = rows.filter(path__endswith=pointer.rpartition("/body")[2] or "/body")
    spans = rows.values_list("path").annotate(Min("seq"), Max("seq"), Min("at_us"), Max("at_us"))
    nodes: dict[str, list[Visit]] = {}
    for span in spans:
        visit = Visit(*span)
        node = node_pointer(visit.path)
        # An agent's tool calls have the pointer of its step, but are no visits of their own.
        if pointer in ("", node) and visit.path.endswith(node.rpartition("/body")[2]):
            nodes.setdefault(node, []).append(visit)
    for visits in nodes.values():
        visits.sort(key=lambda visit: [int(n) for n in visit.path.split("/") if n.isdecimal()])
    return nodes


def events_during(run_id: str, visit: Visit, *, until_seq: int, most: int) -> list[Event]:
    """The visit's own events, with those of an agent's tool calls."""
    last_seq = min(until_seq, visit.last_seq) if until_seq else visit.last_seq
    rows = EventRow.objects.filter(run_id=run_id, seq__range=(visit.first_seq, last_seq))
    own = rows.filter(path=visit.path) | rows.filter(path__startswith=f"{visit.path}/turns/")
    newest = events.load(own.order_by("-seq")[:most])
    return newest[::-1]


def last_seq_of(run_id: str) -> int:
    last: int = EventRow.objects.filter(run_id=run_id).aggregate(last=Max("seq"))["last"]
    return last
