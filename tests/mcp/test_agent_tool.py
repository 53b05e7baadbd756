import pytest
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from agentrun_web import WorkflowInvalid, effect_failure, workflow_tool
from tests.support.build import call, review
from tests.support.invoices import ACME, INVOICE, invoice_flow


async def replies_to(tool, *arguments):
    """What a model that calls the tool with each of these is told."""
    calls, told = list(arguments), []

    def model(messages, info):
        assert [one.parameters_json_schema for one in info.function_tools] == [INVOICE]
        told.append(messages[-1].parts[-1])
        return ModelResponse([ToolCallPart(tool.name, calls.pop(0)) if calls else TextPart("Done")])

    await Agent(FunctionModel(model), tools=[tool]).run("Pay it")
    return told[1:]


async def test_an_agent_corrects_its_arguments_and_gets_the_output():
    paid = []
    document = invoice_flow(call("pay", "bank", {"number": "{number}"}))
    tool = workflow_tool(document, run_effect=lambda request: paid.append(request.input) or {})
    correction, result = await replies_to(tool, ACME | {"amount": "lots"}, ACME)
    assert correction.content == "/amount: This must be a number, but is text."
    assert result.content["output"] == {"number": "007", "paid": 12.5}
    assert paid == [{"number": "007"}]


async def test_an_escalation_or_a_failure_is_a_result_and_is_not_tried_again():
    def refuse(request):
        raise effect_failure("connection", "The bank is closed.")

    [escalated] = await replies_to(workflow_tool(invoice_flow(review("look")), name="pay"), ACME)
    assert escalated.content == {
        "status": "escalated",
        "escalation": {"kind": "check", "summary": "look"},
    }
    failing = workflow_tool(invoice_flow(call("pay", "bank")), run_effect=refuse)
    [failed] = await replies_to(failing, ACME)
    assert "The bank is closed." in failed.content["error"]["message"]


def test_a_broken_document_is_refused_at_once():
    with pytest.raises(WorkflowInvalid):
        workflow_tool({"v": 2})
