"""The code and the sentence for each way in which a document can miss its models."""

from collections.abc import Iterable

from pydantic_core import ErrorDetails

from agentrun_web.language.codec import Json
from agentrun_web.language.fields import NOT_BLANK
from agentrun_web.language.issues import did_you_mean, listed
from agentrun_web.language.nodes import NODE_KINDS
from agentrun_web.language.predicates import PREDICATES

_TYPES = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "yes or no",
    "list_type": "a list",
    "dict_type": "a set of named fields",
    "model_type": "a set of named fields",
}
_BOUNDS = {
    "greater_than": "more than",
    "greater_than_equal": "at least",
    "less_than": "less than",
    "less_than_equal": "at most",
}
_PATTERNS = {
    "provider": "start with a small letter and hold only small letters, digits and _ : . -",
    "env": "have names made of capital letters, digits and underscores",
}


def foreign_key(owner: str, key: str, known: Iterable[str]) -> tuple[str, str]:
    code, thing = {
        "document": ("SHAPE_INVALID", "A workflow"),
        "node": ("NODE_KEY_UNKNOWN", "This step"),
        "predicate": ("PREDICATE_INVALID", "This condition"),
    }[owner]
    return code, f'{thing} has no setting "{key}".' + did_you_mean(key, known)


def unknown_node(written: Json) -> tuple[str | None, str, str]:
    """The field at fault, the code and the sentence."""
    match written:
        case None:
            return None, "NODE_KIND_UNKNOWN", "There is no step here yet. Add one."
        case {"node": "call"}:
            message = 'Say what this step calls: "via" must be tool, executor or shell.'
            return "via", "NODE_FIELD_INVALID", message
        case {"node": str(kind)}:
            message = f'There is no kind of step called "{kind}".' + did_you_mean(kind, NODE_KINDS)
            return "node", "NODE_KIND_UNKNOWN", message
        case dict():
            return "node", "NODE_KIND_UNKNOWN", "This step does not say what kind of step it is."
    return None, "SHAPE_INVALID", "This is not a step: a step is a set of named fields."


def unknown_predicate(written: Json) -> str:
    match written:
        case {"predicate": str(name)}:
            return f'There is no kind of condition called "{name}".' + did_you_mean(
                name, PREDICATES
            )
    return "Choose a condition."


def misfit(owner: str, field: str, title: str, errors: list[ErrorDetails]) -> tuple[str, str]:
    """For one field. A field that may be of several types has an error for each."""
    name = field.rsplit("/", 1)[-1]
    telling = next((error for error in errors if not _is_wrong_type(error)), None)
    if telling is None:
        wanted = dict.fromkeys(_TYPES[error["type"]] for error in errors)
        if "a number" in wanted:
            wanted.pop("a whole number", None)
        in_member = isinstance(errors[0]["loc"][-1], int) or name == "env"
        subject = f'Each entry of "{title}"' if in_member else f'"{title}"'
        return "SHAPE_INVALID", f"{subject} must be {listed(wanted)}."
    if field == "/steps" and telling["type"] == "too_short":
        return _code(owner, field), "Add at least one step."
    return _code(owner, field), f'"{title}" {_demand(name, telling)}.'


def _is_wrong_type(error: ErrorDetails) -> bool:
    is_fraction = error["type"] == "int_type" and isinstance(error["input"], float)
    return error["type"] in _TYPES and not is_fraction


def _code(owner: str, field: str) -> str:
    if owner == "predicate":
        return "PREDICATE_INVALID"
    if owner == "document":
        return "SCHEMA_INVALID" if field == "/schemas" else "WORKFLOW_FIELD_INVALID"
    if field in ("/steps", "/branches"):
        return "STRUCTURE_INVALID"
    return "SHAPE_INVALID" if field == "/label" else "NODE_FIELD_INVALID"


def _demand(name: str, error: ErrorDetails) -> str:
    kind, limits = error["type"], error.get("ctx", {})
    if kind in ("missing", "string_too_short") or limits.get("pattern") == NOT_BLANK:
        return "needs to be filled in"
    if kind in _BOUNDS:
        return f"must be {_BOUNDS[kind]} {next(iter(limits.values())):g}"
    match kind:
        case "literal_error":
            return "must be " + str(limits["expected"]).replace("'", '"')
        case "too_short" if limits["min_length"] == 1:
            return "needs at least one entry"
        case "too_short":
            return f"needs at least {limits['min_length']} entries"
        case "too_long":
            return f"can have at most {limits['max_length']} entries"
        case "string_pattern_mismatch":
            return "must " + _PATTERNS.get(name, "be a number, or one value such as {amount}")
        case "int_type":
            return "must be a whole number"
    return "cannot be used as it is written"
