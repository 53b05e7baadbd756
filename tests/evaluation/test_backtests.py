import pytest

from tests.evaluation.flows import changed, compare, gate, gated, judge, judged, stop, to_the_end
from tests.support.build import attempt, call, each, flow, put, review, together
from tests.support.generating import INPUT, generate
from tests.support.models import Chat, Judge, answers, verdict
from tests.support.server import eventually
from tests.support.stand_in import Reply, StandIn
from tests.support.visitor import Visitor


def backtest(api, slug, document, last=100):
    body = {"document": document, "last": last}
    reply = api.post(f"/workflows/{slug}/backtests?wait=60", json=body)
    assert (reply.status_code, reply.json().get("status")) == (201, "complete"), reply.text
    return reply.json()


def counts(api, slug, document, **options):
    found = backtest(api, slug, document, **options)
    return found["same"], found["changed"], found["needs_live"]


def reasons(api, slug, document):
    path = f"/workflows/{slug}/backtests/{backtest(api, slug, document)['id']}/differences"
    return [one["reason"] for one in api.all(path)]


@pytest.fixture(scope="module")
def claims(server):
    """Two runs were reviewed, one of them with an edit, and two were automatic."""
    api = server.api()
    slug = api.publish(gated(0.8))
    to_the_end(api, slug, {"claim": "a", "confidence": 0.5}, edits={"claim": "mended"})
    for confidence in (0.7, 0.85, 0.95):
        to_the_end(api, slug, {"claim": "b", "confidence": confidence})
    return slug


def test_a_run_that_gains_or_loses_a_review_has_changed_and_nothing_is_called(api, claims, jev):
    before = len(jev.requests), api.all("/reviews"), api.all("/runs")
    assert counts(api, claims, gated(0.8)) == (4, 0, 0)
    assert counts(api, claims, gated(0.9)) == (3, 1, 0)
    assert reasons(api, claims, gated(0.9)) == ["Gains a review at “Ask”."]
    assert reasons(api, claims, gated(0.1)) == [
        "Loses the review at “Ask”.",
        "Loses the review at “Ask”, where a person changed it. Gives another result.",
    ]
    assert (len(jev.requests), api.all("/reviews"), api.all("/runs")) == before


def test_answers_follow_a_step_that_is_moved_and_renamed(api, claims):
    asking = gate(0.8) | {"label": "Ask someone"}
    draft = judged(put("unused", 1), attempt(judge("Look again"), put("x", 1)), asking)
    assert counts(api, claims, draft) == (4, 0, 0)


def test_a_new_question_needs_a_live_run(api, claims):
    draft = judged(judge(shown={"claim": "{claim}"}), gate(0.8))
    assert counts(api, claims, draft) == (0, 0, 4)
    assert set(reasons(api, claims, draft)) == {"“Check” asks the judge something new."}


@pytest.mark.parametrize(
    ("rules", "undecided"),
    [({"show": ["claim", "confidence"]}, 2), ({"approvals": 2}, 2), ({"editable": []}, 1)],
)
def test_a_decision_is_reused_only_on_the_same_values_and_if_it_is_still_allowed(
    api, claims, rules, undecided
):
    assert counts(api, claims, judged(judge(), gate(0.8, **rules))) == (4 - undecided, 0, undecided)


def test_a_second_review_of_the_same_values_is_gained_not_reused(api, claims):
    assert counts(api, claims, gated(0.8, gate(0.8) | {"label": "Again"})) == (2, 2, 0)


def test_a_lost_review_has_changed_even_if_what_follows_is_new(api, bank):
    pay = call("Pay", bank.connect(api, "settle"))
    slug = api.publish(gated(0.8, pay))
    to_the_end(api, slug, {"claim": "a", "confidence": 0.7}, "reject", reason="No.")
    assert counts(api, slug, gated(0.6, pay)) == counts(api, slug, judged(pay)) == (0, 1, 0)
    assert reasons(api, slug, gated(0.6, pay)) == [
        "Loses the review at “Ask”, where a person rejected it. "
        "“Pay” makes a call that this run never made."
    ]
    for label in ("Ask", "Renamed"):
        still_ahead = judged(judge(), pay, gate(0.8) | {"label": label})
        assert counts(api, slug, still_ahead) == (0, 0, 1)


def test_another_ending_has_changed(api, claims):
    assert reasons(api, claims, gated(0.8, stop("done")))[0] == "Ends as “done”, not complete."
    strict = gated(0.8)
    strict["schemas"]["Input"] = {"type": "object", "required": ["customer"]}
    assert reasons(api, claims, strict)[0] == "Ends in failure on its input, not complete."


