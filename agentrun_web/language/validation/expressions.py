"""Rules for conditions and formulas that their models cannot state."""

from agentrun_web.language import predicates as p
from agentrun_web.language.codec import Json, pointer_step
from agentrun_web.language.drafts import read_predicate
from agentrun_web.language.issues import did_you_mean
from agentrun_web.language.operations import OPERATIONS, Operation
from agentrun_web.language.paths import within
from agentrun_web.language.validation.scope import At

_PREDICATE = "PREDICATE_INVALID"
_FORMULA = "FORMULA_INVALID"
_EXTRA_FIELD = {"filter": "where", "each": "formula"}


def check_predicate(at: At, field: str, predicate: p.Predicate | None, *, may_ask: bool) -> None:
    match predicate:
        case p.Ask() if not may_ask:
            message = "The judge cannot be asked here. Ask it in a step, and test its answer."
            at.refuse(field, message, _PREDICATE)
        case p.Not():
            check_predicate(at, f"{field}/of", predicate.of, may_ask=False)
        case p.All() | p.Any():
            for index, part in enumerate(predicate.of):
                check_predicate(at, f"{field}/of/{index}", part, may_ask=False)
        case p.Compare():
            check_formula(at, f"{field}/left", predicate.left)
            check_formula(at, f"{field}/right", predicate.right)
        case p.QuoteMissing(path=quotes):
            if any(within(page, quotes) or within(quotes, page) for page in predicate.pages):
                at.refuse(f"{field}/pages", "Quotes cannot be their own sources.", _PREDICATE)


def check_formula(at: At, field: str, formula: Json) -> None:
    if isinstance(formula, list) or (isinstance(formula, dict) and "op" not in formula):
        for key, member in enumerate(formula) if isinstance(formula, list) else formula.items():
            check_formula(at, field + pointer_step(key), member)
    elif isinstance(formula, dict):
        op, arguments = str(formula["op"]), formula.get("args", [])
        if op not in OPERATIONS:
            at.refuse(
                field, f'There is no operation "{op}".{did_you_mean(op, OPERATIONS)}', _FORMULA
            )
            return
        if not isinstance(arguments, list) or not OPERATIONS[op].accepts(len(arguments)):
            at.refuse(field, f'"{op}" takes {_count_in_words(OPERATIONS[op])}.', _FORMULA)
        extra = _EXTRA_FIELD.get(op)
        for key in formula.keys() - {"op", "args", extra}:
            at.refuse(field, f'"{op}" has no setting "{key}".', _FORMULA)
        check_formula(at, f"{field}/args", arguments)
        if extra and extra not in formula:
            at.refuse(field, f'"{op}" needs a "{extra}" for its items.', _FORMULA)
        elif op == "each":
            check_formula(at, f"{field}/formula", formula["formula"])
        elif op == "filter":
            inner = f"{field}/where"
            where = read_predicate(formula["where"], at.scope.findings, at.pointer, inner)
            check_predicate(at, inner, where, may_ask=False)


def _count_in_words(operation: Operation) -> str:
    most = len(operation.takes)
    count = f"{most - operation.optional} or {most}" if operation.optional else str(most)
    return f"{count}{' or more' * operation.repeats} value{'s' * (most != 1 or operation.repeats)}"
