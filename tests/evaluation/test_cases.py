import json
import subprocess
import sys

import pytest

from agentrun_web.evaluation.cases import parse_cases
from agentrun_web.evaluation.testing import try_cases
from agentrun_web.examples import EXAMPLES
from agentrun_web.interpreter.program import Program
from agentrun_web.language.document import parse_document
from tests.evaluation.flows import changed, gate, gated, judge, judged, to_the_end
from tests.support.build import attempt, call, each, flow, put, review
from tests.support.models import verdict
from tests.support.shared import REPOSITORY
from tests.support.visitor import Visitor

WITHOUT_DJANGO = "import sys; sys.modules['django'] = None; import agentrun_web.__main__"


def tried(document, cases):
    return try_cases(Program(parse_document(document)), parse_cases(cases)).to_json()


def differences(document, cases):
    return [told for case in tried(document, cases)["cases"] for told in case["differences"]]


@pytest.fixture
def agentrun_test(tmp_path):
    def run(document, cases, *options):
        (tmp_path / "flow.json").write_text(json.dumps(document))
        (tmp_path / "cases.json").write_text(json.dumps(cases))
        command = [
            sys.executable,
            "-c",
            WITHOUT_DJANGO,
            "test",
            "flow.json",
            "cases.json",
            *options,
        ]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def save(server, run, name="a case", user="author"):
    return Visitor(server, user).submit(f"/runs/{run['id']}/save-as-case/", name=name)


def saved(server, slug, *runs):
    """The workflow's cases as downloaded, once these runs are among them."""
    for run in runs:
        assert (reply := save(server, run, run["id"])).status_code == 200, reply.text
    return Visitor(server, "author").get(f"/workflows/{slug}/cases/download/cases/").json()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.slug)
def test_the_examples_pass_their_cases(example):
    assert tried(example.document, example.cases)["passed"] == len(example.cases) > 0


def test_the_command_needs_no_django_and_exits_1_if_a_case_differs(agentrun_test):
    support = EXAMPLES[0]
    passing = agentrun_test(support.document, support.cases[:1])
    assert passing.returncode == 0, passing.stderr
    assert "not covered: “Is it good enough?”: no" in passing.stdout
    assert agentrun_test(support.document, support.cases[:1], "--cover").returncode == 1
    lax = json.loads(json.dumps(support.document).replace('"right": 0.8', '"right": 0.6'))
    failing = agentrun_test(lax, support.cases, "--json")
    assert (failing.returncode, json.loads(failing.stdout)["passed"]) == (1, 3)
    assert json.loads(failing.stdout)["cases"][3]["differences"] == [
        "It should wait for a person, but would end as “investigated”."
    ]


@pytest.mark.parametrize(
    ("cases", "told"),
    [
        ([], "has no cases"),
        ([{"name": "a", "input": {}, "expect": {"status": "complete", "outptu": 1}}], "/outptu"),
        (
            [{"name": "a", "input": {}, "expect": {"status": "failed"}, "fixtures": {"x": 1}}],
            "/0/f",
        ),
    ],
)
def test_a_bad_file_of_cases_is_refused_by_place(agentrun_test, cases, told):
    refused = agentrun_test(flow(put("a", 1)), cases)
    assert refused.returncode == 1 and told in refused.stderr and "Traceback" not in refused.stderr


def test_a_shell_step_does_not_run_unless_trusted(agentrun_test, tmp_path):
    shell = {"node": "call", "label": "sh", "via": "shell", "command": "touch ran", "as": "sh"}
    case = {"name": "a", "input": {}, "expect": {"status": "complete"}}
    assert agentrun_test(flow(shell | {"deadline_s": 9}), [case]).returncode == 1
    assert not (tmp_path / "ran").exists()


def test_a_missing_answer_is_never_the_failure_that_was_expected():
    case = {"name": "a", "input": {}, "expect": {"status": "failed"}}
    assert differences(flow(call("Pay", "pay")), [case]) == [
        "It reaches “Pay”, for which this case has no answer."
    ]


