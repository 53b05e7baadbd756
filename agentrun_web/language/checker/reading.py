"""Reading a path or filling in placeholders: the shape that results, and what could go wrong."""

import re
from typing import Literal, TypeAlias

from agentrun_web.language.checker.fit import in_words, is_file, is_known, unfit
from agentrun_web.language.checker.lookup import Found, lookup, segments_of
from agentrun_web.language.checker.shapes import (
    NULL,
    TEXT,
    TRUSTED,
    Shape,
    exactly,
    list_of,
    record,
    union,
)
from agentrun_web.language.checker.survey import Spot
from agentrun_web.language.codec import Json, pointer_step
from agentrun_web.language.issues import did_you_mean, listed
from agentrun_web.language.placeholders import PLACEHOLDER, RUN_ID, WHOLE_PLACEHOLDER
from agentrun_web.language.values import kind_of

Manner: TypeAlias = Literal["needed", "optional"]
_PLAIN = {"string": TEXT, "null": NULL} | {
    kind: Shape(frozenset({kind})) for kind in ("number", "boolean")
}
_DEEPEST_SAMPLED = 6
_LOOKALIKE = re.compile(r"\{\s*([\w$]+)[\w.$?\[\] -]{0,200}\}")


def read(spot: Spot, field: str, state: Shape, path: str, manner: Manner = "needed") -> Found:
    found = lookup(state, path)
    spot.paths.append(path)
    spot.survey.read_from.update(found.sources)
    if found.presence == "always" or spot.survey.rehearsing:
        return found
    if found.presence == "maybe":
        if manner == "needed":
            spot.warn(field, "VALUE_MAY_BE_MISSING", why_maybe(path, found))
    elif found.presence == "never" or found.parent.fields:
        spot.warn(field, "VALUE_UNKNOWN", why_not(path, found))
    elif manner == "needed":
        holder = _holder(path, found)
        subject = f'"{holder}"' if holder else "the workflow's input"
        message = f'"{path}" may not exist: nothing says which fields {subject} has.'
        spot.warn(field, "VALUE_UNDESCRIBED", f"{message} List them, so that this can be checked.")
    return found


def _holder(path: str, found: Found) -> str:
    return ".".join(segments_of(path)[: found.depth])


def why_not(path: str, found: Found) -> str:
    holder, name, parent = _holder(path, found), segments_of(path)[found.depth], found.parent
    hint = did_you_mean(name, parent.fields, f"{holder}." if holder else "")
    if not holder:
        return f'There is no value called "{name}" at this step.{hint}'
    if "object" in parent.kinds:
        names = listed((f'"{name}"' for name in parent.fields), "and")
        return f'"{holder}" has no field "{name}".' + (hint or f" It has {names}.")
    if "array" in parent.kinds:
        advice = f'Count it with a formula, or name an item by its number, as in "{holder}.0".'
        return f'"{holder}" is a list, so it has no field "{name}". {advice}'
    return f'"{holder}" is {in_words(parent)}, so it has no field "{name}".'


def why_maybe(path: str, found: Found) -> str:
    holder, name, parent = _holder(path, found), segments_of(path)[found.depth], found.parent
    slot = parent.fields.get(name)
    if len(parent.kinds) > 1:
        other = "empty" if "null" in parent.kinds else "of another kind"
        cause = f'"{holder}" can be {other}'
    elif "array" in parent.kinds:
        cause = f'the list "{holder}" can be ' + ("empty" if name == "0" else "shorter")
    elif slot and slot.sources:
        steps = listed(f'"{source.label}"' for source in slot.sources)
        cause = f"it comes from {steps}, and a run can get here another way"
    else:
        cause = f'"{name}" is not a required field' + (f' of "{holder}"' if holder else "")
    return f'"{path}" may be missing here: {cause}. Test for it first, or give it a default.'


def placeholder(spot: Spot, field: str, state: Shape, path: str, manner: Manner) -> Found:
    if path == RUN_ID:
        return Found("always", TEXT, (), state, 0)
    if path.startswith("state.") and lookup(state, path).presence in ("never", "undeclared"):
        path = path.removeprefix("state.")
    return read(spot, field, state, path, manner)


