"""The parts of the language that the conformance cases do not reach, through the Python API."""

import asyncio
import time

import pytest

from agentrun_web import Failure, WorkflowInvalid, effect_failure, run_workflow, run_workflow_sync
from tests.support.build import attempt, call, child, each, flow, put, review, together

CHECKS = {
    "type": "object",
    "properties": {
        "total": {"type": "boolean", "description": "Is the total right?"},
        "polite": {"type": "boolean", "description": "Is it polite?"},
    },
}
SCHEMAS = {"Checks": CHECKS, "Total": {"type": "object", "properties": {"total": {}}}}


async def failure_of(document, run_input=None, **adapters):
    with pytest.raises(Failure) as raised:
        await run_workflow(document, run_input or {}, **adapters)
    return raised.value


def scripted(*answers):
    """An adapter that gives these in turn, and keeps its requests."""

    async def adapter(request):
        adapter.requests.append(request)
        answer = answers[min(len(adapter.requests), len(answers)) - 1]
        if isinstance(answer, Exception):
            raise answer
        return answer

    adapter.requests = []
    return adapter


def chances(**values):
    return {"answers": {name: {"type": "noul", "noul": value} for name, value in values.items()}}


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ("{a.0}", 1.0),
        ("is {a}", 'is [1,{"é":null}]'),
        ("{state.a.1.é}", None),
        ("{nothing?}", None),
        ("x{nothing?} {a b} {}", "x{nothing?} {a b} {}"),
        ("{brace}!", "{a}!"),
        ("{राशि}", 5),
        ({"{a}": ["{a.0}"]}, {"{a}": [1]}),
    ],
)
async def test_placeholders(template, filled):
    state = {"a": [1.0, {"é": None}], "brace": "{a}", "राशि": 5}
    assert (await run_workflow(flow(put("x", template), output="x"), state)).output == filled


@pytest.mark.parametrize("path", ["a.length", "a.01", "a.0.x", "a.2"])
async def test_a_path_that_leads_nowhere_is_an_error(path):
    failure = await failure_of(flow(put("x", f"{{{path}}}")), {"a": ["text", 2]})
    assert (failure.reason, failure.path, failure.label) == ("missing_interpolation", path, "x")


async def test_only_typed_failures_that_a_step_names_are_retried_with_one_key():
    step = call("a", "t", retry={"attempts": 3, "backoff_s": 0, "on": ["http_429"]})
    tool = scripted(effect_failure("http_429", "Busy."), effect_failure("http_5xx", "Broken."))
    assert (await failure_of(flow(step), run_effect=tool)).message == "Broken."
    assert [request.attempt for request in tool.requests] == [1, 2]
    assert len({request.idempotency_key for request in tool.requests}) == 1
    tool = scripted(RuntimeError("Untyped."))
    assert (await failure_of(flow(step), run_effect=tool)).code == "adapter_error"
    assert len(tool.requests) == 1


async def test_keys_differ_by_run_visit_and_poll():
    poll = {
        "until": {"predicate": "field_true", "path": "ready"},
        "interval_s": 0.1,
        "deadline_s": 200,
    }
    keys = []
    for _ in range(2):
        tool = scripted({"ready": False}, {"ready": True})
        await run_workflow(
            flow(each("items", call("a", "t", poll=poll))), {"items": [1, 1]}, run_effect=tool
        )
        keys += [request.idempotency_key for request in tool.requests]
    assert len(set(keys)) == len(keys) == 6


async def test_polling_gives_up_on_its_condition_or_its_deadline():
    tests = {name: {"predicate": "field_true", "path": name} for name in ("until", "fail_when")}
    document = flow(call("a", "t", deadline_s=5, poll=tests | {"interval_s": 10, "deadline_s": 5}))
    assert (
        await failure_of(document, run_effect=scripted({"fail_when": True}))
    ).code == "effect_failed"
    assert (await failure_of(document, run_effect=scripted({}))).code == "effect_timeout"


