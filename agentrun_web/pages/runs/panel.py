"""The step that is chosen on a run's canvas."""

from agentrun_web.language.codec import JsonObject
from agentrun_web.language.document import walk_nodes
from agentrun_web.pages.runs import wording
from agentrun_web.pages.runs.step import step_of, values_named_by
from agentrun_web.runner.recalling import state_at
from agentrun_web.runs.events import events_of
from agentrun_web.runs.models import Run
from agentrun_web.runs.visits import events_during, visits_by_node
from agentrun_web.workflows.versions import program_of

_MOST_EVENTS_SHOWN = 200
# What a step read is found by replaying the run, which a long one makes too slow for a click.
_MOST_EVENTS_REPLAYED = 5000


def panel_of(
    run: Run, pointer: str, number: int, path: str, *, until_seq: int
) -> JsonObject | None:
    """`number` counts the visits from 1; `path` names one instead."""
    node = dict(walk_nodes(program_of(run.version.digest).document)).get(pointer)
    if node is None:
        return None
    panel = {
        "pointer": pointer,
        "label": getattr(node, "label", ""),
        "kind": node.model_config.get("title"),
    }
    visits = [
        one
        for one in visits_by_node(run.pk, pointer).get(pointer, ())
        if one.first_seq <= until_seq
    ]
    if not visits:
        return panel
    named = (at for at, one in enumerate(visits, 1) if f"{path}/".startswith(f"{one.path}/"))
    number = min(number or next(named, 1), len(visits))
    visit = visits[number - 1]
    step = step_of(
        visit.path, events_during(run.pk, visit, until_seq=until_seq, most=_MOST_EVENTS_SHOWN)
    )
    if "input" not in step.sides and visit.first_seq <= _MOST_EVENTS_REPLAYED:
        state = state_at(run, visit.path, events_of(run.pk, limit=visit.first_seq))
        if read := state and values_named_by(
            node.model_dump(by_alias=True, exclude_unset=True), state
        ):
            step.sides["input"] = read
    return panel | {
        "step": step,
        "path": visit.path,
        "number": number,
        "visits": len(visits),
        "visit_name": wording.visit_name(visit.path),
        "seconds": (visit.ended_us - visit.began_us) / 1e6,
    }