def test_only_the_last_finished_real_runs_are_replayed(api):
    slug = api.publish(gated(0.8))
    assert counts(api, slug, gated(0.9)) == (0, 0, 0)
    api.start(slug, {"claim": "older", "confidence": 0.85})
    api.start(slug, {"claim": "newer", "confidence": 0.95})
    api.start(slug, {"claim": "waits", "confidence": 0.1})
    cancelled = api.start(slug, {"claim": "cancelled", "confidence": 0.1})
    api.ok("POST", f"/runs/{cancelled['id']}/cancel")
    script = {"judge": {"Check": {"answers": {"fine": {"type": "noul", "noul": 0.92}}}}}
    api.start(slug, {"claim": "a test", "confidence": 1}, fixtures=script)
    assert counts(api, slug, gated(0.9)) == (1, 1, 0)
    assert counts(api, slug, gated(0.9), last=1) == (1, 0, 0)


def test_calls_are_never_sent_and_one_that_acts_is_missed(api, bank):
    look, pay = bank.connect(api, "look", read_only=True), bank.connect(api, "pay")
    steps = [call("look", look), call("pay", pay, {"sum": "{sum}", "run": "{$run.id}"})]
    slug = api.publish(flow(*steps, output="sum"))
    api.start(slug, {"sum": 5})
    assert counts(api, slug, flow(*reversed(steps), output="sum")) == (1, 0, 0)
    assert counts(api, slug, flow(steps[1], output="sum")) == (1, 0, 0)
    assert reasons(api, slug, flow(steps[0], output="sum")) == [
        "No longer makes the call at “pay”."
    ]
    assert counts(api, slug, flow(*steps, steps[1], output="sum")) == (0, 0, 1)
    assert counts(api, slug, flow(call("pay", pay, {"sum": 6}), output="sum")) == (0, 0, 1)
    assert (len(bank.args(look)), len(bank.args(pay))) == (1, 1)


def test_retries_failures_and_unknown_outcomes_replay_as_they_happened(api, bank):
    read, send = bank.connect(api, "read", read_only=True), bank.connect(api, "send")
    document = flow(call("read", read, retry={"attempts": 2, "backoff_s": 0}), call("send", send))
    slug = api.publish(document)
    bank.answer(read, 503, 200, 503, 503)
    bank.answer(send, 500)
    assert to_the_end(api, slug, {}, answer={"happened": False})["status"] == "complete"
    assert api.start(slug)["status"] == "failed"
    assert counts(api, slug, document) == (2, 0, 0)
    fewer = changed(document, lambda steps: steps[0].pop("retry"))
    more = changed(document, lambda steps: steps[0]["retry"].update(attempts=3))
    assert (counts(api, slug, fewer), counts(api, slug, more)) == ((1, 1, 0), (1, 0, 1))


def test_a_rejection_beside_an_undecided_review_is_the_same(api):
    document = flow(together(review("left", show=[]), each("items", review("item", show=["item"]))))
    slug = api.publish(document)
    run = api.start(slug, {"items": [1, 2, 3]})
    api.decide(api.open_reviews(run)[-1], "reject", reason="No.")
    assert api.finished(run)["status"] == "rejected"
    assert counts(api, slug, document) == (1, 0, 0)


def test_each_item_of_a_map_keeps_its_own_decision(api):
    asking = review("item", show=[], on_reject="continue", **{"as": "said"})
    document = flow(each("items", asking, put("word", "{said.decision}"), resultPath="word"))
    slug = api.publish(document)
    run = api.start(slug, {"items": [1, 1, 1]})
    for one in api.open_reviews(run):
        api.decide(one, "reject" if "/items/1/" in one["executionPath"] else "approve", reason="x")
    assert api.finished(run)["output"]["results"] == ["approve", "reject", "approve"]
    moved = changed(document, lambda steps: steps.insert(0, put("items", "{items}")))
    assert counts(api, slug, moved) == (1, 0, 0)


def test_the_clock_and_signals_are_as_recorded_and_new_code_runs(api):
    clock = {"node": "compute", "label": "now", "as": "now", "formula": {"op": "now", "args": []}}
    wait = {"node": "wait", "label": "wait", "key": "k", "timeout_s": 600, "as": "heard"}
    code = {"node": "code", "label": "code", "as": "n", "code": "(s) => s.heard.value + 1"}
    slug = api.publish(flow(clock, wait, code))
    api.ok("POST", f"/workflows/{slug}/signals", {"key": "k", "value": 1})
    assert api.finished(api.start(slug))["output"]["n"] == 2
    assert counts(api, slug, flow(wait, clock, code | {"code": "() => 2"})) == (1, 0, 0)
    assert counts(api, slug, flow(clock, wait, code | {"code": "() => 3"})) == (0, 1, 0)
    assert counts(api, slug, flow(clock, wait | {"key": "other"}, code)) == (0, 0, 1)


