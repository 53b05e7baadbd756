import json

import httpx2
import pytest

from tests.support.build import flow, put, review

NAMED = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
GREETING = flow(put("greeting", "Hello {name}"), output="greeting", input_schema=NAMED)


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()


def test_health_needs_no_token(server):
    assert httpx2.get(f"{server.url}/healthz", trust_env=False).status_code == 200


def test_each_version_stays_as_it_was_sent(api):
    first = GREETING | {"root": put("greeting", 10**25) | {"metadata": {"z": 1.5, "a": "\0"}}}
    slug = api.publish(first)
    assert api.ok("POST", f"/workflows/{slug}/versions", {"document": GREETING})["version"] == 2
    assert repr(api.ok("GET", f"/workflows/{slug}/versions/1")["document"]) == repr(first)
    assert api.start(slug, {"name": "Ada"})["output"] == "Hello Ada"
    assert api.start(slug, {"name": "Ada"}, version=1)["output"] == 10**25
    problem(api.get(f"/workflows/{slug}/versions/3"), 404)
    problem(api.post("/workflows", json={"slug": slug, "document": first}), 409)


def test_a_bad_document_is_refused_by_place_and_not_stored(api):
    bad = flow(put("fine", 1), {"node": "cal", "label": "typo"})
    refused = problem(api.post("/workflows", json={"slug": "bad", "document": bad}), 422)
    assert refused["issues"][0]["path"] == "/root/steps/1"
    api.publish(GREETING, "bad")


def test_a_shell_step_is_refused(api):
    shell = {"node": "call", "label": "sh", "via": "shell", "command": "true", "as": "r"}
    body = {"slug": "shell", "document": flow(shell | {"deadline_s": 1})}
    assert problem(api.post("/workflows", json=body), 422)["issues"][0]["path"] == "/root/steps/0"


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ('{"input": {"name": 3}}', "/input/name"),
        ('{"input": {"name": "a", "n": [NaN]}}', "/input/n/0"),
        ('{"input": {"name": "a", "n": 1e999}}', "/input/n"),
        ('{"input": {"name": "\\ud800"}}', "/input/name"),
        ('{"input": {"name": "a", "$host": 1}}', "/input"),
        ('{"input": {"name": "a"}, "version": "one"}', "/version"),
        ('{"input": {"name": "a"}, "fixture": {}}', "/fixture"),
        ('{"input": {"name": "a"}, "fixtures": {"effect": 3}}', "/fixtures/effect"),
        ('{"input": []}', "/input"),
        ("{}", "/input"),
        ("[]", ""),
        ('{"input": ', ""),
        ("", ""),
        pytest.param("[" * 100_000, "", id="deep"),
    ],
)
def test_bad_input_is_refused_by_place_and_not_stored(api, body, place):
    slug = api.publish(GREETING)
    refused = problem(api.post(f"/workflows/{slug}/runs", content=body), 422)
    assert refused["issues"][0]["path"].startswith(place)
    assert api.all(f"/runs?workflow={slug}") == []


def test_json_may_nest_128_deep_and_no_deeper(api):
    slug = api.publish(flow(put("copy", "{a}")))
    deepest = json.loads('{"a":' * 128 + "1" + "}" * 128)
    run = api.start(slug, deepest)
    assert run["output"]["copy"] == deepest["a"]
    assert api.events(run)[0]["detail"]["input"] == deepest
    problem(api.post(f"/workflows/{slug}/runs", json={"input": {"a": deepest}}), 422)


def test_an_oversized_body_is_refused(api):
    problem(api.post("/workflows", content=b" " * (33 * 2**20)), 413)


def test_a_repeated_idempotency_key_gives_the_same_run(api):
    path, headers = f"/workflows/{api.publish(GREETING)}/runs", {"Idempotency-Key": "k"}
    first = api.ok("POST", path, {"input": {"name": "a", "n": 1}}, headers=headers)
    again = api.ok("POST", path, {"input": {"n": 1, "name": "a"}}, headers=headers)
    assert first["id"] == again["id"]
    problem(api.post(path, json={"input": {"name": "b"}}, headers=headers), 422)


