"""Making a test case from a run: its input, what it was answered, and how it ended."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import UTC, datetime

from agentrun_web.adapters.fixtures import label_with_items
from agentrun_web.evaluation.cases import parse_case
from agentrun_web.evaluation.originals import Original, replay_original
from agentrun_web.evaluation.records import Record
from agentrun_web.evaluation.replaying import Exchange, with_persons_answers
from agentrun_web.evaluation.testing import CaseResult, try_cases
from agentrun_web.interpreter.requests import Decision, Place
from agentrun_web.language import nodes
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.values import same
from agentrun_web.refusals import Conflict

_TABLES = {
    "effect": "effect",
    "agent": "gen",
    "judge": "judge",
    "review": "review",
    "wait": "signal",
}


def case_from(record: Record) -> JsonObject:
    """It is tried before it is returned, so it passes on the version that the run used."""
    original = asyncio.run(replay_original(record))
    clock = (one.result for one in original.exchanges if one.kind == "clock" and one.seq)
    case = {
        "input": record.start["input"],
        "expect": {"status": _status_of(original)},
        "now": datetime.fromtimestamp(next(clock, record.began_at), UTC).isoformat(),
        "runId": original.run_id,
    } | ({"procedures": record.procedures} if record.procedures else {})
    # Labels survive a step's being moved. Paths are for steps that share a label.
    for key_of in (label_with_items, lambda place: place.execution_path):
        case["fixtures"] = _fixtures(original.exchanges, key_of)
        [result] = try_cases(record.program, [parse_case(case | {"name": "new"})]).results
        if result.passed and result.found.outcome == original.ending.outcome:
            return case | {"expect": _expectation(original, result)}
    raise Conflict("This run cannot be a test case: its answers alone do not lead to its ending.")


def _status_of(original: Original) -> str:
    if original.ending.status != "unknown":
        return original.ending.status
    if any(one.kind in ("review", "refusal") and not one.seq for one in original.exchanges):
        return "escalated"
    raise Conflict("This run has not reached an end or a review, so there is nothing to expect.")


def _expectation(original: Original, result: CaseResult) -> JsonObject:
    expect = result.found.model_dump(exclude_unset=True)
    if not same(result.found.output, original.ending.output):
        del expect["output"]  # it depends on the clock or on chance
    acting = {
        one.request.node.tool
        for one in original.exchanges
        if one.kind == "effect" and one.could_act
    }
    expect["calls"] = [call for call in expect["calls"] if call["tool"] in acting]
    fans_out = any(name in ("map.started", "parallel.started") for name, *_ in original.events)
    if fans_out and result.found.status != "complete":
        # How far the other lanes get before the run stops is a matter of timing.
        del expect["reviews"], expect["calls"]
    return expect


def _fixtures(exchanges: list[Exchange], key_of: Callable[[Place], str]) -> JsonObject:
    tables: dict[str, dict[str, list[JsonObject]]] = defaultdict(lambda: defaultdict(list))
    for table, place, entry in _entries(exchanges):
        tables[table][key_of(place)].append(entry)
    return {
        table: {key: listed[0] if len(listed) == 1 else listed for key, listed in entries.items()}
        for table, entries in tables.items()
    }


def _entries(exchanges: list[Exchange]) -> Iterator[tuple[str, Place, JsonObject]]:
    visits: dict[tuple[str, str, str], list[Exchange]] = defaultdict(list)
    for one in exchanges:
        if one.seq and not isinstance(getattr(one.request, "node", None), nodes.ExecutorCall):
            kind: str = "judge" if one.kind == "refusal" else one.kind
            visits[kind, one.place.execution_path, one.place.label].append(one)
    for (kind, _, _), asked in visits.items():
        place, rejection = asked[0].place, asked[-1].rejection
        if rejection:
            yield "review", place, _decided(rejection)
        if kind not in _TABLES or not (asked := [one for one in asked if not one.rejection]):
            continue
        if kind == "judge" and not asked[-1].error:
            yield "judge", place, _judged(asked)
        else:
            yield from ((_TABLES[kind], place, _entry(one)) for one in asked)


def _judged(asked: list[Exchange]) -> JsonObject:
    """One entry for the visit. Of a double-check, that is its verdict on the work handed in."""
    rounds: list[JsonObject] = []
    for one in asked:
        is_refusal = one.kind == "refusal"
        rounds += [
            with_persons_answers(one.request, rounds.pop(), one.result)
            if is_refusal
            else one.result
        ]
    if asked[0].request.kind != "sift":
        return {"answers": rounds[-1]}
    items: dict[tuple[int, int], JsonObject] = defaultdict(dict)
    for number, answers in enumerate(rounds):
        for name, answer in answers.items():
            at, _, question = name.partition(".")
            items[number, int(at)][question] = answer
    return {"items": [{"answers": items[key]} for key in sorted(items)]}


def _entry(exchange: Exchange) -> JsonObject:
    if error := exchange.error:
        if "failure_class" in error:
            return {"throw": error["message"], "class": error["failure_class"]}
        handled = {"itemFailure": error["code"]} if error.get("item_failure") else {}
        return {"throw": error["message"]} | handled
    match exchange.kind:
        case "review":
            return _decided(exchange.result)
        case "wait":
            return {"value": exchange.result.value} if exchange.result else {"timeout": True}
    return {"submission" if exchange.kind == "agent" else "result": exchange.result}


def _decided(decision: Decision) -> JsonObject:
    unsaid = asdict(Decision(decision="approve"))
    said = {name: value for name, value in asdict(decision).items() if value != unsaid[name]}
    return {"decision": decision.decision} | said
