import pytest
from pydantic import BaseModel, Field

from agentrun_web import WorkflowInvalid, run_workflow_sync
from agentrun_web import builder as b


class Line(BaseModel):
    amount: float


class Order(BaseModel):
    lines: list[Line]


class Sure(BaseModel):
    fair: bool = Field(description="Is the price fair?")


def test_it_writes_the_json_that_a_person_would():
    document = b.workflow(
        "Order",
        b.map_(
            "Each",
            "lines",
            b.judge("Check", {"line": "{item}"}, out=Sure, as_="sure"),
            as_="checks",
            max_concurrency=2,
        ),
        b.escalate(
            "Ask",
            "Too much.",
            when=~b.compare("{lines.0.amount}", "<", 5)
            & b.when("field_true", path="checks.0.fair"),
        ),
        input=Order,
        output=list[Sure],
        output_path="checks",
    )
    judge = {
        "node": "judge",
        "label": "Check",
        "state": {"line": "{item}"},
        "out": "Sure",
        "as": "sure",
    }
    assert document["root"]["steps"][0] == {
        "node": "map",
        "label": "Each",
        "itemsPath": "lines",
        "body": judge,
        "as": "checks",
        "maxConcurrency": 2,
    }
    assert document["schemas"]["Order"]["properties"]["lines"]["items"] == {
        "$ref": "#/definitions/Line"
    }

    def run(amount):
        yes = {"answers": {"fair": {"type": "noul", "noul": 1}}}
        return run_workflow_sync(
            document, {"lines": [{"amount": amount}]}, run_judge=lambda request: yes
        )

    assert (run(1).output, run(9).status) == ([{"fair": True}], "escalated")


def test_a_misspelt_option_or_an_unsound_document_is_refused_at_once():
    with pytest.raises(TypeError, match="maxConcurrency"):
        b.map_("Each", "lines", b.set_("a", 1, as_="a"), as_="all", maxConcurrency=2)
    with pytest.raises(WorkflowInvalid, match="description"):
        b.workflow("Bad", b.judge("Check", {"a": 1}, out=Line, as_="a"), output={})
