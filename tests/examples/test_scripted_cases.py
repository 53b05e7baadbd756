import pytest

from agentrun_web import run_workflow, validate_workflow
from agentrun_web.examples import EXAMPLES
from agentrun_web.language.document import parse_document, walk_nodes
from agentrun_web.language.outline import outline_of

CASES = [
    pytest.param(one, case, id=f"{one.slug}-{case['name']}")
    for one in EXAMPLES
    for case in one.cases
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda one: one.slug)
def test_an_example_is_clean_short_and_free_of_code(example):
    report, document = validate_workflow(example.document), parse_document(example.document)
    assert report.issues + report.warnings == []
    assert not any(hasattr(node, "code") for _, node in walk_nodes(document))
    assert len(outline_of(document)["steps"]) <= (12 if example.slug == "customer-check" else 15)


@pytest.mark.parametrize(("example", "case"), CASES)
async def test_a_case_ends_as_it_expects(example, case):
    result = await run_workflow(example.document, case["input"], fixtures=case["fixtures"])
    assert {key: getattr(result, key) for key in case["expect"]} == case["expect"]


@pytest.mark.parametrize(("example", "case"), CASES)
def test_a_case_ends_the_same_on_the_server(api, example, case):
    run = api.start(api.publish(example.document), case["input"], fixtures=case["fixtures"])
    expected = case["expect"] | (
        {"status": "waiting"} if case["expect"]["status"] == "escalated" else {}
    )
    assert {key: run[key] for key in expected} == expected
    assert run["test"]
