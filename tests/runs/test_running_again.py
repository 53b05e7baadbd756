from concurrent.futures import ThreadPoolExecutor

from tests.support.build import call, each, flow, put, review
from tests.support.visitor import Visitor


def test_a_retry_reuses_earlier_results_and_keeps_the_failed_calls_key(api, bank):
    first, second = bank.connect(api, "first"), bank.connect(api, "second")
    bank.answer(second, 400)
    run = api.start(
        api.publish(flow(call("a", first), review("ask"), call("b", second, {"run": "{$run.id}"})))
    )
    api.decide(api.open_reviews(run)[0])
    assert api.finished(run)["status"] == "failed"
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(api.post, [f"/runs/{run['id']}/retry"] * 4))
    assert sorted(reply.status_code for reply in replies) == [201, 409, 409, 409]
    retry = api.finished(next(reply.json() for reply in replies if reply.is_success))
    assert (retry["status"], retry["test"], len(bank.received[first])) == ("complete", False, 1)
    assert bank.received[second][0] == bank.received[second][1]
    assert api.post(f"/runs/{retry['id']}/retry").status_code == 409


def test_retrying_a_map_repeats_no_item_that_was_paid(server, api, bank):
    pay = bank.connect(api, "pay")
    slug = api.publish(flow(each("items", call("pay", pay, {"n": "{item}"}), maxConcurrency=1)))
    bank.answer(pay, 200, 400, 200, 400)
    for items in ([1, 2, 3], [4, 5]):
        assert api.start(slug, {"items": items})["status"] == "failed"
    assert (
        "Retrying 2 runs" in Visitor(server, "author").submit(f"/runs/retry/?workflow={slug}").text
    )
    retries = api.all(f"/runs?workflow={slug}&trigger=retry")
    assert [api.finished(run)["status"] for run in retries] == ["complete"] * 2
    assert sorted(args["n"] for args in bank.args(pay)) == [1, 2, 2, 3, 4, 5, 5]


def test_a_call_that_acted_but_gave_an_unfit_answer_is_not_sent_again_by_a_retry(api, bank):
    pay = bank.connect(api, "unfit")
    run = api.start(
        api.publish(flow(call("pay", pay, out="Text"), schemas={"Text": {"type": "string"}}))
    )
    retry = api.settled(api.ok("POST", f"/runs/{run['id']}/retry"))
    assert ([case["kind"] for case in api.open_reviews(retry)], len(bank.received[pay])) == (
        ["unknown_outcome"],
        1,
    )


def test_a_fork_changes_values_at_a_step_and_cannot_act(server, api, bank):
    pay, look = bank.connect(api, "send"), bank.connect(api, "look", read_only=True)
    steps = [
        call("look", look),
        put("before", "{n}"),
        put("after", "{n}"),
        call("pay", pay, {"n": "{n}"}),
    ]
    run = api.start(api.publish(flow(*steps)), {"n": 1})
    path = f"/runs/{run['id']}/fork"
    fork = api.finished(
        api.ok("POST", path, {"executionPath": "/root/steps/2", "changes": {"n": 2}})
    )
    assert (fork["test"], fork["output"]["before"], fork["output"]["after"]) == (True, 1, 2)
    assert (len(bank.received[look]), bank.args(pay)) == (1, [{"n": 1}])
    assert api.post(path, json={"executionPath": "/root/steps/9"}).status_code == 422
    assert "Try from “after”" in Visitor(server, "author").get(f"{path}/?path=/root/steps/2").text