def value_shape(spot: Spot, field: str, state: Shape, value: Json, *, exact: bool = True) -> Shape:
    """In value mode. Unless `exact`, what is written out stands for any value of its kind."""
    if isinstance(value, dict):
        return record(
            {
                key: value_shape(spot, field + pointer_step(key), state, member, exact=exact)
                for key, member in value.items()
            }
        )
    if isinstance(value, list):
        members = [
            value_shape(spot, f"{field}/{index}", state, member, exact=exact)
            for index, member in enumerate(value)
        ]
        return list_of(union(members), len(members))
    if isinstance(value, str) and "{" in value:
        if whole := WHOLE_PLACEHOLDER.fullmatch(value):
            found = placeholder(spot, field, state, whole[1], "optional" if whole[2] else "needed")
            may_be_null = whole[2] and found.presence != "always"
            return union([found.shape, NULL]) if may_be_null else found.shape
        if text(spot, field, state, value, "needed"):
            return TEXT
    return exactly(value) if exact else _PLAIN[kind_of(value)]


def text(spot: Spot, field: str, state: Shape, written: str, manner: Manner) -> bool:
    """Check the placeholders inside some text, and say whether it has any."""
    paths = PLACEHOLDER.findall(written)
    for path in paths:
        if is_file(placeholder(spot, field, state, path, manner).shape):
            message = f'"{path}" is a file, and its content does not go into text.'
            spot.warn(field, "TYPE_MISMATCH", f'{message} Pass it alone, or use "{path}.name".')
    for match in _LOOKALIKE.finditer(written):
        is_meant = match[1] in state.fields or re.fullmatch(r"\{[\w.$]+-[\w.$-]+\}", match[0])
        if is_meant and not PLACEHOLDER.fullmatch(match[0]):
            cause = (
                'a "?" works only when nothing stands beside the braces'
                if WHOLE_PLACEHOLDER.fullmatch(match[0])
                else "only letters, digits, dots and underscores can stand between the braces"
            )
            spot.warn(field, "PLACEHOLDER_IGNORED", f"{match[0]} stays as it is written: {cause}.")
    return bool(paths)


def check_instructions(spot: Spot, field: str, state: Shape, instructions: str) -> None:
    for path in PLACEHOLDER.findall(instructions):
        if path.partition(".")[0] in state.fields:
            message = f"{{{path}}} is not filled in here: instructions are sent as written."
            advice = 'Add the value under "Information", and mention it by name.'
            spot.warn(field, "PLACEHOLDER_IGNORED", f"{message} {advice}")


def read_list(spot: Spot, state: Shape, path: str) -> Shape:
    shape = read(spot, "itemsPath", state, path).shape
    if path and is_known(shape) and shape.kinds != {"array"}:
        problem = f"is {in_words(shape)}" if "array" not in shape.kinds else "may not be one"
        spot.warn("itemsPath", "TYPE_MISMATCH", f'This step needs a list, but "{path}" {problem}.')
    return shape


def check_fit(
    spot: Spot, field: str, given: Shape, wanted: Shape, code: str, whose: str, written: Json = None
) -> None:
    """`whose` names the whole, as in 'the input of "Refund"'. A field in `written` is marked."""
    for place, problem in unfit(given, wanted):
        name = place.partition(".")[0]
        at = field + pointer_step(name) if isinstance(written, dict) and name in written else field
        subject = f'In {whose}, "{place}"' if place else whose[0].upper() + whose[1:]
        spot.warn(at, code, f"{subject} {problem}")


def shape_of_value(value: Json, depth: int = 0) -> Shape:
    """Of data, in which braces mean nothing. A list is judged by its first items."""
    if isinstance(value, dict) and depth < _DEEPEST_SAMPLED:
        return record({key: shape_of_value(member, depth + 1) for key, member in value.items()})
    if isinstance(value, list) and depth < _DEEPEST_SAMPLED:
        return list_of(union(shape_of_value(one, depth + 1) for one in value[:20]), len(value))
    return _PLAIN.get(kind_of(value), TRUSTED)