def test_a_try_that_always_fails_has_not_covered_its_success():
    document = flow(
        attempt({"node": "chain", "steps": [put("a", 1), put("b", "{x}")]}, put("c", 1))
    )

    def uncovered(run_input):
        case = {"name": "a", "input": run_input, "expect": {"status": "complete"}}
        return [one["way"] for one in tried(document, [case])["uncovered"]]

    assert (uncovered({}), uncovered({"x": 1})) == (["it works"], ["it fails"])


def test_saved_runs_notice_a_lost_review_and_another_payment(server, api, bank):
    pay = call("Pay", bank.connect(api, "pay"), {"for": "{claim}", "run": "{$run.id}"})
    slug = api.publish(gated(0.8, pay))
    doubtful = {"claim": "a", "confidence": 0.5}
    approved = to_the_end(api, slug, doubtful, edits={"claim": "mended"})
    rejected = to_the_end(api, slug, doubtful, "reject", reason="No.")
    cases = saved(server, slug, approved, rejected, api.start(slug, doubtful))
    assert [case["expect"]["status"] for case in cases] == ["complete", "rejected", "escalated"]
    assert differences(judged(put("first", 1), judge(), gate(0.8), pay), cases) == []
    assert differences(gated(0.4, pay), cases[:1]) == [
        "It no longer asks a person at “Ask”.",
        "The call to pay: for should be “mended”, but is “a”.",
        "The result should be “mended”, but is “a”.",
    ]
    assert differences(gated(0.8, pay, pay), cases[:1]) == ["It now makes another call to pay."]
    assert len(bank.args("pay")) == 1


def test_items_retries_sifts_refusals_and_the_clock_are_saved(server, api, bank, jev):
    retried = {"retry": {"attempts": 2, "backoff_s": 0}}
    read = call("Read", bank.connect(api, "read", read_only=True), {"n": "{item}"}, **retried)
    sift = {"node": "sift", "label": "Sift", "itemsPath": "items", "out": "Verdict", "as": "kept"}
    clock = {"node": "compute", "label": "now", "as": "now", "formula": {"op": "now", "args": []}}
    document = judged(judge(shown={"a": 1}), each("items", read), sift, clock, output=None)
    slug = api.publish(document)
    bank.answer("read", 503)
    jev.will(verdict(fine={"type": "refusal"}))
    run = to_the_end(api, slug, {"items": [1, 2, 3]}, answer={"fine": False})
    [case] = saved(server, slug, run)
    assert case["expect"]["output"] == run["output"]
    moved = changed(document, lambda steps: steps.insert(0, put("items", "{items}")))
    assert differences(moved, [case]) == []


def test_failures_and_a_stand_ins_refusal_are_saved_but_not_a_run_with_no_ending(server, api, bank):
    task = {"node": "agent", "label": "Do", "instructions": "Do it.", "out": "Any"}
    slug = api.publish(flow(call("Look", bank.connect(api, "look", read_only=True)), task))
    bank.answer("look", 503)
    runs = api.start(slug), to_the_end(api, slug, {}, "reject", reason="No.")
    failed, rejected = (case["expect"] for case in saved(server, slug, *runs))
    assert (failed["error"], rejected["status"]) == ("effect_transport", "rejected")
    assert "nothing to expect" in save(server, api.start(slug)).text


def test_names_roles_and_erasure(server, api):
    slug = api.publish(flow(review("Ask")))
    run = to_the_end(api, slug, {})
    assert [save(server, run, name).status_code for name in ("a", "a", " ", "x" * 121)] == [
        *(200, 422, 422, 422)
    ]
    assert save(server, run, "b", "auditor").status_code == 403
    assert Visitor(server, "reviewer").get(f"/workflows/{slug}/cases/").status_code == 403
    assert len(saved(server, slug)) == 1
    Visitor(server, "admin").submit(f"/runs/{run['id']}/erase/")
    assert saved(server, slug) == [] and "has been erased" in save(server, run).text


def test_a_new_installation_has_the_support_cases(server):
    page = Visitor(server, "author").get("/workflows/support/cases/").text
    assert "All 4 test cases pass" in page and "4 of 4" in page


def test_the_manuals_case_passes():
    manual = (REPOSITORY / "docs/testing.md").read_text()
    cases = json.loads(manual.partition("```json")[2].partition("```")[0])
    refunds = next(example for example in EXAMPLES if example.slug == "refunds")
    assert tried(refunds.document, cases)["passed"] == 1
