"""Which calls are sent again, and which never are."""

import pytest

from tests.support.build import attempt, call, each, flow, put, together
from tests.support.server import eventually
from tests.support.settings import SettingsPages

RETRY = {"attempts": 3, "backoff_s": 0.01}


def test_a_server_error_from_a_tool_that_acts_goes_to_a_person_past_retry_and_try(api, bank):
    bank.answer("pay", 503)
    pay = call("pay", bank.connect(api, "pay"), retry=RETRY)
    run = api.start(api.publish(flow(attempt(pay, put("mended", True)))))
    assert [one["type"] for one in api.open_reviews(run)] == ["unknown_outcome"]
    assert len(bank.received["pay"]) == 1


def test_a_timeout_of_a_tool_that_acts_goes_to_a_person(api, bank):
    bank.hold("late")
    late = call("late", bank.connect(api, "late"), deadline_s=0.2, retry=RETRY)
    run = api.start(api.publish(flow(late)))
    assert [one["type"] for one in api.open_reviews(run)] == ["unknown_outcome"]
    assert len(api.events(run, "effect.started")) == 1


@pytest.mark.parametrize(("status", "tool"), [(503, {"repeatable": True}), (429, {})])
def test_a_call_that_is_safe_to_repeat_is_retried_with_its_key(api, bank, status, tool):
    name = bank.connect(api, f"busy{status}", **tool)
    bank.answer(name, status, status)
    assert api.start(api.publish(flow(call("busy", name, retry=RETRY))))["status"] == "complete"
    assert len(bank.received[name]) == 3
    assert len({request.key for request in bank.received[name]}) == 1


def test_keys_differ_between_runs_and_visits(api, bank):
    slug = api.publish(flow(each("items", call("same", bank.connect(api, "same")))))
    for _ in range(2):
        api.start(slug, {"items": [1, 1]})
    assert len({request.key for request in bank.received["same"]}) == 4


def test_values_arrive_with_their_types(api, bank):
    values = {"text": 'a "b"\n\\ \0 😀', "list": [0, False, None], "big": 10**30, "z": 1, "a": 0.1}
    slug = api.publish(flow(call("echo", bank.connect(api, "echo"), {"v": "{v}"}), output="echo"))
    run = api.start(slug, {"v": values})
    assert repr(run["output"]) == repr({"done": {"v": values}})


def test_a_cancel_lets_the_payment_in_flight_be_recorded_and_starts_no_other(api, bank):
    bank.hold("first")
    steps = [call(name, bank.connect(api, name)) for name in ("first", "second")]
    run = api.start(api.publish(flow(*steps)), wait=0)
    eventually(lambda: bank.received["first"])
    api.ok("POST", f"/runs/{run['id']}/cancel")
    bank.release("first")
    assert api.settled(run)["status"] == "cancelled"
    assert [event["label"] for event in api.events(run, "effect.answered")] == ["first"]
    assert bank.received["second"] == []


def test_the_review_of_an_unknown_outcome_outlives_a_failed_run(api, bank):
    for name, status in (("slow", 500), ("broken", 400)):
        bank.hold(name)
        bank.answer(name, status)
    steps = [call(name, bank.connect(api, name)) for name in ("slow", "broken")]
    run = api.start(api.publish(flow(together(*steps))), wait=0)
    eventually(lambda: bank.received["slow"])
    bank.release("broken")
    eventually(lambda: api.events(run, "siblings.stopped"))
    bank.release("slow")

    assert api.settled(run)["error"]["label"] == "broken"
    api.decide(*api.open_reviews(run), answer={"happened": False})
    assert api.settled(run)["status"] == "failed"
    assert len(bank.received["slow"]) == 1


def test_a_run_with_fixtures_calls_nothing(api, bank):
    slug = api.publish(flow(*(call(name, bank.connect(api, name)) for name in ("one", "two"))))
    run = api.start(slug, fixtures={"effect": {"one": {"result": 1}}})
    assert (run["status"], run["test"], run["error"]["label"]) == ("failed", True, "two")
    assert not any(bank.received.values())


def test_a_tool_is_only_for_the_workflows_that_it_names(api, bank):
    document = flow(call("guarded", bank.connect(api, "guarded", workflows=["granted"])))
    assert api.start(api.publish(document, "granted"))["status"] == "complete"
    assert api.start(api.publish(document, "other"))["error"]["code"] == "effect_not_granted"
    assert len(bank.received["guarded"]) == 1


def test_a_tool_that_is_removed_while_a_call_waits_for_its_slot_is_not_called(server, api, bank):
    tool, pages = bank.connect(api, "narrow"), SettingsPages(server)
    server.query("UPDATE connections_connection SET at_once = 1 WHERE name = 'narrow'")
    bank.connect(api, "unused")  # so that the limit is read anew
    bank.hold(tool)
    slug = api.publish(flow(call("only", tool)))
    first = api.start(slug, wait=0)
    eventually(lambda: bank.received[tool])
    second = api.start(slug, wait=0)
    eventually(lambda: api.events(second, "node.start"))
    pages.save(f"{pages.tool_page(tool)}remove/")
    assert api.start(slug)["error"]["code"] == "effect_not_granted"
    bank.release(tool)
    assert api.finished(second)["error"]["code"] == "effect_not_granted"
    assert (api.finished(first)["status"], len(bank.received[tool])) == ("complete", 1)
