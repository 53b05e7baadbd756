import json
import os
import subprocess
import sys

import pytest

from agentrun_web.examples import EXAMPLES
from tests.support.build import call, flow, put, review
from tests.support.server import AGENTRUN

SHELL = {"node": "call", "label": "s", "via": "shell", "as": "s", "deadline_s": 30}


@pytest.fixture
def agentrun(tmp_path):
    def run(*arguments, stdin=""):
        """An argument that is not text is written to a file."""
        paths = []
        for index, argument in enumerate(arguments):
            paths.append(argument if isinstance(argument, str) else f"{index}.json")
            if not isinstance(argument, str):
                (tmp_path / paths[-1]).write_text(json.dumps(argument))
        environment = os.environ | {"AGENTRUN_DATA_DIR": str(tmp_path / "data")}
        done = subprocess.run(
            [*AGENTRUN, *paths],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=environment,
        )
        assert "Traceback" not in done.stderr
        assert not (tmp_path / "data").exists()
        return done.returncode, json.loads(
            done.stdout
        ) if "--json" in arguments else done.stdout + done.stderr

    return run


def test_validate_names_the_place_and_reads_standard_input(agentrun):
    assert agentrun("validate", flow(put("a", 1)), "--json") == (
        0,
        {"ok": True, "issues": [], "warnings": []},
    )
    status, text = agentrun("validate", "-", stdin=json.dumps(flow(call("a", "t", out="Ani"))))
    assert status == 1
    assert 'error at /root/steps/0/out: There is no schema called "Ani".' in text


def test_a_file_that_cannot_be_read_and_a_usage_error_exit_1(agentrun):
    assert agentrun("validate", "absent.json") == (
        1,
        "agentrun: absent.json: No such file or directory.\n",
    )
    status, told = agentrun("run", "-", {}, "--json", stdin='{"v": 2,\n}')
    assert (status, told["status"]) == (1, "invalid")
    assert "line 2" in told["error"]["message"]
    assert agentrun("run")[0] == 1


def test_run_exits_by_how_the_run_ended(agentrun):
    document = flow(call("a", "t"), call("a", "t"), review("ask"), output="a")
    script = {"effect": {"a": [{"result": 1}, {"result": 2}]}}
    status, told = agentrun("run", document, {}, "--fixtures", script, "--json")
    assert (status, told["status"], told["state"], told["escalation"]["label"]) == (
        2,
        "escalated",
        {"a": 2},
        "ask",
    )
    status, told = agentrun(
        "run",
        document,
        {},
        "--fixtures",
        script | {"review": {"ask": {"decision": "approve"}}},
        "--json",
    )
    assert (status, told["output"], told["events"][0]["type"]) == (0, 2, "node.start")
    status, told = agentrun(
        "run", document, {}, "--fixtures", {"effect": {"a": [{"result": 1}]}}, "--json"
    )
    assert (status, told["error"]["code"]) == (1, "fixture_missing")


def test_a_shell_step_needs_trust_and_gets_values_only_as_variables(agentrun, tmp_path):
    step = SHELL | {
        "command": 'printf %s "$NAME" > made',
        "env": {"NAME": "{name}"},
        "produces": ["made"],
    }
    document = flow(step, {"node": "artifact", "label": "f", "type": "txt", "path": "made"})
    assert agentrun("run", document, {"name": "$(x)"}, "--json")[1]["status"] == "invalid"
    assert not (tmp_path / "made").exists()
    assert agentrun("run", document, {"name": "$(x)"}, "--trusted")[0] == 0
    assert (tmp_path / "made").read_text() == "$(x)"
    told = agentrun("run", flow(SHELL | {"command": "exit 3"}), {}, "--trusted", "--json")[1]
    assert told["error"]["code"] == "effect_exit"


def test_a_dry_run_finds_a_fault_on_a_branch_that_stand_ins_would_not_take(agentrun):
    never = {"predicate": "field_true", "path": "flag"}
    document = flow({"node": "if", "label": "if", "when": never, "then": put("a", "{absent}")})
    status, told = agentrun("dry-run", document, {"flag": False}, "--json")
    assert (status, told["problems"]) == (1, ['a: The value "absent" is missing.'])


def test_a_dry_run_lists_what_it_could_not_reach(agentrun):
    document = flow(
        call("a", "t", out="Code"),
        put("b", 1),
        schemas={"Code": {"type": "string", "pattern": "^[0-9]$"}},
    )
    status, told = agentrun("dry-run", document, "--json")
    assert (status, told["status"], told["unreached"]) == (
        0,
        "not_run",
        [{"path": "/root/steps/1", "label": "b"}],
    )
    assert agentrun("dry-run", document, "--strict")[0] == 3


def test_example_writes_only_a_new_file_which_inspect_outlines(agentrun):
    assert [agentrun("example", "flow.json")[0] for _ in range(2)] == [0, 1]
    needs = agentrun("inspect", "flow.json", "--json")[1]["needs"]
    assert (needs["tools"], needs["models"]) == (["search_help"], ["a judge", "an agent"])


def test_demo_prints_the_support_cases(agentrun):
    status, told = agentrun("demo", "--json")
    rows = [(row["agent_calls"], row["judgments"], row["outcome"]) for row in told["cases"]]
    assert (status, rows) == (
        0,
        [(0, 1, "answered"), (0, 1, "answered"), (1, 2, "investigated"), (1, 2, "escalated")],
    )
    status, text = agentrun("demo", "unresolved")
    assert (status, "Agent calls" in text) == (2, True)


def test_validate_and_run_start_without_django(tmp_path):
    (tmp_path / "flow.json").write_text(json.dumps(EXAMPLES[0].document))
    for command in (["validate", "flow.json"], ["run", "flow.json", "flow.json"]):
        timed = [sys.executable, "-X", "importtime", "-m", "agentrun_web", *command]
        imported = subprocess.run(timed, cwd=tmp_path, capture_output=True, text=True).stderr
        assert "agentrun_web.language" in imported
        assert "django" not in imported
