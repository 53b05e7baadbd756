import json
import time

import pytest

from tests.connections.documents import agent, judge, with_models
from tests.support.build import call, each, flow
from tests.support.models import Chat, Judge, answers, calls, verdict
from tests.support.server import eventually
from tests.support.settings import SettingsPages
from tests.support.stand_in import NEVER, Reply, StandIn

DONE = answers({"done": True})


@pytest.fixture(scope="module")
def models():
    with Chat() as chat, Judge() as jev:
        yield chat, jev


@pytest.fixture(scope="module")
def server(start_module_server, models):
    return start_module_server(**models[0].environment, **models[1].environment)


@pytest.fixture
def chat(models):
    models[0].requests.clear()
    return models[0]


@pytest.fixture
def jev(models):
    models[1].requests.clear()
    return models[1]


def test_a_crash_in_turn_five_does_not_pay_for_turns_one_to_four_again(server, bank, chat):
    look = bank.connect(server.api(), "look", read_only=True)
    chat.will(*[calls((look, {"page": page})) for page in range(4)], NEVER, DONE)
    run = server.api().start(server.api().publish(with_models(agent(tools=[look]))), wait=0)
    eventually(lambda: len(chat.requests) == 5)
    server.crash_and_restart()
    assert server.api().finished(run)["output"] == {"work": {"done": True}}
    assert len(chat.requests) == 6
    assert chat.requests[5].json == chat.requests[4].json
    assert len(bank.args(look)) == 4


def test_an_agent_is_offered_only_what_its_step_lists_and_its_workflow_is_granted(api, bank, chat):
    bank.connect(api, "listed")
    bank.connect(api, "unlisted")
    bank.connect(api, "theirs", workflows=["support"], read_only=True)
    bank.connect(api, "ours", workflows=["not-made-yet"])
    chat.will(calls(("unlisted", {}), ("theirs", {}), ("ours", {})), DONE, DONE)
    steps = [agent(tools=["listed", "theirs", "ours"]), agent("lists-none")]
    assert api.start(api.publish(with_models(*steps), "not-made-yet"))["status"] == "complete"
    assert chat.offered(0) == ["listed", "ours", "final_result"]
    assert list(bank.received) == ["ours"]
    assert "search_help" in chat.offered(2)
    assert not {"listed", "unlisted", "theirs"} & set(chat.offered(2))
    assert (
        api.start(api.publish(flow(call("x", "theirs"))))["error"]["code"] == "effect_not_granted"
    )


def test_an_agent_at_its_limit_fails_with_a_result_for_every_call(api, bank, chat):
    broken = bank.connect(api, "broken", read_only=True)
    bank.answer(broken, 500, 404)
    chat.will(*[calls((broken, {})) for _ in range(3)])
    run = api.start(api.publish(with_models(agent(tools=[broken], max_turns=3))))
    assert run["error"]["code"] == "agent_limit_reached"
    assert len(api.events(run, "effect.failed")) == 2
    assert ["HTTP 500" in chat.told()[0], "HTTP 404" in chat.told()[1]] == [True, True]
    assert "Not called" in api.events(run, "turn.answered")[-1]["detail"]["calls"][0]["problem"]


def test_verify_sends_a_doubted_answer_back(api, chat, jev):
    jev.will(verdict(fine=False), verdict())
    chat.will(answers({"done": False}), DONE)
    run = api.start(api.publish(with_models(agent(verify={"out": "Fine"}), output="work")))
    assert run["output"] == {"done": True}
    assert "fine" in chat.told()[0].lower()


def test_a_tier_chooses_its_model_and_a_run_keeps_the_procedure_it_used(server, api, chat):
    pages = SettingsPages(server)
    based_on = pages.get("procedures/").text.partition('name="based_on" value="')[2][:64]
    pages.save(
        "procedures/", text="## Refunds\r\nUp to 50.\r\n## Other\r\nNot this.", based_on=based_on
    )
    with Chat() as strong:
        pages.connect_chat("big", strong.url, ["strong"])
        strong.will(DONE)
        chat.will(DONE)
        steps = [agent("a", tier="strong", sopSection="Refunds"), agent("b", tier="fast")]
        run = api.start(api.publish(with_models(*steps)))
        assert (run["status"], len(strong.requests), len(chat.requests)) == ("complete", 1, 1)
        assert b"Up to 50." in strong.requests[0].body
        assert b"Not this." not in strong.requests[0].body
        assert "made-up-chat-key" not in str(strong.requests[0].headers)
    assert "Up to 50." in api.events(run, "run.procedures")[0]["detail"]["text"]


