import pytest

from agentrun_web import Failure, run_workflow
from tests.support.build import flow


def code(source):
    return flow({"node": "code", "label": "c", "code": source, "as": "r"}, output="r")


async def result_of(source, state=None):
    return (await run_workflow(code(source), state or {})).output


async def test_code_sees_no_file_network_environment_clock_or_earlier_call():
    await result_of("s => { globalThis.left = 1; Object.prototype.left = 1; }")
    names = [
        "left",
        "require",
        "process",
        "fetch",
        "std",
        "os",
        "setTimeout",
        "performance",
        "XMLHttpRequest",
        "console",
    ]
    assert await result_of(f"s => {names}.filter(name => name in globalThis)") == []
    assert await result_of("s => new Date('2027-01-02').getUTCDay()") == 6
    for clock in ("Date.now()", "new Date()", "Date()", "new (new Date(0).constructor)()"):
        with pytest.raises(Failure, match="no clock"):
            await result_of(f"s => {clock}")


async def test_values_come_back_as_they_went_in():
    state = {
        "big": [2**70 + 1, -(2**53) - 1],
        "text": "é\0😀 1234567890123456",
        "b": 0.1,
        "a": None,
    }
    assert list((await result_of("s => s", state)).items()) == list(state.items())


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("s => ({total: s.absent + 1})", '"total" is NaN'),
        ("s => '\\ud800'", "lone surrogate"),
        ("s => Promise.resolve(1)", "promise"),
        ("5", "not a function"),
        ("s => { const f = () => f(); f() }", "stack"),
        ("s => { const all = []; for (;;) all.push(new Array(1e6).fill(1.5)) }", "memory"),
    ],
)
async def test_a_fault_in_code_fails_its_step_and_the_next_call_works(source, why):
    with pytest.raises(Failure, match=why) as raised:
        await result_of(source)
    assert raised.value.code == "code_transform_failed"
    assert await result_of("s => 1") == 1


async def test_an_executor_runs_in_the_sandbox_too():
    step = {
        "node": "call",
        "label": "e",
        "via": "executor",
        "code": "return await input.n + 1",
        "input": {"n": 1},
    }
    assert (
        await run_workflow(flow(step | {"out": "Any", "as": "r", "deadline_s": 30}), {})
    ).state == {"r": 2}


def test_runaways_fail_within_their_limit_while_the_server_goes_on(api):
    sources = ["s => { for (;;); }", "s => /(a+)+$/.test('a'.repeat(60) + '!')"]
    runs = [api.start(api.publish(code(source)), wait=0) for source in sources]
    assert api.start(api.publish(code("s => 1")))["output"] == 1
    assert api.ok("GET", f"/runs/{runs[0]['id']}")["status"] == "running"
    for run in runs:
        assert "more than 5 seconds" in api.finished(run)["error"]["message"]