async def _stops(request):
    await asyncio.Future()


async def _returns_late(request):
    try:
        await asyncio.Future()
    except asyncio.CancelledError:
        return {}


def _goes_on(request):
    time.sleep(1.5)


@pytest.mark.parametrize(
    ("adapter", "code"),
    [
        (_stops, "effect_timeout"),
        (_returns_late, "effect_deadline_exceeded"),
        (_goes_on, "effect_outcome_unknown"),
    ],
)
async def test_what_an_adapter_does_at_its_deadline_decides_the_failure(adapter, code):
    failure = await failure_of(flow(call("a", "t", deadline_s=0.01)), run_effect=adapter)
    assert (failure.code, failure.item_failure) == (code, code == "effect_timeout")


def verified(**options):
    step = {
        "node": "extract",
        "label": "read",
        "instructions": "Read.",
        "out": "Total",
        "as": "bill",
    }
    return flow(
        step | {"verify": {"out": "Checks", "state": {"seen": "{bill.total}"}, **options}},
        schemas=SCHEMAS,
    )


async def test_verify_sends_back_what_is_doubted_and_records_each_drive():
    async def model(request):
        first = await request.review({"total": 1})
        assert "Is the total right?" in first.message
        assert (await request.review({"total": 2, "extra": 1})).accepted
        return {"total": 2, "extra": 1}

    judge = scripted(chances(total=0.2, polite=0.4), chances(total=0.3, polite=0.5))
    state = (await run_workflow(verified(), {}, run_node=model, run_judge=judge)).state
    assert state["bill"] == {"total": 2}
    drives = [
        (one["doubted"], one["unmet"], one["accepted"]) for one in state["bill$verify"]["drives"]
    ]
    assert drives == [(["total"], ["polite"], False), ([], [], True)]
    assert [(one.label, one.state["seen"]) for one in judge.requests] == [
        ("read (verify)", 1),
        ("read (verify)", 2),
    ]


@pytest.mark.parametrize(("total", "passes"), [(5, False), ("N/A", True), (None, True)])
async def test_the_returned_submission_is_checked_too_but_an_empty_field_is_not_doubted(
    total, passes
):
    adapters = {
        "run_node": scripted({"total": total}),
        "run_judge": scripted(chances(total=0, polite=1)),
    }
    if passes:
        assert (await run_workflow(verified(), {}, **adapters)).state["bill"] == {"total": total}
    else:
        assert (await failure_of(verified(), **adapters)).code == "WORKFLOW_VERIFICATION_FAILED"
    assert len(adapters["run_node"].requests) == 1


@pytest.mark.parametrize(
    "answer",
    [
        {"type": "noul", "noul": 0.9},
        {"type": "choice", "choice": "c", "confidence": 1, "probabilities": {"a": 1, "b": 0}},
        {"type": "choice", "choice": "a", "confidence": 7, "probabilities": {"a": 1, "b": 0}},
        {"type": "choice", "choice": "a", "confidence": 1, "probabilities": {"a": 0.6, "b": 0.42}},
        {"type": "choice", "choice": "a", "confidence": True, "probabilities": {"a": 1, "b": 0}},
        {"type": "refusal", "why": "extra"},
        "a",
    ],
)
async def test_an_impossible_answer_is_never_a_verdict(answer):
    failure = await failure_of(routed(), run_judge=scripted({"answers": {"branch": answer}}))
    assert failure.code == "judge_invalid"


def routed(**fields):
    branches = {name: {"body": put("way", name)} for name in "ab"}
    route = {
        "node": "route",
        "label": "r",
        "state": {"x": 1},
        "instructions": "Which?",
        "branches": branches,
    }
    return flow(route | {"as": "r"} | fields)


