"""The shapes of what the language's own steps write."""

import re
from dataclasses import replace

from agentrun_web.language.checker.shapes import (
    ANY,
    FRACTION,
    NULL,
    NUMBER,
    TEXT,
    WHOLE,
    YES_NO,
    Shape,
    exactly,
    list_of,
    one_of,
    record,
    union,
)
from agentrun_web.language.nodes import Escalate, JudgedRoute, ValueRoute

FAILURE = record({"label": TEXT, "code": TEXT, "message": TEXT})
ITEM_FAILURES = list_of(record({"item_index": WHOLE, "label": TEXT, "code": TEXT, "message": TEXT}))
ARTIFACT = record({"path": TEXT, "filename": TEXT, "type": TEXT})
SHELL_RESULT = {
    "type": "object",
    "properties": {
        "code": {"type": "integer"},
        "stdout": {"type": "string"},
        "stderr": {"type": "string"},
        "truncated": {"type": "boolean"},
    },
    "required": ["code", "stdout", "stderr"],
}
_TEXTS = list_of(TEXT)
_YES, _NO = exactly(True), exactly(False)
# A name that a function's source sets: `name:`, `"name":`, `{name, …}` or `.name =`.
_SET_IN_CODE = re.compile(
    r"""(?<![\w$.])([^\W\d][\w$]*)\s*:|["']([^"'\n]{1,80})["']\s*(?::|\]\s*=(?!=))"""
    r"|[{,]\s*([^\W\d][\w$]*)\s*(?=[,}])|\.([\w$]+)\s*=(?![=>])"
)


def names_set_in(code: str) -> list[str]:
    """Code is never run to check it, so its keys are taken from its source."""
    return list(dict.fromkeys("".join(groups) for groups in _SET_IN_CODE.findall(code)))


def decoded(questions: Shape) -> Shape:
    """The judge answers every question, and nothing else."""
    if not questions.fields:
        return ANY
    slots = {name: replace(slot, always=True) for name, slot in questions.fields.items()}
    return replace(questions, fields=slots, closed=True, rest=None)


def submitted(out: Shape) -> Shape:
    """Fields that an agent's schema does not list are dropped."""
    return replace(out, closed=True, rest=None) if (out.schema or {}).get("properties") else out


def sidecar(questions: Shape, key: str | None = None) -> Shape:
    """`key` is where the decoded answers are, if a condition could test them there."""
    if not questions.fields:
        return ANY
    yes_no = [name for name, slot in questions.fields.items() if slot.shape.kinds == {"boolean"}]

    def confidence(names: list[str]) -> Shape:
        answers = tuple(f"{key}.{name}" for name in names if key and name in yes_no)
        return replace(FRACTION, confidence_in=answers) if answers else FRACTION

    return record(
        {
            "confidence": record({name: confidence([name]) for name in questions.fields}),
            "min_confidence": confidence(yes_no if len(questions.fields) == 1 else []),
            "weakest": exactly(*questions.fields),
            "answers": record({name: _raw(slot.shape) for name, slot in questions.fields.items()}),
        }
    )


def _raw(question: Shape) -> Shape:
    if question.kinds == {"boolean"}:
        return record({"type": TEXT, "noul": FRACTION})
    common = {"type": TEXT, "confidence": FRACTION}
    if question.kinds == {"number"}:
        levels = [str(n) for n, _ in enumerate((question.schema or {}).get("criteria") or ())]
        legend = record(dict.fromkeys(levels, TEXT))
        chances = record(dict.fromkeys(levels, FRACTION))
        return record(common | {"score": NUMBER, "legend": legend, "probabilities": chances})
    chances = Shape(frozenset({"object"}), rest=FRACTION)
    if question.choices:
        chances = record(dict.fromkeys(map(str, question.choices), FRACTION))
    return record(common | {"choice": question, "probabilities": chances})


def verification(questions: Shape) -> Shape:
    said = sidecar(questions)
    drive = {"drive": WHOLE, "doubted": _TEXTS, "unmet": _TEXTS, "accepted": YES_NO}
    answers = said.fields["answers"].shape if said.fields else ANY
    return record({"drives": list_of(record(drive | {"sidecar": said}), 1), "answers": answers})


def picked(item: Shape, may_be_none: bool) -> Shape:
    some = record({"index": WHOLE, "item": item, "none": _NO, "option": TEXT})
    none = record({"index": NULL, "item": NULL, "none": _YES, "option": NULL})
    return one_of(some, none) if may_be_none else some


def pick_sidecar(may_be_empty: bool) -> Shape:
    asked = sidecar(record({"pick": TEXT}))
    nothing = record({})
    empty = {"confidence": nothing, "min_confidence": NULL, "weakest": NULL, "answers": nothing}
    return one_of(asked, record(empty)) if may_be_empty else asked


def sifted(item: Shape, questions: Shape) -> Shape:
    return record(
        {
            "items": list_of(item),
            "values": list_of(decoded(questions)),
            "answers": list_of(sidecar(questions)),
            "kept": list_of(WHOLE),
        }
    )


def route_records(node: JudgedRoute | ValueRoute) -> dict[str, Shape]:
    if node.as_ is None:
        return {}
    names = exactly(*node.branches) if node.branches else TEXT
    if isinstance(node, ValueRoute):
        value = names if node.otherwise is None else union([TEXT, NULL])
        return {node.as_: record({"value": value, "taken": names, "fallback": YES_NO})}
    chosen = record({"branch": names, "taken": names, "unsure": YES_NO})
    if node.unsure:
        refused = record({"branch": NULL, "taken": names, "unsure": _YES, "refused": _YES})
        chosen = one_of(chosen, refused)
    return {node.as_: chosen, f"{node.as_}$answers": sidecar(record({"branch": names}))}


def waited(value: Shape | None) -> Shape:
    """`value` is None for a plain delay."""
    timed_out = record({"received": _NO, "value": NULL})
    return one_of(record({"received": _YES, "value": value}), timed_out) if value else timed_out


def reviewed(node: Escalate, form: Shape | None) -> Shape:
    def case(decision: str, answer: Shape) -> Shape:
        return record(
            {
                "decision": exactly(decision),
                "by": _TEXTS,
                "reason": union([TEXT, NULL]),
                "answer": answer,
                "edited": _TEXTS,
                "timed_out": YES_NO,
            }
        )

    cases = [case("approve", form or NULL)]
    if node.review and node.review.on_reject == "continue":
        cases.append(case("reject", union([form or NULL, NULL])))
    if node.when:
        cases.append(case("skipped", NULL))
    return one_of(*cases)
