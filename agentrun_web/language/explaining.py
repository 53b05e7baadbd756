"""A condition in plain words. With a state: what was really there, as `{text, holds, parts?}`."""

import re

from agentrun_web.language import predicates as p
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.failures import Failure
from agentrun_web.language.formulas import (
    Circumstances,
    compile_condition,
    compile_formula,
    count_of,
    tested_path,
)
from agentrun_web.language.operations import KIND_WORDS, ORDERINGS, plain
from agentrun_web.language.paths import ABSENT, resolve
from agentrun_web.language.placeholders import WHOLE_PLACEHOLDER, needed_paths
from agentrun_web.language.quotes import missing_quotes
from agentrun_web.language.values import is_number

_CONFIDENCE = re.compile(r"\$answers\.(confidence\.|min_confidence|answers\.[^.]+\.confidence)")
_RELATIONS = {
    "=": ("is", "is not"),
    "!=": ("is not", "is"),
    "<": ("is under", "is at least"),
    "<=": ("is at most", "is over"),
    ">": ("is over", "is at most"),
    ">=": ("is at least", "is under"),
    "contains": ("contains", "does not contain"),
    "starts_with": ("starts with", "does not start with"),
}
_SIGNS = {"add": " + ", "subtract": " − ", "multiply": " × ", "divide": " ÷ "}
_OF_A_LIST = {"sum": "sum", "count": "number", "min": "least", "max": "greatest", "first": "first"}
_LONGEST_TEXT = 80


def path_in_words(path: str) -> str:
    if _CONFIDENCE.search(path):
        return "confidence"
    return re.sub(r"[._$]+", " ", path).strip() or "the value"


def formula_in_words(formula: Json, *, is_inner: bool = False) -> str:
    match formula:
        case str() if alone := WHOLE_PLACEHOLDER.fullmatch(formula):
            return path_in_words(alone[1])
        case {"op": "abs", "args": [{"op": "subtract", "args": [one, other]}]}:
            return f"the gap between {formula_in_words(one)} and {formula_in_words(other)}"
        case {"op": "multiply", "args": [whole, float(share)]} if 0 < share < 1:
            return f"{share * 100:g}% of {formula_in_words(whole, is_inner=True)}"
        case {"op": "round", "args": [inner, *_]}:
            return f"{formula_in_words(inner, is_inner=True)}, rounded"
        case {"op": str(op), "args": [listed]} if op in _OF_A_LIST:
            return f"the {_OF_A_LIST[op]} of {formula_in_words(listed)}"
        case {"op": str(op), "args": list(arguments)} if op in _SIGNS:
            text = _SIGNS[op].join(formula_in_words(one, is_inner=True) for one in arguments)
            return f"({text})" if is_inner else text
        case {"op": "each", "args": [listed], "formula": inner}:
            return f"{formula_in_words(inner).removeprefix('item ')} in {formula_in_words(listed)}"
        case {"op": str(op), "args": [_, *_] as given}:
            return f"{op.replace('_', ' ')} ({', '.join(map(formula_in_words, given))})"
        case {"op": str(op)}:
            return op
    return value_in_words(formula)


def value_in_words(value: Json) -> str:
    if value is ABSENT or value is None:
        return "missing" if value is ABSENT else "empty"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return f"“{value[:_LONGEST_TEXT]}{'…' * (len(value) > _LONGEST_TEXT)}”"
    if isinstance(value, list):
        return f"a list of {len(value):,}"
    return f"{value:,}" if is_number(value) else KIND_WORDS["object"]


def condition_in_words(predicate: p.Predicate, *, holds: bool = True) -> str:
    """What it demands, or with `holds` false the opposite."""
    match predicate:
        case p.Not():
            return condition_in_words(predicate.of, holds=not holds)
        case p.All() | p.Any():
            joint = " and " if isinstance(predicate, p.All) == holds else " or "
            parts = [(one, condition_in_words(one, holds=holds)) for one in predicate.of]
            return joint.join(f"({text})" if hasattr(one, "of") else text for one, text in parts)
        case p.Compare():
            left, right = map(formula_in_words, (predicate.left, predicate.right))
            return f"{left} {_RELATIONS[predicate.op][not holds]} {right}"
        case p.Ask():
            return (
                f"the judge {'says' if holds else 'does not say'} yes to “{predicate.instructions}”"
            )
        case p.QuoteMissing():
            return "a quote is not in its sources" if holds else "every quote is in its sources"
    verb = "is" if holds else "is not"
    return f"{path_in_words(tested_path(predicate))} {verb} {_demand(predicate)}"


def _demand(predicate: p.Predicate) -> str:
    match predicate:
        case p.FieldEquals():
            return value_in_words(predicate.value)
        case p.In():
            return "one of " + ", ".join(map(value_in_words, predicate.values[:12]))
        case p.Gte() | p.CountGte():
            return f"at least {predicate.n:,}"
        case p.Lt():
            return f"under {predicate.n:,}"
        case p.FieldType():
            return KIND_WORDS[predicate.type]
    return "yes" if isinstance(predicate, p.FieldTrue) else "empty"


def explain(predicate: p.Predicate, state: JsonObject, given: Circumstances) -> JsonObject:
    """For any condition but `ask`."""
    try:
        held = compile_condition(predicate)(state, given)
    except Failure as failure:  # a part that the run never needed to test
        return {"text": failure.message, "holds": False}
    match predicate:
        case p.Not():
            return explain(predicate.of, state, given) | {"holds": held}
        case p.All() | p.Any():
            parts = [explain(part, state, given) for part in predicate.of]
            telling = [part for part in parts if part["holds"] == held] or parts
            text = "; ".join(part["text"] for part in telling)
            return {"text": text, "holds": held, "parts": parts}
        case p.Compare():
            text = _comparison(predicate, state, given, held)
        case p.QuoteMissing() if held:
            quotes = ", ".join(map(value_in_words, missing_quotes(predicate, state)[:5]))
            text = f"not found in the sources: {quotes}"
        case p.QuoteMissing() | p.Ask():
            text = condition_in_words(predicate, holds=held)
        case _:
            name, value = (
                path_in_words(tested_path(predicate)),
                resolve(state, tested_path(predicate)),
            )
            shown = value_in_words(count_of(value) if isinstance(predicate, p.CountGte) else value)
            text = f"{name} is {shown}"
            if isinstance(predicate, p.Gte | p.Lt) and _falls_short(name, value, predicate.n):
                text = _shortfall(value, predicate.n)
            elif shown != _demand(predicate):
                text += f", which is {'' if held else 'not '}{_demand(predicate)}"
    return {"text": text, "holds": held}


def _comparison(predicate: p.Compare, state: JsonObject, given: Circumstances, held: bool) -> str:
    sides = predicate.left, predicate.right
    left, right = (plain(compile_formula(side)(state, given)) for side in sides)
    name, other = map(formula_in_words, sides)
    if predicate.op in ORDERINGS and _falls_short(name, left, right):
        return _shortfall(left, right)
    relation = _RELATIONS[predicate.op][not held]
    if needed_paths(predicate.right):
        other += f" ({value_in_words(right)})"
    elif relation == "is":
        return f"{name} is {other}"
    return f"{name} is {value_in_words(left)}, which {relation} {other}"


def _falls_short(name: str, value: Json, limit: Json) -> bool:
    return name == "confidence" and is_number(value) and is_number(limit) and value < limit


def _shortfall(confidence: float, limit: float) -> str:
    def shown(value: float) -> str:
        return f"{value:.2f}" if round(value, 2) == value else f"{value:.6g}"

    return f"confidence {shown(confidence)}, needed {shown(limit)}"
