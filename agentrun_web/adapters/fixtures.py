"""Scripted answers for a run: tables of entries, by execution path or by a step's label."""

import re
import time
from collections import Counter
from dataclasses import replace
from typing import get_args

from agentrun_web.interpreter.requests import (
    Decision,
    EffectRequest,
    Escalation,
    JudgeRequest,
    NodeRequest,
    Place,
    Signal,
)
from agentrun_web.language.approvals import answer_issues, edit_issues
from agentrun_web.language.codec import Json, JsonError, JsonObject, pointer_step
from agentrun_web.language.failures import Failure, FailureClass, effect_failure
from agentrun_web.language.issues import did_you_mean, listed

_ANSWERS = {
    "effect": ("result", "throw"),
    "gen": ("submission", "markdown", "throw"),
    "judge": ("answers", "items", "throw"),
    "review": ("decision",),
    "signal": ("value", "timeout"),
}
_TYPES = {
    "throw": str,
    "itemFailure": str,
    "answers": dict,
    "items": list,
    "edits": dict,
    "by": list,
    "reason": str | None,
}


class FixturesError(JsonError):
    pass


def label_with_items(place: Place) -> str:
    """`Check it[2]` is that step for the third item of its map, wherever the map is."""
    indices = re.findall(r"/items/(\d+)/", place.execution_path) if place.item else ()
    return place.label + "".join(f"[{index}]" for index in indices)


class Fixtures:
    def __init__(self, tables: Json) -> None:
        _check(tables)
        self._tables: dict[str, JsonObject] = tables
        self._used: Counter[tuple[str, str]] = Counter()

    def has(self, table: str, place: Place) -> bool:
        return self._key(table, place) is not None

    def skip(self, table: str, place: Place) -> None:
        """An earlier stretch of the run has used this entry."""
        if (key := self._key(table, place)) is not None:
            self._used[table, key] += 1

    async def run_effect(self, request: EffectRequest) -> Json:
        return self._take("effect", request.place)["result"]

    async def run_node(self, request: NodeRequest) -> Json:
        entry = self._take("gen", request.place)
        return (
            entry["submission"] if "submission" in entry else {"report_markdown": entry["markdown"]}
        )

    async def run_judge(self, request: JudgeRequest) -> JsonObject:
        if request.kind != "sift":
            return {"answers": self._take("judge", request.place).get("answers")}
        # One entry serves all the requests into which a sift is split.
        indices = [int(one["id"].removeprefix("item_")) for one in request.state["items"]]
        entry = self._take("judge", request.place, again=indices[0] > 0)
        items = entry.get("items", [])
        answers = {
            f"{at}.{name}": answer
            for at, index in enumerate(indices)
            if index < len(items)
            for name, answer in items[index]["answers"].items()
        }
        return {"answers": entry.get("answers", answers)}

    def decision(self, escalation: Escalation) -> Decision:
        """Held to the rules that a person's would be."""
        entry, rules = self._take("review", escalation.place), escalation.settings
        decision = Decision(**{k: entry[k] for k in Decision.__dataclass_fields__ if k in entry})
        if decision.decision == "reject":
            return replace(decision, edits={}, answer=None)
        editable: JsonObject = {path: {} for path in rules.editable}
        issues = edit_issues(editable, escalation.state, rules.check, decision.edits, time.time())
        if issues := issues + answer_issues(rules.form, decision.answer):
            message = f"The scripted decision is not allowed. {issues[0].path}: {issues[0].message}"
            raise Failure("fixture_invalid", message)
        return decision

    def signal(self, place: Place) -> Signal | None:
        entry = self._take("signal", place)
        return Signal(entry["value"]) if "value" in entry else None

    def _key(self, table: str, place: Place, *, again: bool = False) -> str | None:
        entries = self._tables.get(table, {})
        labels = (label_with_items(place), place.label, place.label.rpartition("/")[2])
        for key in (place.execution_path, *labels):
            entry = entries.get(key)
            if isinstance(entry, dict) or (entry and self._used[table, key] - again < len(entry)):
                return key
        return None

    def _take(self, table: str, place: Place, *, again: bool = False) -> JsonObject:
        if (key := self._key(table, place, again=again)) is None:
            step = f'"{place.label}" ({place.execution_path})'
            raise Failure(
                "fixture_missing", f'The fixtures have no "{table}" entry left for {step}.'
            )
        self._used[table, key] += not again
        entry = self._tables[table][key]
        taken: JsonObject = entry[self._used[table, key] - 1] if isinstance(entry, list) else entry
        if "throw" not in taken:
            return taken
        if "class" in taken:
            raise effect_failure(taken["class"], taken["throw"])
        code = "effect_outcome_unknown" if taken.get("unknown") else taken.get("itemFailure")
        is_item_failure = "itemFailure" in taken and not taken.get("unknown")
        raise Failure(code or "adapter_error", taken["throw"], item_failure=is_item_failure)


def _check(tables: Json) -> None:
    if not isinstance(tables, dict):
        raise FixturesError("Fixtures are a JSON object of tables.")
    for table, entries in tables.items():
        if table == "code":  # code always really runs
            continue
        if table not in _ANSWERS:
            hint = did_you_mean(table, _ANSWERS) or f" The tables are {listed(_ANSWERS, 'and')}."
            raise FixturesError(f'There is no table "{table}".{hint}', pointer_step(table))
        if not isinstance(entries, dict):
            raise FixturesError("A table is an object of entries.", pointer_step(table))
        for key, entry in entries.items():
            pointer = pointer_step(table) + pointer_step(key)
            for index, one in enumerate(entry if isinstance(entry, list) else [entry]):
                if problem := _problem(table, one):
                    raise FixturesError(
                        problem, f"{pointer}/{index}" if one is not entry else pointer
                    )


def _problem(table: str, entry: Json) -> str | None:
    if not isinstance(entry, dict) or entry.keys().isdisjoint(_ANSWERS[table]):
        return f"This entry needs {listed(map(repr, _ANSWERS[table]))}."
    for name, kind in _TYPES.items():
        if name in entry and not isinstance(entry[name], kind):
            return f'"{name}" is of the wrong type.'
    if not all(
        type(one) is dict and type(one.get("answers")) is dict for one in entry.get("items", ())
    ):
        return 'Each of the "items" needs its "answers".'
    if entry.get("class", "timeout") not in get_args(FailureClass):
        return f'"class" is {listed(get_args(FailureClass))}.'
    if table == "review" and entry["decision"] not in ("approve", "reject"):
        return 'The decision is "approve" or "reject".'
    return None
