"""Promises that hold for any document."""

import asyncio
import copy
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentrun_web import Failure, run_workflow, validate_workflow
from agentrun_web.examples import EXAMPLES
from agentrun_web.language.checker import values_at
from agentrun_web.language.validation import validate
from tests.support.generating import INPUT, SCRIPT, answer, generate

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from(["chain", "if", "add", "{n}", "N", "#/definitions/N", "object", "compare"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["node", "op", "args", "$ref", "type", "predicate", "of", "x"]),
            inner,
            max_size=3,
        )
    ),
    max_leaves=6,
)


async def outcome(document, jitter=None):
    async def run_effect(request):
        for _ in range(jitter.randrange(6) if jitter else 0):
            await asyncio.sleep(0)
        return answer(request.input, request.attempt)

    try:
        return (await run_workflow(document, INPUT, run_effect=run_effect, fixtures=SCRIPT)).output
    except Failure as failure:
        return failure


async def test_a_completed_runs_result_does_not_depend_on_concurrency():
    completed = 0
    for seed in range(120):
        alone = await outcome(generate(seed, concurrency=1))
        together = await outcome(generate(seed, concurrency=8), random.Random(seed))
        assert isinstance(alone, Failure) == isinstance(together, Failure), seed
        if not isinstance(alone, Failure):
            completed += 1
            assert _without_failure_rows(alone) == _without_failure_rows(together), seed
    assert completed > 40


def _without_failure_rows(value):
    """Which of an item's own parallel branches fails first is a matter of timing."""
    if isinstance(value, dict):
        return (
            value["item_index"]
            if "code" in value
            else {k: _without_failure_rows(v) for k, v in value.items()}
        )
    return [_without_failure_rows(one) for one in value] if isinstance(value, list) else value


async def test_a_document_with_no_warning_never_meets_a_missing_path():
    clean = caught = 0
    for seed in range(400):
        document, failures = generate(seed, carelessness=0.12), []
        report = validate_workflow(document)
        try:
            await run_workflow(
                document,
                INPUT,
                run_effect=lambda request: {"n": 1},
                fixtures=SCRIPT,
                on_event=failures.append,
            )
        except Failure as failure:
            failures.append(failure.summary())
        is_missing = "missing_interpolation" in str(failures) or "is missing" in str(failures)
        if report.ok and not report.warnings:
            clean += 1
            assert not is_missing, seed
        caught += is_missing
    assert clean > 50
    assert caught > 50


def _places(value):
    for key in (
        value.keys()
        if isinstance(value, dict)
        else range(len(value))
        if isinstance(value, list)
        else ()
    ):
        yield value, key
        yield from _places(value[key])


@settings(max_examples=400)
@given(
    st.sampled_from([one.document for one in EXAMPLES] + [generate(1), generate(7)]),
    st.randoms(),
    JSON,
)
def test_any_damage_to_a_document_yields_problems_and_never_a_crash(whole, chance, junk):
    document = copy.deepcopy(whole)
    holder, key = chance.choice(list(_places(document)))
    holder[key] = junk
    report = validate(document, input=INPUT)
    assert all(issue.message and issue.path[:1] in "/" for issue in report.issues + report.warnings)
    if all(issue.code != "DOCUMENT_INVALID" for issue in report.issues):
        assert isinstance(values_at(document, "/output"), list)


@given(JSON)
def test_arbitrary_json_is_refused(junk):
    assert not validate(junk).ok


@pytest.mark.parametrize(("depth", "code"), [(40, None), (200, "DOCUMENT_INVALID")])
def test_depth_is_accepted_up_to_its_limit(depth, code):
    document = generate(0)
    for _ in range(depth):
        document["root"] = {
            "node": "loop",
            "label": "l",
            "body": document["root"],
            "maxIters": 3,
            "until": {"predicate": "empty", "path": "n"},
        }
    assert [issue.code for issue in validate(document).issues] == [code] * bool(code)