def test_a_person_who_stood_in_for_an_agent_is_reused_for_the_same_task(api):
    task = {"node": "agent", "label": "Do", "instructions": "Do it.", "out": "Any", "state": {}}
    slug = api.publish(flow(task))
    to_the_end(api, slug, {}, answer={"done": True})
    assert to_the_end(api, slug, {}, "reject", reason="No.")["status"] == "rejected"
    assert counts(api, slug, flow(task)) == (2, 0, 0)
    assert counts(api, slug, flow(task | {"instructions": "Do it well."})) == (0, 0, 2)
    assert counts(api, slug, flow(task | {"tier": "strong"})) == (0, 0, 2)


def test_an_agent_stops_at_the_first_candidate_that_the_draft_accepts(start_server):
    task = {"node": "agent", "label": "Do", "instructions": "Do it.", "out": "Work", "tools": []}
    document = judged(task | {"verify": {"out": "Verdict"}}, output="Do")
    document["schemas"]["Work"] = {"type": "object", "properties": {"try": {"type": "integer"}}}
    with Chat() as chat, Judge() as jev:
        api = start_server(**chat.environment, **jev.environment).api()
        chat.will(answers({"try": 1}), answers({"try": 2}))
        jev.will(verdict(fine=False))
        slug = api.publish(document)
        assert api.start(slug)["output"] == {"try": 2}
    assert counts(api, slug, document) == (1, 0, 0)
    unchecked = changed(document, lambda steps: steps[0].pop("verify"))
    assert reasons(api, slug, unchecked) == ["Gives another result."]


def test_a_draft_that_never_ends_is_given_up(api):
    slug = api.publish(flow(put("a", 1)))
    api.start(slug)
    endless = {"node": "loop", "label": "Again", "body": put("a", 1), "maxIters": 10**9}
    assert counts(api, slug, flow(endless | {"until": compare(1, "=", 2)})) == (0, 0, 1)


def test_without_waiting_it_can_be_read_later(api, claims):
    begun = api.ok("POST", f"/workflows/{claims}/backtests", {"document": gated(0.8), "last": 9})
    path = f"/workflows/{claims}/backtests/{begun['id']}"
    eventually(lambda: api.ok("GET", path)["status"] == "complete")
    assert api.ok("GET", path)["same"] == begun["runs"] == 4


def test_bad_requests_and_other_roles_are_refused(server, api, claims):
    path, body = f"/workflows/{claims}/backtests", {"document": gated(0.8), "last": 1}
    for role in ("reviewer", "auditor"):
        assert server.api(role).post(path, json=body).status_code == 403
    assert api.post("/workflows/none/backtests", json=body).status_code == 404
    assert api.get(f"{path}/none").status_code == 404
    for wrong in ({"last": 0}, {"last": 10**30}, {"last": "5"}, {"document": {"v": 2}}):
        reply = api.post(path, json=body | wrong)
        assert (reply.status_code, bool(reply.json()["issues"])) == (422, True)


def test_any_workflow_is_the_same_as_itself_wherever_its_steps_are_moved(server, api):
    def respond(request):
        n = request.json["n"]
        return {"n": n + 1} if n % 5 else Reply(status=503)

    endings = set()
    with StandIn(respond) as tool:
        api.add_tool("next", tool.url, read_only=True)
        for seed in range(12):
            slug = api.publish(document := generate(seed))
            run = api.start(slug, INPUT)
            while (run := api.settled(run))["status"] == "waiting":
                case = api.open_reviews(run)[0]
                if seed % 3 == 0:
                    api.decide(case, "reject", reason="No.")
                else:
                    api.decide(case, answer={"n": 4} if case["kind"] == "agent" else None)
            endings.add(run["status"])
            moved = changed(document, lambda steps: steps.insert(0, put("n", "{n}")))
            assert reasons(api, slug, moved) == [], seed
            saving = Visitor(server, "author").submit(f"/runs/{run['id']}/save-as-case/", name="a")
            assert "The test case passes" in saving.text, seed
    assert endings == {"complete", "failed", "rejected"}
