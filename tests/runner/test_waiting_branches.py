"""Reviews suspend their own branch, and nothing else."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.build import attempt, call, chain, each, flow, put, review, together
from tests.support.server import eventually


@pytest.mark.parametrize("concurrency", [1, 4])
def test_three_items_wait_at_once_and_each_goes_on_alone(api, bank, concurrency):
    pay = bank.connect(api, f"pay{concurrency}")
    body = [review("ask", editable=["item"]), call("pay", pay, {"sum": "{item}"})]
    items = each("items", *body, resultPath="item", maxConcurrency=concurrency)
    run = api.start(api.publish(flow(items, output="results")), {"items": [10, 20, 30]})
    first, second, third = sorted(api.open_reviews(run), key=lambda one: one["executionPath"])

    api.decide(third)
    assert api.settled(run)["status"] == "waiting"
    assert bank.args(pay) == [{"sum": 30}]
    api.decide(first, edits={"item": 11})
    assert api.settled(run)["status"] == "waiting"
    assert bank.args(pay) == [{"sum": 30}, {"sum": 11}]
    api.decide(second)
    assert api.settled(run)["output"] == [11, 20, 30]


def test_waiting_items_of_an_inner_map_free_the_outer_slot(api):
    inner = each("item", review("ask"), as_="inner", maxConcurrency=1, resultPath="item")
    outer = each("rows", inner, maxConcurrency=1)
    run = api.start(api.publish(flow(outer, output="results")), {"rows": [[1, 2], [3, 4]]})
    waiting = api.open_reviews(run)
    assert len(waiting) == 4
    for one in reversed(waiting):
        api.decide(one)
    assert api.finished(run)["output"] == [[1, 2], [3, 4]]


def test_a_decision_resumes_its_branch_while_a_sibling_is_still_busy(api, bank):
    slow, after = (call(name, bank.connect(api, name)) for name in ("slow", "after"))
    bank.hold("slow")
    run = api.start(api.publish(flow(together(slow, chain(review("ask"), after)))), wait=0)
    api.decide(*eventually(lambda: api.open_reviews(run)))
    eventually(lambda: bank.received["after"])
    bank.release("slow")
    assert api.settled(run)["status"] == "complete"


def test_of_ten_simultaneous_decisions_one_counts(server, bank):
    api = server.api()
    run = api.start(api.publish(flow(review("ask"), call("pay", bank.connect(api, "once")))))
    [waiting] = api.open_reviews(run)
    callers = [(name, server.api(name)) for name in ["reviewer", "reviewer2"] * 5]

    def approve(caller):
        return caller[1].post(f"/reviews/{waiting['id']}/decision", json={"decision": "approve"})

    with ThreadPoolExecutor(10) as threads:
        replies = list(threads.map(approve, callers))

    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 9
    winner = callers[[reply.status_code for reply in replies].index(200)][0]
    for reply in replies:
        assert reply.status_code == 200 or f"approved by {winner}" in reply.json()["detail"]
    assert api.settled(run)["status"] == "complete"
    assert len(bank.received["once"]) == 1
    assert [event["detail"]["by"] for event in api.events(run, "review.decided")] == [[winner]]


def test_siblings_decided_together_never_strand_the_run(api, bank):
    join = call("join", bank.connect(api, "join"), {"run": "{$run.id}"})
    slug = api.publish(flow(together(review("left"), review("right")), join))
    runs = [api.start(slug) for _ in range(100)]
    with ThreadPoolExecutor(2) as threads:
        for run in runs:
            list(threads.map(api.decide, api.open_reviews(run)))
    assert {api.settled(run)["status"] for run in runs} == {"complete"}
    assert sorted(args["run"] for args in bank.args("join")) == [run["id"] for run in runs]


def test_a_rejection_ends_the_run_and_withdraws_its_other_reviews(api):
    run = api.start(api.publish(flow(together(review("left"), review("right")))))
    left, right = api.open_reviews(run)
    api.decide(left, "reject", reason="No")
    assert api.settled(run)["status"] == "rejected"
    late = api.post(f"/reviews/{right['id']}/decision", json={"decision": "approve"})
    assert late.status_code == 409
    assert "withdrawn" in late.json()["detail"]


def test_a_handled_failure_withdraws_the_reviews_of_its_siblings(api, bank):
    bank.hold("fail")
    bank.answer("fail", 400)
    both = together(review("needless"), call("fail", bank.connect(api, "fail")))
    run = api.start(api.publish(flow(attempt(both, put("mended", 1)), review("last"))), wait=0)
    eventually(lambda: api.open_reviews(run))
    bank.release("fail")
    api.settled(run)
    [last] = api.open_reviews(run)
    assert last["label"] == "last"
    api.decide(last)
    assert api.settled(run)["output"]["problem"]["label"] == "fail"


def test_cancelling_a_waiting_run_withdraws_its_review_at_once(api):
    run = api.start(api.publish(flow(review("ask"))))
    assert api.post(f"/runs/{run['id']}/cancel").status_code == 202
    assert api.open_reviews(run) == []
    assert api.settled(run)["status"] == "cancelled"
    assert api.post(f"/runs/{run['id']}/cancel").status_code == 409


def test_a_person_stands_in_for_the_judge_and_the_agent(api):
    schemas = {
        "Check": {
            "type": "object",
            "properties": {"ok": {"type": "boolean", "description": "Ok?"}},
        },
        "Note": {
            "type": "object",
            "properties": {"text": {"type": "string"}},
            "required": ["text"],
        },
    }
    judge = {"node": "judge", "label": "j", "state": {"q": "{q}"}, "out": "Check", "as": "check"}
    agent = {"node": "agent", "label": "a", "instructions": "Write.", "out": "Note", "as": "note"}
    run = api.start(api.publish(flow(judge, agent, schemas=schemas)), {"q": "Hello"})

    api.decide(*api.open_reviews(run), answer={"ok": False})
    api.settled(run)
    [writing] = api.open_reviews(run)
    unfit = {"decision": "approve", "answer": {"text": 3}}
    assert api.post(f"/reviews/{writing['id']}/decision", json=unfit).status_code == 422
    api.decide(writing, answer={"text": "Hi"})

    output = api.settled(run)["output"]
    assert (output["check"], output["note"]) == ({"ok": False}, {"text": "Hi"})
    answered = api.events(run, "judge.answered", "agent.answered")
    assert [event["detail"]["by"] for event in answered] == [["admin"], ["admin"]]
