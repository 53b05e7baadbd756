import json

import pytest

from agentrun_web.adapters.agent_journal import ToolOutcome
from agentrun_web.adapters.clients import close_clients
from agentrun_web.adapters.environment import models_from_environment
from agentrun_web.adapters.limits import Limiter
from agentrun_web.adapters.models.agent_loop import BoundAgent
from agentrun_web.adapters.models.bound import BoundModel
from agentrun_web.adapters.models.conversation import ToolOffer
from agentrun_web.adapters.models.spec import ModelSpec
from agentrun_web.adapters.redaction import Redactor
from agentrun_web.interpreter.requests import NodeRequest, Place, Verdict
from agentrun_web.language.failures import Failure
from tests.support.models import Chat, answers, calls, says
from tests.support.stand_in import Reply

KEY = "made-up-key-0123"
SCHEMA = {
    "type": "object",
    "properties": {"total": {"$ref": "#/definitions/Amount"}},
    "required": ["total"],
    "definitions": {"Amount": {"type": "number"}},
}
LOOKUP = ToolOffer("orders.find", "Finds an order.", {})


class Journal:
    """Replays the replies that it holds, as the server's does."""

    def __init__(self, replies=()):
        self.recorded = list(replies)
        self.replies = []
        self.calls = []

    async def turn(self, detail, slot, perform):
        reply = self.recorded.pop(0) if self.recorded else await perform()
        self.replies.append(json.loads(json.dumps(reply)))
        return self.replies[-1]

    async def call_tools(self, proposals):
        self.calls += proposals
        return [ToolOutcome(arguments=args, result={"found": args}) for _, args in proposals]


@pytest.fixture
async def chat():
    with Chat() as chat:
        yield chat
    await close_clients()


def request(schema=SCHEMA, **fields):
    given = {"system": ["Be brief.", "Add it up."], "input": {"n": 1}, "schema": schema}
    place = Place("agent", "/root")
    return NodeRequest(place=place, kind="agent", input_is_default_view=False, **given, **fields)


def run(chat, journal=None, kind="openai_compatible", model="m", **fields):
    spec = ModelSpec(name="m", kind=kind, model=model, url=chat.url, key=KEY, input_price=100)

    async def equip():
        return BoundModel(spec, Limiter(4), Redactor([KEY])), [LOOKUP]

    return BoundAgent(equip).run(request(**fields), journal or Journal())


async def test_an_agent_calls_tools_and_answers(chat):
    chat.will(calls(("orders_find", {"id": 7}), ("pay", {})), answers({"total": 3}))
    journal = Journal()
    assert await run(chat, journal) == {"total": 3}
    assert journal.calls == [("orders.find", {"id": 7})]
    assert chat.offered(0) == ["orders_find", "final_result"]
    found, refused = chat.told()
    assert json.loads(found) == {"result": {"found": {"id": 7}}}
    assert "not available" in refused
    assert "Add it up." in chat.requests[0].body.decode()
    assert b"#/definitions/" not in chat.requests[0].body


async def test_a_resumed_agent_sends_what_it_would_have_sent(chat):
    chat.will(calls(("orders_find", {"id": 7})), answers({"total": "3"}), answers({"total": 3}))
    first = Journal()
    await run(chat, first)
    chat.will(answers({"total": 4}))
    assert await run(chat, Journal(first.replies[:2])) == {"total": 4}
    assert len(chat.requests) == 4
    assert chat.requests[3].json == chat.requests[2].json


async def test_a_misfit_is_sent_back_twice_and_then_fails(chat):
    chat.respond = answers({"total": "lots"})
    with pytest.raises(Failure) as raised:
        await run(chat)
    assert raised.value.code == "output_invalid"
    assert len(chat.requests) == 3
    assert "/total" in chat.told()[0]
    assert ["response_format" in one.json for one in chat.requests] == [False, False, True]


async def test_a_model_that_only_talks_is_then_held_to_the_schema(chat):
    chat.will(says("Let me think."), answers({"total": 1}))
    assert await run(chat) == {"total": 1}
    assert chat.requests[1].json["response_format"]["type"] == "json_schema"


async def test_an_answer_that_is_not_an_object_is_unwrapped(chat):
    chat.will(answers({"response": ["a"]}))
    assert await run(chat, schema={"type": "array", "items": {"type": "string"}}) == ["a"]


