"""`kill -9` and restarts of a real server."""

import pytest

from tests.support.build import attempt, call, child, each, flow, put, review, together
from tests.support.server import eventually


@pytest.fixture
def server(start_server):
    return start_server()


def crash_during_payment(server, bank, **tool):
    api = server.api()
    steps = [call("look", bank.connect(api, "look")), call("pay", bank.connect(api, "pay", **tool))]
    slug = api.publish(flow(*steps, call("mail", bank.connect(api, "mail"), {"paid": "{pay}"})))
    bank.hold("pay")
    run = api.start(slug, wait=0)
    eventually(lambda: bank.received["pay"])
    server.kill()
    bank.release("pay")
    return server.start().api(), run


def test_a_run_that_waits_for_review_goes_on_and_repeats_nothing(server, bank):
    api = server.api()
    inner = flow(call("mail", bank.connect(api, "mail")), review("ask"))
    slug = api.publish(flow(child(inner, {}), call("pay", bank.connect(api, "pay"))))
    run = api.start(slug)
    assert run["status"] == "waiting"

    server.crash_and_restart()
    api = server.api()
    [waiting] = api.open_reviews(run)
    api.decide(waiting)

    done = api.settled(run)
    assert (done["status"], done["createdAt"]) == ("complete", run["createdAt"])
    assert (len(bank.received["mail"]), len(bank.received["pay"])) == (1, 1)
    events = api.events(run)
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    started = [event["label"] for event in events if event["type"] == "node.start"]
    assert started == ["child", "child/mail", "pay"]


def test_a_call_that_happened_is_not_sent_again(server, bank):
    api, run = crash_during_payment(server, bank)
    assert api.settled(run)["status"] == "waiting"
    [doubt] = api.open_reviews(run)
    assert doubt["type"] == "unknown_outcome"
    path = f"/reviews/{doubt['id']}/decision"
    assert api.post(path, json={"decision": "approve"}).status_code == 422

    api.decide(doubt, answer={"happened": True, "result": {"receipt": 7}})

    assert api.settled(run)["status"] == "complete"
    assert (len(bank.received["look"]), len(bank.received["pay"])) == (1, 1)
    assert bank.args("mail") == [{"paid": {"receipt": 7}}]


def test_one_approval_permits_one_more_send_with_the_same_key(server, bank):
    api, run = crash_during_payment(server, bank)
    api.settled(run)
    bank.hold("pay")
    api.decide(*api.open_reviews(run), answer={"happened": False})
    eventually(lambda: len(bank.received["pay"]) == 2)
    server.kill()
    bank.release("pay")
    api = server.start().api()

    assert api.settled(run)["status"] == "waiting"
    assert len(bank.received["pay"]) == 2
    api.decide(*api.open_reviews(run), answer={"happened": False})
    assert api.settled(run)["status"] == "complete"
    assert len(bank.received["pay"]) == 3
    assert len({request.key for request in bank.received["pay"]}) == 1


def test_stopping_at_an_unknown_outcome_sends_nothing_more(server, bank):
    api, run = crash_during_payment(server, bank)
    api.settled(run)
    api.decide(*api.open_reviews(run), "reject", reason="Leave it")
    assert api.settled(run)["status"] == "rejected"
    assert (len(bank.received["pay"]), bank.received["mail"]) == (1, [])


@pytest.mark.parametrize("safety", ["read_only", "repeatable"])
def test_a_call_that_cannot_act_twice_is_sent_again_unasked(server, bank, safety):
    api, run = crash_during_payment(server, bank, **{safety: True})
    assert api.settled(run)["status"] == "complete"
    first, second = bank.received["pay"]
    assert first == second
    assert len(bank.received["look"]) == 1


def test_a_call_whose_branch_was_abandoned_is_still_asked_about(server, bank):
    api = server.api()
    pay, fail = (call(name, bank.connect(api, name)) for name in ("pay", "fail"))
    slug = api.publish(flow(attempt(together(pay, fail), put("mended", True)), review("ask")))
    bank.hold("pay")
    bank.hold("fail")
    bank.answer("fail", 400)
    run = api.start(slug, wait=0)
    eventually(lambda: bank.received["pay"])
    bank.release("fail")
    eventually(lambda: api.open_reviews(run))

    server.crash_and_restart()
    api = server.api()
    api.settled(run)
    ask, doubt = api.open_reviews(run)
    assert (ask["type"], doubt["type"], doubt["label"]) == ("escalation", "unknown_outcome", "pay")
    api.decide(ask)
    assert api.settled(run)["output"]["mended"] is True
    assert api.open_reviews(run) == [doubt]
    assert (len(bank.received["pay"]), len(bank.received["fail"])) == (1, 1)


def test_a_wide_map_resumes_where_it_was(server, bank):
    api = server.api()
    look = call("look", bank.connect(api, "look"), {"n": "{item}"})
    slow = call("slow", bank.connect(api, "slow", read_only=True))
    slug = api.publish(flow(each("items", look, slow, resultPath="look.done.n"), output="results"))
    bank.hold("slow")
    run = api.start(slug, {"items": list(range(30))}, wait=0)
    eventually(lambda: len(bank.received["slow"]) == 4)
    server.kill()
    bank.release("slow")

    assert server.start().api().settled(run)["output"] == list(range(30))
    assert sorted(args["n"] for args in bank.args("look")) == list(range(30))


def test_a_polite_stop_lets_a_call_finish_and_starts_no_other(server, bank):
    api = server.api()
    slug = api.publish(flow(*(call(name, bank.connect(api, name)) for name in ("pay", "mail"))))
    bank.hold("pay")
    run = api.start(slug, wait=0)
    eventually(lambda: bank.received["pay"])
    server.executor.terminate()
    eventually(lambda: "Stopping" in server.output)
    bank.release("pay")
    assert server.executor.wait(60) == 0
    server.stop()
    assert bank.received["mail"] == []

    assert server.start().api().settled(run)["status"] == "complete"
    assert (len(bank.received["pay"]), len(bank.received["mail"])) == (1, 1)


@pytest.mark.sqlite_only
def test_a_second_server_on_one_data_folder_is_refused(server):
    second = server.cli("serve", "--port", "0")
    assert second.returncode == 1
    assert "Another server is already using" in second.stderr