def test_runs_are_paged_filtered_and_searched(api):
    slug = api.publish(GREETING)
    made = [api.start(slug, {"name": f"Guest {number}"}, wait=0) for number in range(101)]
    special = api.start(slug, {"name": "STRAẞE 退款 100%"})
    listed = api.all(f"/runs?workflow={slug}")
    assert [run["id"] for run in listed] == [run["id"] for run in reversed([*made, special])]
    for query in ("strasse", "退款", "hello 0%25"):
        assert [run["id"] for run in api.all(f"/runs?q={query}")] == [special["id"]]
    assert api.all(f"/runs?workflow={slug}&status=failed") == []
    problem(api.get("/runs?status=done"), 422)


def test_events_are_paged_without_gaps(api):
    run = api.start(api.publish(flow(*[put("n", 1)] * 600)))
    events = api.events(run)
    assert [event["seq"] for event in events] == list(range(1, 1203))
    assert api.all(f"/runs/{run['id']}/events?after=1200") == events[1200:]
    assert set(events[0]) == {"seq", "at", "type", "label", "executionPath", "detail"}


def test_unknown_addresses_and_methods_get_problem_documents(api):
    problem(api.get("/nothing"), 404)
    problem(api.get("/runs/nothing"), 404)
    problem(api.delete("/runs"), 405)
    problem(api.get("/runs/nothing?wait=61"), 422)


@pytest.fixture(scope="module")
def calls(server):
    api = server.api()
    document = flow(review("ask"))
    slug = api.publish(document)
    run = api.start(slug)
    [waiting] = api.open_reviews(run)
    tool = {"name": "t", "kind": "http", "url": server.url}
    readers, reviewers = {"author", "auditor"}, {"reviewer", "auditor"}
    return [
        ("POST", "/tools", tool, set()),
        ("POST", "/workflows", {"slug": "roles", "document": document}, {"author"}),
        ("POST", f"/workflows/{slug}/versions", {"document": document}, {"author"}),
        ("GET", f"/workflows/{slug}/versions/1", None, readers),
        ("POST", f"/workflows/{slug}/runs", {"input": {}}, {"author"}),
        ("POST", f"/workflows/{slug}/signals", {"key": "k", "value": 1}, {"author"}),
        ("GET", "/runs", None, readers),
        ("GET", f"/runs/{run['id']}", None, readers),
        ("GET", f"/runs/{run['id']}/events", None, readers),
        ("POST", f"/runs/{api.start(slug)['id']}/cancel", None, {"author"}),
        ("GET", "/reviews", None, reviewers),
        ("GET", f"/reviews/{waiting['id']}", None, reviewers),
        ("POST", f"/reviews/{waiting['id']}/decision", {"decision": "approve"}, {"reviewer"}),
    ]


@pytest.mark.parametrize("role", ["author", "reviewer", "auditor"])
def test_each_call_checks_its_role(server, calls, role):
    for method, path, body, allowed in calls:
        status = server.api(role).request(method, path, json=body).status_code
        assert status < 300 if role in allowed else status == 403, (method, path, status)


def test_a_stranger_or_a_page_with_only_a_cookie_gets_nothing(server, calls):
    cookie = {"Cookie": f"sessionid={server.people['admin']['session']}"}
    for headers in (
        {},
        {"Authorization": "Bearer wrong"},
        cookie | {"Origin": "http://other.test"},
    ):
        with httpx2.Client(
            base_url=f"{server.url}/api/v1", headers=headers, trust_env=False
        ) as web:
            for method, path, body, _ in calls:
                response = web.request(method, path, json=body)
                problem(response, 401)
                assert "Access-Control-Allow-Origin" not in response.headers