async def test_a_rejected_candidate_is_tried_again_with_the_reason(chat):
    async def review(candidate):
        return Verdict(candidate["total"] == 2, "The total is doubted.")

    chat.will(answers({"total": 1}), answers({"total": 2}))
    assert await run(chat, review=review) == {"total": 2}
    assert chat.told() == ["The total is doubted."]


@pytest.mark.parametrize(("limit", "turns"), [({"max_turns": 4}, 4), ({"budget_usd": 0.15}, 2)])
async def test_an_agent_that_never_finishes_fails_at_its_limit(chat, limit, turns):
    chat.respond = lambda request: calls(("orders_find", {}))
    with pytest.raises(Failure) as raised:
        await run(chat, **limit)
    assert raised.value.code == "agent_limit_reached"
    assert len(chat.requests) == turns


async def test_a_refusal_ends_the_step(chat):
    chat.will(says(None, refusal="Not this."))
    with pytest.raises(Failure, match="declined"):
        await run(chat)


async def test_an_echoed_key_reaches_neither_the_record_nor_the_next_prompt(chat):
    chat.will(says(f"Your key is {KEY}"), Reply({"error": {"message": f"bad {KEY}"}}, 400))
    journal = Journal()
    with pytest.raises(Failure, match=r"bad \[secret\]"):
        await run(chat, journal)
    assert KEY not in json.dumps(journal.replies) + chat.requests[1].body.decode()


async def test_anthropic_gets_effort_and_thinking(chat):
    use = {"type": "tool_use", "id": "t1", "name": "final_result", "input": {"total": 5}}
    usage = {"input_tokens": 10, "output_tokens": 2}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "claude-opus-4-6"}
    opening = message | {"content": [], "usage": usage}
    events = [
        {"type": "message_start", "message": opening},
        {"type": "content_block_start", "index": 0, "content_block": use},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage},
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in events)
    whole = message | {"content": [use], "stop_reason": "tool_use", "usage": usage}
    streamed = Reply(stream.encode(), headers={"Content-Type": "text/event-stream"})
    chat.will(lambda request: streamed if request.json.get("stream") else whole)
    answer = await run(
        chat, kind="anthropic", model="claude-opus-4-6", effort="low", thinking="high"
    )
    assert answer == {"total": 5}
    (sent,) = chat.requests
    assert sent.headers["authorization"] == f"Bearer {KEY}"
    assert sent.json["output_config"]["effort"] == "low"
    assert sent.json["thinking"]["type"] != "disabled"


async def test_openai_gets_the_effort(chat):
    call = {"type": "function_call", "call_id": "c", "name": "final_result"}
    output = [call | {"id": "f", "arguments": '{"total": 6}'}]
    chat.will(
        {"id": "r", "created_at": 1, "model": "gpt-5", "status": "completed", "output": output}
    )
    assert await run(chat, kind="openai", model="gpt-5", effort="high") == {"total": 6}
    assert chat.requests[0].path == "/responses"
    assert chat.requests[0].json["reasoning"]["effort"] == "high"


async def test_google_gets_the_thinking_level(chat):
    part = {"functionCall": {"name": "final_result", "args": {"total": 7}}}
    chat.will(
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    )
    assert await run(chat, kind="google", model="gemini-2.5-pro", thinking="low") == {"total": 7}
    assert chat.requests[0].headers["x-goog-api-key"] == KEY
    assert chat.requests[0].json["generationConfig"]["thinkingConfig"]


async def test_an_agent_behind_an_endpoint_hears_why_its_answer_was_not_taken(chat):
    chat.will({"answer": {}}, {"answer": {"total": 8}, "usage": {"input_tokens": 1000}})
    journal = Journal()
    assert await run(chat, journal, kind="http_agent") == {"total": 8}
    assert chat.requests[0].json["instructions"] == ["Be brief.", "Add it up."]
    assert "total" in chat.requests[1].json["earlier"][0]["feedback"]
    assert journal.replies[1]["cost_usd"] == 0.1


async def test_the_environment_names_the_models(chat, monkeypatch):
    for name in ("AGENTRUN_MODEL", "TYPESAFE_API_KEY", "TYPESAFE_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    assert models_from_environment() == (None, None)
    for name, value in chat.environment.items():
        monkeypatch.setenv(name, value)
    chat.will(answers({"total": 9}))
    assert await models_from_environment().run_node(request()) == {"total": 9}
