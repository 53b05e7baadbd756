"""The API beyond the contract's own calls: tokens, drafts, proposals, and its description."""

import os

import httpx2
import pytest
import requests
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode, checks

from tests.support.build import flow, put, review
from tests.support.invoices import ACME, invoice_flow, paying, runs_of, sheet_of, upload
from tests.support.server import Api
from tests.support.stand_in import StandIn


@pytest.fixture(scope="module")
def limited(server):
    slug = server.api().publish(invoice_flow(review("look")))
    token = server.cli("token", "create", "admin", "--workflow", slug, "--days", "2").stdout.strip()
    with Api(server.url, token) as client:
        client.slug, client.token = slug, token
        yield client


@pytest.fixture(scope="module")
def description(server):
    return httpx2.get(f"{server.url}/api/v1/openapi.json", trust_env=False).json()


@pytest.fixture(scope="module")
def stand_in():
    with StandIn() as stand_in:
        yield stand_in


def test_a_limited_token_starts_its_workflows_and_reads_only_its_own_runs(server, api, limited):
    start, key = f"/workflows/{limited.slug}/runs", {"Idempotency-Key": "same"}
    theirs = api.ok("POST", start, {"input": ACME}, headers=key)
    mine = limited.ok("POST", start, {"input": ACME}, headers=key)
    batch = upload(limited, limited.slug, sheet_of(1)).json()
    assert [run["id"] for run in limited.all("/runs")] == [*batch["runs"], mine["id"]]
    assert limited.events(mine)[0]["type"] == "run.started"
    assert limited.get(f"/runs/{theirs['id']}").status_code == 404
    other = api.publish(invoice_flow())
    assert limited.post(f"/workflows/{other}/runs", json={"input": ACME}).status_code == 404
    assert limited.post(start, json={"input": ACME, "fixtures": {}}).status_code == 403
    assert limited.ok("GET", "/me")["onlyWorkflows"] == [limited.slug]
    assert not server.holds(limited.token.encode())
    headers = {"Authorization": f"Bearer {limited.token}"}
    with server.socket(f"/ws/runs/{mine['id']}", None, headers=headers) as socket:
        assert "run.started" in socket.recv(60)
    with pytest.raises(Exception, match="403"):
        server.socket(f"/ws/runs/{theirs['id']}", None, headers=headers)


def test_an_expired_token_is_refused(server):
    token = server.cli("token", "create", "reviewer2", "--days", "1").stdout.strip()
    server.query(
        "UPDATE accounts_token SET expires_at = '2020-01-01 00:00:00' "
        "WHERE id = (SELECT max(id) FROM accounts_token WHERE expires_at IS NOT NULL) RETURNING id"
    )
    assert Api(server.url, token).get("/me").status_code == 401


def test_a_draft_is_saved_tested_compared_and_published_by_a_second_person(server, api):
    slug, author, new = api.publish(flow(put("a", 1))), server.api("author"), flow(put("a", 2))
    at = f"/workflows/{slug}"
    revision = author.ok("GET", f"{at}/draft")["revision"]
    author.ok("PUT", f"{at}/draft", {"document": new, "revision": revision})
    stale = {"document": flow(put("a", 3)), "revision": revision}
    assert author.put(f"{at}/draft", json=stale).status_code == 409
    test = author.finished(author.ok("POST", f"{at}/tests", {"input": {}}))
    assert (test["test"], test["output"]["a"]) == (True, 2)
    assert [one["marks"] for one in author.all(f"{at}/changes?old=1")] == [["changed"]]
    assert not author.ok("POST", f"{at}/checks", {"document": {"v": 2}})["ok"]
    api.ok("PUT", f"{at}/approval", {"needsSecondApprover": True})
    proposed = author.post(f"{at}/versions", json={"document": new})
    assert (proposed.status_code, proposed.json()["version"]) == (202, None)
    decision = f"/proposals/{proposed.json()['proposal']}/decision"
    assert server.api("reviewer").ok("POST", decision, {"decision": "approve"})["version"] == 2
    assert [one["version"] for one in author.all(f"{at}/versions")] == [1, 2]
    restored = author.ok("POST", f"{at}/draft/restore", {"version": 1})
    assert restored["document"] == flow(put("a", 1))
    changed = author.ok("PATCH", at, {"title": "Old", "archived": True})
    assert (changed["title"], changed["archived"]) == ("Old", True)
    assert author.post(f"{at}/runs", json={"input": {}}).status_code == 409
    assert author.ok("POST", f"{at}/copies")["title"] == "Copy of Old"
    actions = [one["action"] for one in api.all(f"/audit?subject={slug}&action=version.")]
    assert actions == ["version.proposed", "version.approved"]


def things_to_name(api, stand_in, slug):
    """Real values for the parameters in addresses, so that requests get past 404."""
    run = api.start(slug, ACME)
    at, timing = f"/workflows/{slug}", {"name": "Rare", "cron": "0 0 29 2 *", "input": ACME}
    receiver = api.ok("POST", "/receivers", {"name": slug, "url": stand_in.url})
    api.ok(
        "PUT", f"{at}/callbacks", {"items": [{"receiver": receiver["id"], "on": "review.opened"}]}
    )
    hook, told = api.ok("POST", f"{at}/webhooks", {"name": "Shop"}), api.start(slug, ACME)
    backtest = api.ok("POST", f"{at}/backtests?wait=60", {"document": invoice_flow()})
    return {
        "slug": slug,
        "number": 1,
        "run_id": run["id"],
        "review_id": api.open_reviews(told)[0]["id"],
        "batch_id": upload(api, slug, sheet_of(1)).json()["id"],
        "backtest_id": backtest["id"],
        "webhook_id": hook["id"],
        "secret": hook["url"].rpartition("/")[2],
        "schedule_id": api.ok("POST", f"{at}/schedules", timing)["id"],
        "receiver_id": receiver["id"],
        "message_id": api.all(f"/outbox?run={told['id']}")[0]["id"],
    }


