"""How a test case's run differs from what it expects, in words."""

from collections import Counter
from collections.abc import Iterator

from agentrun_web.adapters.local import Result
from agentrun_web.evaluation.cases import Call, Expectation
from agentrun_web.language.codec import Json
from agentrun_web.language.explaining import path_in_words, value_in_words
from agentrun_web.language.paths import ABSENT
from agentrun_web.language.values import identity, same

_MOST_TOLD = 3


def unmet_expectations(expect: Expectation, found: Expectation, result: Result) -> list[str]:
    if expect.status != found.status:
        cause = f" {result.error.message}" if found.error and result.error else ""
        where = (result.escalation or {}).get("label") or (result.error and result.error.label)
        ends = status_in_words(found) + (f" at “{where}”" if where else "")
        return [f"It should {status_in_words(expect)}, but would {ends}.{cause}"]
    given, differences = expect.model_fields_set, list[str]()
    if "outcome" in given and expect.outcome != found.outcome:
        differences += [f"It should {status_in_words(expect)}, but would {status_in_words(found)}."]
    if expect.error not in (None, found.error):
        differences += [f"It should fail with {expect.error}, but fails with {found.error}."]
    if expect.reviews is not None:
        wanted, opened = Counter(expect.reviews), Counter(found.reviews)
        differences += [f"It no longer asks a person at “{one}”." for one in wanted - opened]
        differences += [f"It now asks a person at “{one}”." for one in opened - wanted]
    differences += list(_other_calls(expect.calls, found.calls))[:_MOST_TOLD]
    if "output" in given:
        differences += list(_other_values("The result", expect.output, found.output))[:_MOST_TOLD]
    return differences


def status_in_words(ending: Expectation) -> str:
    """What follows "It should"."""
    if ending.status == "complete":
        return f"end as “{ending.outcome}”" if ending.outcome else "complete"
    words = {"escalated": "wait for a person", "rejected": "be rejected", "failed": "fail"}
    return words[ending.status]


def _other_calls(wanted: list[Call], made: list[Call]) -> Iterator[str]:
    unmatched = Counter(identity([one.tool, one.args]) for one in made)
    missing = []
    for call in wanted:
        key = identity([call.tool, call.args])
        unmatched[key] -= 1
        if unmatched[key] < 0:
            missing.append(call)
    spare = [one for one in made if unmatched[identity([one.tool, one.args])] > 0]
    for call in missing:
        if instead := next((one for one in spare if one.tool == call.tool), None):
            yield from _other_values(f"The call to {call.tool}", call.args, instead.args)
        else:
            yield f"It no longer calls {call.tool}."
    if again := next((one for one in spare if not missing and one.tool in _tools(wanted)), None):
        yield f"It now makes another call to {again.tool}."


def _tools(calls: list[Call]) -> set[str]:
    return {call.tool for call in calls}


def _other_values(whose: str, wanted: Json, found: Json, path: str = "") -> Iterator[str]:
    if isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        wanted, found = dict(enumerate(wanted)), dict(enumerate(found))
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key in wanted | found:
            pair = wanted.get(key, ABSENT), found.get(key, ABSENT)
            yield from _other_values(whose, *pair, f"{path}.{key}".lstrip("."))
    elif not same(wanted, found):
        what = f"{whose}: {path_in_words(path)}" if path else whose
        yield f"{what} should be {value_in_words(wanted)}, but is {value_in_words(found)}."
