"""The rules of a decision, through the API of a real server."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.build import call, chain, child, each, flow, put, review, together
from tests.support.examples import add_queue
from tests.support.server import eventually
from tests.support.visitor import Visitor

AMOUNT = {
    "type": "object",
    "properties": {"amount": {"type": "number"}, "secret": {"type": "string"}},
    "required": ["amount"],
}


def opened(api, *, amount=90, **settings):
    run = api.start(
        api.publish(flow(review("ask", **settings), input_schema=AMOUNT)),
        {"amount": amount, "secret": "s3cret"},
    )
    return run, api.open_reviews(run)[0]


def refused(api, case, status, decision="approve", **fields):
    response = api.post(f"/reviews/{case['id']}/decision", json={"decision": decision, **fields})
    assert response.status_code == status, response.text
    return response.json()["detail"]


def test_an_edit_must_be_allowed_fit_its_schema_and_meet_the_check(api):
    check = {"predicate": "compare", "left": "{amount}", "op": "<=", "right": 100}
    run, case = opened(api, editable=["amount"], check=check, **{"as": "verdict"})
    assert "may not be changed" in refused(api, case, 422, edits={"secret": "x"})
    assert "must be a number" in refused(api, case, 422, edits={"amount": "40"})
    assert "amount is 400, which is over 100" in refused(api, case, 422, edits={"amount": 400})
    assert "takes no answer" in refused(api, case, 422, answer=1)
    api.decide(case, edits={"amount": 40}, reason="Half was used.")
    output = api.finished(run)["output"]
    assert output["amount"] == 40
    assert output["verdict"] == {
        "decision": "approve",
        "by": ["admin"],
        "reason": "Half was used.",
        "answer": None,
        "edited": ["amount"],
        "timed_out": False,
    }


def test_different_people_must_approve_the_same_values(server, api):
    one, other = server.api("reviewer"), server.api("reviewer2")
    run, case = opened(api, approvals=2, editable=["amount"], **{"as": "verdict"})
    assert one.decide(case, revision=1)["status"] == "open"
    assert "already approved" in refused(one, case, 409)
    assert other.decide(case, edits={"amount": 40}, revision=1)["status"] == "open"
    assert "has changed" in refused(one, case, 409, revision=1)
    now = one.ok("GET", f"/reviews/{case['id']}")
    assert (now["shown"]["amount"], now["approvedBy"]) == (40, ["reviewer2"])
    one.decide(case, revision=now["revision"])
    output = api.finished(run)["output"]
    assert (output["amount"], output["verdict"]["by"]) == (40, ["reviewer2", "reviewer"])
    assert [event["detail"].get("voided") for event in api.events(run, "review.approved")] == [
        None,
        ["reviewer"],
    ]


def test_one_rejection_ends_it_whatever_has_been_approved(server, api):
    run, case = opened(api, approvals=3)
    server.api("reviewer").decide(case)
    server.api("reviewer2").decide(case, "reject")
    assert api.finished(run)["status"] == "rejected"


def test_one_person_approving_many_times_at_once_counts_once(api):
    run, case = opened(api, approvals=2)
    with ThreadPoolExecutor(8) as pool:
        replies = list(
            pool.map(
                lambda _: api.post(f"/reviews/{case['id']}/decision", json={"decision": "approve"}),
                range(8),
            )
        )
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 7
    assert api.settled(run)["status"] == "waiting"


def test_a_reviewer_sees_only_their_queues_and_only_what_a_case_shows(server, api):
    add_queue(server, "finance", "reviewer")
    run, case = opened(api, queue="finance", show=["amount"])
    member, outsider = server.api("reviewer"), server.api("reviewer2")
    assert outsider.open_reviews(run) == []
    refused(outsider, case, 404)
    assert Visitor(server, "reviewer2").get(f"/inbox/{case['id']}/").status_code == 404
    assert case["id"] not in Visitor(server, "reviewer2").get("/inbox/?q=ask").text
    assert case["id"] not in Visitor(server, "reviewer").get("/inbox/?q=s3cret").text
    for seen in (
        member.get(f"/reviews/{case['id']}"),
        Visitor(server, "reviewer").get(f"/inbox/{case['id']}/"),
    ):
        assert ("90" in seen.text, "s3cret" in seen.text) == (True, False)
    assert member.get(f"/runs/{run['id']}").status_code == 403
    refused(server.api("auditor"), case, 403)
    assert server.api("auditor").open_reviews(run) == [case]


def test_an_unknown_queue_falls_to_the_admins_until_it_is_made(server, api):
    run, case = opened(api, queue="north")
    assert server.api("reviewer").open_reviews(run) == []
    assert "There is no queue “north”" in Visitor(server, "admin").get(f"/inbox/{case['id']}/").text
    add_queue(server, "north", "reviewer")
    assert server.api("reviewer").open_reviews(run) == [case]


def test_a_queue_can_bar_whoever_started_the_run(server):
    add_queue(server, "four-eyes", has_every_reviewer=True, bars_starter=True)
    starter = server.api("builder")
    _, case = opened(starter, queue="four-eyes")
    assert "You started this run" in refused(starter, case, 403)
    assert server.api("reviewer").decide(case)["status"] == "approved"


def test_a_claim_holds_a_case_until_it_is_released_or_reassigned(server, api):
    one, other = server.api("reviewer"), server.api("reviewer2")
    run, case = opened(api)
    path = f"/reviews/{case['id']}"
    assert one.ok("POST", f"{path}/claim")["claimedBy"] == "reviewer"
    assert other.post(f"{path}/claim").status_code == 409
    assert "reviewer has claimed" in refused(other, case, 409)
    assert one.ok("POST", f"{path}/release")["claimedBy"] is None
    assert one.post(f"{path}/assignment", json={"to": "auditor"}).status_code == 422
    assert one.ok("POST", f"{path}/assignment", {"to": "reviewer2"})["claimedBy"] == "reviewer2"
    one.ok("POST", f"{path}/comments", {"text": "Yours, please."})
    other.decide(case)
    assert api.finished(run)["status"] == "complete"
    assert api.events(run, "review.commented")[0]["detail"]["text"] == "Yours, please."


def test_settings_come_from_the_data_and_an_unfit_one_fails_the_run(api):
    _, case = opened(api, amount=3, approvals="{amount}", priority="{amount}", queue="q{amount}")
    assert (case["approvals"], case["priority"], case["queue"]) == (3, 3, "q3")
    run = api.start(api.publish(flow(review("ask", approvals="{n}"))), {"n": 0})
    assert (run["status"], run["error"]["reason"]) == ("failed", "review_setting")


def test_each_visit_at_any_depth_is_a_case_and_survives_a_crash(server, bank):
    api = server.api()
    mail = bank.connect(api, "mail")
    loop = {
        "node": "loop",
        "label": "loop",
        "body": review("turn"),
        "maxIters": 3,
        "until": {"predicate": "empty", "path": "n"},
    }
    branch = {
        "node": "if",
        "label": "if",
        "when": {"predicate": "gte", "path": "n", "n": 1},
        "then": review("branch"),
    }
    inner = child(flow(call("mail", mail), review("child")), {})
    run = api.start(
        api.publish(flow(together(branch, each("items", review("item")), loop, inner))),
        {"n": 1, "items": [1, 2, 3]},
    )
    labels = []
    while cases := server.api().open_reviews(run):
        assert server.api().settled(run)["status"] == "waiting"
        if len(labels) in (0, 6):
            server.crash_and_restart()
        for case in cases:
            labels.append(server.api().decide(case)["label"])
        server.api().settled(run)
    assert sorted(labels) == ["branch", "child/child", *["item"] * 3, *["turn"] * 3]
    assert (server.api().finished(run)["status"], len(bank.args(mail))) == ("complete", 1)


def test_a_failing_run_withdraws_its_cases(api):
    late_failure = chain(review("first"), put("x", "{absent}"))
    run = api.start(api.publish(flow(together(late_failure, review("second")))))
    first, second = sorted(api.open_reviews(run), key=lambda case: case["label"])
    api.decide(first)
    assert api.finished(run)["status"] == "failed"
    assert "withdrawn" in refused(api, second, 409)


@pytest.mark.parametrize(("then", "status"), [("approve", "complete"), ("reject", "rejected")])
def test_a_due_time_that_passes_while_the_server_is_down_fires_once(server, then, status):
    run, case = opened(server.api(), due_s=4, on_timeout=then)
    server.kill()
    time.sleep(4)
    api = server.start().api()
    assert "expired" in refused(api, case, 409)
    assert api.finished(run)["status"] == status
    assert [event["detail"]["timed_out"] for event in api.events(run, "review.decided")] == [True]


def test_an_overdue_case_moves_or_waits_and_the_clock_cannot_approve_what_fails_its_check(api):
    never = {"predicate": "lt", "path": "amount", "n": 0}
    _, unfit = opened(api, due_s=0.1, on_timeout="approve", check=never)
    _, waiting = opened(api, due_s=0.1)
    run, _ = opened(api, due_s=0.2, on_timeout={"queue": "managers"})
    eventually(lambda: api.open_reviews(run)[0]["queue"] == "managers")
    assert api.ok("GET", f"/reviews/{unfit['id']}")["status"] == "open"
    assert api.decide(waiting)["status"] == "approved"