async def test_a_refusal_escalates_unless_the_route_has_a_way_for_doubt():
    judge = scripted({"answers": {"branch": {"type": "refusal"}}})
    escalation = (await run_workflow(routed(), {}, run_judge=judge)).escalation
    assert (escalation["kind"], escalation["stage"]) == ("decision_refused", "decision")
    state = (
        await run_workflow(routed(unsure={"branch": "b", "gte": 0.5}), {}, run_judge=judge)
    ).state
    assert state["r"] == {"branch": None, "taken": "b", "unsure": True, "refused": True}


async def test_try_runs_its_fallback_on_the_state_from_before():
    inner = child(flow(call("inner", "t")), {}, "sub")
    document = flow(
        attempt({"node": "chain", "steps": [put("half", 1), inner]}, put("fallback", 2))
    )
    state = (
        await run_workflow(document, {}, run_effect=scripted(effect_failure("exit", "No.")))
    ).state
    assert state == {
        "problem": {"label": "sub/inner", "code": "effect_exit", "message": "No."},
        "fallback": 2,
    }


async def test_stop_ends_only_its_own_workflow():
    def stop(outcome, **fields):
        return {"node": "stop", "label": "stop", "outcome": outcome, **fields}

    document = flow(
        child(flow(stop("inner", output=7), put("never", 1)), {}), stop("outer"), put("never", 1)
    )
    result = await run_workflow(document, {})
    assert (result.outcome, result.output) == ("outer", {"child": 7})


async def test_a_parallel_that_writes_back_an_equal_value_has_written_nothing():
    def code(source):
        return {"node": "code", "label": "c", "code": source}

    document = flow(together(code("s => ({n: 1.0})"), code("s => ({n: true})")))
    assert (await run_workflow(document, {"n": 1})).state["n"] is True


async def test_procedure_sections_come_before_the_instructions_and_must_exist():
    step = {"node": "report", "label": "r", "instructions": "Write.", "sopSection": "B"}
    model, state = (
        scripted({"report_markdown": "x" * 40}),
        {"context": {"references": 1, "kept": 2}},
    )
    await run_workflow(
        flow(step), state, run_node=model, sop="## A\none\n## B\ntwo\n### C\nthree\n## D"
    )
    assert model.requests[0].system == ["## B\ntwo\n### C\nthree", "Write."]
    assert model.requests[0].user == '{"context":{"kept":2}}'
    assert (await failure_of(flow(step), run_node=model)).code == "sop_section_missing"


def test_the_blocking_form_takes_blocking_adapters_that_cannot_change_the_state():
    def tool(request):
        request.input["list"].append("changed")
        return len(request.input["list"])

    given = {"list": [1]}
    result = run_workflow_sync(
        flow(call("a", "t", {"list": "{list}"}), review("ask")), given, run_effect=tool
    )
    assert (result.status, result.state, given) == (
        "escalated",
        {"list": [1], "a": 2},
        {"list": [1]},
    )


async def test_nothing_runs_unless_the_document_its_input_and_its_adapters_are_sound():
    tool = scripted({})
    judged = flow(call("a", "t"), routed()["root"])
    assert (await failure_of(judged, run_effect=tool)).code == "adapter_missing"
    assert (await failure_of(judged, {"$host": 1}, run_effect=tool)).code == "input_invalid"
    invalid = await failure_of(
        flow(call("a", "t"), call("b", "t", {"x": "{nothing}"})), run_effect=tool
    )
    assert isinstance(invalid, WorkflowInvalid)
    assert (invalid.issues[0].code, tool.requests) == ("STATE_PATH_UNPRODUCED", [])
    assert (
        await failure_of(flow(call("a", "t")), run_effect=scripted(float("nan")))
    ).code == "output_invalid"


async def test_a_value_that_doubles_in_a_loop_fails_at_a_limit():
    never = {"predicate": "field_equals", "path": "text", "value": "y"}
    loop = {"node": "loop", "label": "grow", "until": never, "maxIters": 20}
    document = flow(loop | {"body": put("text", "{text}" * 8)})
    failure = await failure_of(document, {"text": "x"})
    assert '"text" is larger than 32 MB' in str(failure)