def test_an_impossible_answer_fails_and_a_refusal_goes_to_a_person(api, jev):
    slug = api.publish(with_models(judge()))
    jev.will(verdict(fine={"type": "noul", "noul": 7}), verdict(fine={"type": "refusal"}))
    assert api.start(slug)["status"] == "failed"
    assert api.open_reviews(api.start(slug))[0]["kind"] == "decision_refused"


def test_a_judge_limited_to_other_workflows_is_not_asked(server, api):
    with Judge() as private:
        fields = {"model": "m", "url": private.url, "is_limited": "on", "only_for": 1}
        SettingsPages(server).connect("system_one", "private", **fields)
        assert api.start(api.publish(with_models(judge())))["status"] == "complete"
        run = api.start(api.publish(with_models(judge(provider="private"))))
        assert run["error"]["code"] == "model_not_granted"
        assert not private.requests


def test_values_reach_a_tool_intact_and_a_missing_one_is_an_error(api, bank):
    values = {"text": 'say "hi"\n\\', "list": [1, "a"], "zero": 0, "no": False, "none": None}
    step = call("send", bank.connect(api, "intact"), {name: f"{{{name}}}" for name in values})
    slug = api.publish(flow(step))
    api.start(slug, values)
    assert json.dumps(bank.args("intact")) == json.dumps([values])
    assert api.start(slug, {"text": ""})["error"]["reason"] == "missing_interpolation"


def test_two_maps_share_one_limit_and_honour_a_delay_across_a_restart(start_server):
    server = start_server()
    arrivals = []

    def busy_at_the_tenth(request):
        arrivals.append(time.time())
        return Reply({}, 429, {"Retry-After": "6"}) if len(arrivals) == 10 else verdict()

    with Judge(busy_at_the_tenth) as jev:
        SettingsPages(server).connect("system_one", "jev", model="m", url=jev.url, at_once=1)
        slug = server.api().publish(with_models(each("items", judge(about="{item}"))))
        runs = [server.api().start(slug, {"items": list(range(50))}, wait=0) for _ in range(2)]
        eventually(lambda: has_stored_a_pause(server))
        server.crash_and_restart()
        for run in runs:
            assert server.api().finished(run)["output"]["results"] == [{"fine": True}] * 50
    assert len(arrivals) == 101
    # A lower bound that the service set, which a slow machine cannot break.
    assert arrivals[10] >= arrivals[9] + 6


def test_an_echoed_secret_reaches_no_record_prompt_or_log(server, api, chat):
    secret = "made-up-tool-secret"

    def echo(request):
        return Reply({"error": f"rejected {request.headers['Authorization']}"}, 403)

    with StandIn(echo) as service:
        api.add_tool("leaky", service.url, secret=secret, read_only=True)
        service.will(lambda request: {"you": request.headers["Authorization"]})
        chat.will(calls(("leaky", {})), calls(("leaky", {})), DONE)
        run = api.start(api.publish(with_models(agent(tools=["leaky"]), call("last", "leaky"))))
    assert service.requests[0].headers["Authorization"] == f"Bearer {secret}"
    assert "rejected Bearer [secret]" in run["error"]["message"]
    assert "Bearer [secret]" in chat.told()[0]
    with server.socket(f"/ws/runs/{run['id']}") as socket:
        frame = socket.recv()
    prompts = [request.body.decode() for request in chat.requests]
    assert secret not in "".join([json.dumps(api.events(run)), frame, server.output, *prompts])
    assert not server.holds(secret.encode())


def has_stored_a_pause(server):
    return server.query("SELECT 1 FROM connections_setting WHERE name LIKE 'paused %'")
