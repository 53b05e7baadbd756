import json

import pytest

from tests.connections.documents import agent, with_models
from tests.support.build import call, flow
from tests.support.models import Chat, answers, calls
from tests.support.server import eventually
from tests.support.settings import SettingsPages

AMOUNT = {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}


@pytest.fixture(scope="module")
def chat():
    with Chat() as chat:
        yield chat


@pytest.fixture(scope="module")
def server(start_module_server, chat):
    return start_module_server(**chat.environment)


@pytest.fixture
def pay(api, bank, request):
    name = request.node.name.removeprefix("test_")[:50]
    return bank.connect(api, name, needs_approval=True, args_schema=AMOUNT)


def reviews(api, run, count=1):
    return eventually(lambda: len(found := api.open_reviews(run)) == count and found)


def test_a_step_sends_only_what_was_approved_even_across_a_restart(server, bank, pay):
    run = server.api().start(server.api().publish(flow(call("pay", pay, {"amount": 90}))))
    (review,) = server.api().open_reviews(run)
    assert (review["kind"], bank.args(pay)) == ("tool_approval", [])
    server.crash_and_restart()
    reviewer = server.api("reviewer")
    unfit = {"decision": "approve", "edits": {"arguments.amount": "lots"}}
    assert reviewer.post(f"/reviews/{review['id']}/decision", json=unfit).status_code == 422
    reviewer.decide(review, edits={"arguments.amount": 40})
    assert server.api().finished(run)["output"]["pay"] == {"done": {"amount": 40}}
    assert bank.args(pay) == [{"amount": 40}]


def test_a_refusal_ends_the_run_and_sends_nothing(api, bank, pay):
    run = api.start(api.publish(flow(call("pay", pay, {"amount": 1}))))
    api.decide(reviews(api, run)[0], "reject", reason="Not owed.")
    assert api.finished(run)["status"] == "rejected"
    assert bank.args(pay) == []


def test_arguments_that_do_not_fit_trouble_no_reviewer(api, bank, pay):
    run = api.start(api.publish(flow(call("pay", pay, {"amount": "{n}"}))), {"n": "lots"})
    assert run["error"]["code"] == "effect_args_invalid"


def test_a_retry_keeps_the_approval_and_the_edit(api, bank, pay):
    bank.answer(pay, 429)
    step = call("pay", pay, {"amount": 90}, retry={"attempts": 2, "backoff_s": 0})
    run = api.start(api.publish(flow(step)))
    api.decide(reviews(api, run)[0], edits={"arguments": {"amount": 40}})
    assert api.finished(run)["status"] == "complete"
    assert bank.args(pay) == [{"amount": 40}] * 2


def test_an_approval_does_not_cover_a_tool_that_has_changed_since(server, api, bank, pay):
    run = api.start(api.publish(flow(call("pay", pay, {"amount": 5}))))
    (first,) = api.open_reviews(run)
    pages = SettingsPages(server)
    page = pages.tool_page(pay)
    changed = {"method": "POST", "path": "/2", "safety": "acts", "needs_approval": "on"}
    pages.save(page, name=pay, revision=pages.revision(page), **changed)
    api.decide(first)
    (second,) = reviews(api, run)
    assert not bank.received
    api.decide(second)
    assert api.finished(run)["status"] == "complete"
    assert bank.args(f"{pay}/2") == [{"amount": 5}]


def test_each_of_three_calls_in_one_turn_gets_its_own_decision(api, bank, chat, pay):
    chat.will(calls(*[(pay, {"amount": amount}) for amount in (1, 2, 3)]), answers({"done": True}))
    run = api.start(api.publish(with_models(agent(tools=[pay]))))
    first, second, third = sorted(reviews(api, run, 3), key=lambda one: one["executionPath"])
    api.decide(third)
    api.decide(first, "reject", reason="Not this one.")
    eventually(lambda: api.events(run, "effect.answered"))
    assert api.settled(run)["status"] == "waiting"
    assert bank.args(pay) == [{"amount": 3}]
    assert [review["id"] for review in api.open_reviews(run)] == [second["id"]]
    api.decide(second)
    assert api.finished(run)["status"] == "complete"
    refusal, *results = map(json.loads, chat.told())
    assert "Not this one." in refusal["error"]
    assert [one["result"]["done"]["amount"] for one in results] == [2, 3]


def test_an_agent_that_keeps_proposing_the_original_is_stopped(api, bank, chat, pay):
    chat.will(*[calls((pay, {"amount": 90})) for _ in range(4)])
    run = api.start(api.publish(with_models(agent(tools=[pay], max_turns=50))))
    api.decide(reviews(api, run)[0], edits={"arguments.amount": 40})
    assert api.finished(run)["error"]["code"] == "agent_limit_reached"
    assert bank.args(pay) == [{"amount": 40}]
    assert json.loads(chat.told()[0])["arguments_used"] == {"amount": 40}
    assert len(api.events(run, "review.opened")) == 1