def operations_in(description):
    """Reading first and removing last, so that each finds what it is about."""
    order = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    found = [one.ok() for one in schemathesis.openapi.from_dict(description).get_all_operations()]
    return sorted(found, key=lambda operation: order.index(operation.method.upper()))


def test_a_limited_token_changes_and_reads_nothing_else(api, limited, description, stand_in):
    known = things_to_name(api, stand_in, limited.slug) | {"digest": "0", "proposal_id": 1}
    allowed, bodies = (
        set(),
        [{}, {"name": "a", "cron": "@daily"}, {"name": "a", "url": stand_in.url}],
    )
    bodies += [
        {"name": "a"},
        {"decision": "approve"},
        {"document": flow(put("a", 1))},
        {"key": "a"},
    ]
    bodies += [{"pattern": ""}, {"description": None}, {"items": []}, {"runs": []}, {"days": 1}]
    for operation in operations_in(description):
        path = operation.path.removeprefix("/api/v1")
        for body in bodies if operation.body else [None]:
            if limited.request(operation.method, path.format(**known), json=body).is_success:
                allowed.add(f"{operation.method.upper()} {path}")
    assert allowed == {
        "GET /me",
        "GET /runs",
        "GET /batches",
        "GET /workflows",
        "GET /workflows/{slug}",
    }


def test_schemathesis_finds_no_server_error_and_no_undescribed_reply(
    server, api, description, stand_in
):
    """`AGENTRUN_TEST_EXAMPLES=50` searches further, and also breaks the bodies' schemas."""
    checks.load_all_checks()
    names = [f"{name}_conformance" for name in ("status_code", "content_type", "response_schema")]
    wanted = checks.CHECKS.get_by_names(["not_a_server_error", *names])
    examples, succeeded = int(os.environ.get("AGENTRUN_TEST_EXAMPLES", 0)), set()
    session = requests.Session()
    session.trust_env = False
    headers = {"Authorization": f"Bearer {server.people['admin']['token']}"}
    known = things_to_name(api, stand_in, api.publish(invoice_flow(review("look"))))

    def send(case, is_known):
        if is_known:
            named = case.path_parameters.items()
            case.path_parameters = {name: known.get(name, value) for name, value in named}
        if isinstance(case.query, dict) and case.query.get("wait"):
            case.query["wait"] = 0.05
        if isinstance(case.body, dict) and "http" in str(case.body.get("url")).lower():
            case.body["url"] = stand_in.url  # the server must be given no other host
        response = case.call(base_url=server.url, headers=headers, session=session)
        case.validate_response(response, checks=wanted)
        if response.status_code < 300:
            succeeded.add(case.operation.label)

    for operation in operations_in(description):
        cases = operation.as_strategy()
        if examples and any(body.media_type == "application/json" for body in operation.body):
            cases |= operation.as_strategy(generation_mode=GenerationMode.NEGATIVE)
        tries = given(cases, st.sampled_from([True, True, True, False]))(send)
        settings(max_examples=examples or 4, phases=[Phase.generate])(tries)()
    assert len(succeeded) > 40
    assert "Traceback" not in server.output


def test_runs_and_reviews_are_handled_several_at_a_time(server, api, bank):
    slug, tool = paying(api, bank, review("look"))
    bank.answer(tool, 400, 400)
    runs = [api.start(slug, ACME) for _ in range(2)]
    revisions = {one["id"]: one["revision"] for one in api.all(f"/reviews?workflow={slug}&q=look")}
    decision = {"decision": "approve", "revisions": revisions}
    assert api.ok("POST", "/decisions", decision)["refused"].keys() == revisions.keys()
    server.query("UPDATE reviews_queue SET allows_bulk = TRUE RETURNING id")
    assert api.ok("POST", "/decisions", decision) == {"refused": {}}
    assert [api.finished(run)["status"] for run in runs] == ["failed"] * 2
    ids = {"runs": [run["id"] for run in runs]}
    assert api.ok("POST", "/retries", ids) == {"count": 2}
    assert [api.finished(run)["status"] for run in runs_of(api, slug)[:2]] == ["complete"] * 2
    assert server.api("author").post("/erasures", json=ids).status_code == 403
    assert api.ok("POST", "/erasures", ids) == {"erased": 4}
    assert api.ok("GET", f"/workflows/{slug}/figures")["statuses"] == {"failed": 2, "complete": 2}


@pytest.mark.parametrize(
    "sent",
    [
        {"content": b"--x\r\n?", "headers": {"Content-Type": "multipart/form-data; boundary=x"}},
        {"json": {"file": "a,b"}},
        {"files": {"file": ("a.csv", b"")}},
        {"files": {"file": ("a.csv", sheet_of(1))}, "data": {"columns": "{"}},
        {"files": {"file": ("a.csv", sheet_of(1))}, "data": {"columns": '{"x": "y"}'}},
        {"files": {"file": ("a.csv", sheet_of(1))}, "data": {"heading_row": "9" * 30}},
        {"files": {"file": ("a.csv", sheet_of(1))}, "data": {"encoding": "rot13"}},
    ],
)
def test_a_malformed_upload_gets_a_problem_document(api, limited, sent):
    reply = api.post(f"/workflows/{limited.slug}/batches", **sent)
    assert (reply.status_code, reply.json()["status"]) == (422, 422)
