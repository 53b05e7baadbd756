"""Writing to the state, and keeping track of what depends on a value that a reviewer can edit."""

from dataclasses import replace

from agentrun_web.language.checker.shapes import Shape, Slot, with_slots
from agentrun_web.language.checker.survey import Spot


def write(spot: Spot, state: Shape, shapes: dict[str, Shape], *, derived: bool = False) -> Shape:
    """`derived` values follow from what the step read, and from nothing else."""
    sources = (spot.source,)
    made_from = editable_inputs(spot, state) if derived else frozenset()
    slots = {
        key: Slot(shape, True, sources, None, made_from) for key, shape in shapes.items() if key
    }
    return with_slots(state, slots)


def editable_inputs(spot: Spot, state: Shape) -> frozenset[str]:
    """The editable paths that the step has read, itself or through earlier calculations."""
    inputs: set[str] = set()
    for path in spot.paths if spot.survey.editable else ():
        inputs |= spot.survey.editable_near(path)
        if slot := state.fields.get(path.partition(".")[0]):
            inputs |= slot.made_from
    return frozenset(inputs)


def relying(spot: Spot, state: Shape) -> Shape:
    """The state after a step has chosen its way by what it read."""
    for path in editable_inputs(spot, state):
        key = path.partition(".")[0]
        if (slot := state.fields.get(key)) and all(path != one for one, _ in slot.relied_on):
            slot = replace(slot, relied_on=slot.relied_on | {(path, spot.label)})
            state = with_slots(state, {key: slot})
    return state
