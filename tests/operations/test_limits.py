"""Past each limit comes a clear refusal, from a server whose memory is capped."""

import json
import re
import resource
from pathlib import Path

import pytest

from agentrun_web.language import codec
from tests.support.build import call, each, flow, put
from tests.support.server import eventually
from tests.support.visitor import Visitor

MB = 2**20
ROOM_MB = 500


@pytest.fixture(scope="module")
def server(start_module_server):
    server = start_module_server(AGENTRUN_MOST_QUEUED_RUNS="50", MALLOC_ARENA_MAX="2")
    server.api().start(server.api().publish(flow(put("a", 1)), "plain"))
    for process in (server.process, *server.workers):
        status = Path(f"/proc/{process.pid}/status").read_text()
        cap = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 1024 + ROOM_MB * MB
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (cap, cap))
    return server


def start_with(api, text):
    return api.post("/workflows/plain/runs?wait=60", content=b'{"input": {"x": %s}}' % text)


@pytest.mark.parametrize("is_declared", [True, False])
def test_a_body_larger_than_the_memory_is_refused(api, is_declared):
    size = ROOM_MB + 100
    headers = {"Content-Length": str(size * MB)} if is_declared else {}
    body = (b" " * MB for _ in range(size))
    refused = api.post("/workflows/plain/runs", content=body, headers=headers)
    assert (refused.status_code, refused.json()["detail"]) == (413, "The body is over 32 MB.")
    assert start_with(api, b"1").json()["status"] == "complete"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"[" * 200 + b"]" * 200, "nested more than 128"),
        (b"[" * 1_000_000, "nested more than 128"),
        (b"[" + b"[]," * 10_000_000 + b"0]", "more than 2,000,000 values"),
        (b"[" + b'"",' * 10_000_000 + b"0]", "more than 2,000,000 values"),
    ],
    ids=["deep", "very deep", "many lists", "many texts"],
)
def test_json_that_would_be_too_costly_is_refused(api, text, cause):
    refused = start_with(api, text)
    assert (refused.status_code, cause in refused.json()["detail"]) == (422, True)


def test_commas_in_text_are_not_values():
    text = '\\",' * 3_000_000
    assert codec.parse(json.dumps([text])) == [text]


def test_a_document_that_is_too_large_is_refused(api):
    document = flow(*(put(f"step{number}", 1) for number in range(25_000)))
    refused = api.post("/workflows", json={"slug": "huge", "document": document})
    assert (refused.status_code, "over 100,000 values" in refused.text) == (422, True)


def test_a_map_over_too_long_a_list_fails_at_once(api):
    run = api.start(api.publish(flow(each("items", put("a", 1)))), {"items": [0] * 100_001})
    assert run["error"]["code"] == "limit_exceeded"
    assert "100,001 items" in run["error"]["message"]


def test_a_huge_run_lets_others_pass_and_can_be_cancelled(server, api):
    nested = each("items", each("items", put("a", "{item}")) | {"label": "inner"})
    huge = api.start(api.publish(flow(nested)), {"items": list(range(900))}, wait=0)
    eventually(lambda: api.ok("GET", f"/runs/{huge['id']}/events?after=1000")["items"])
    assert start_with(api, b"1").json()["status"] == "complete"
    assert api.ok("GET", f"/runs/{huge['id']}")["status"] == "running"
    api.ok("POST", f"/runs/{huge['id']}/cancel")
    assert api.finished(huge)["status"] == "cancelled"


def test_a_run_that_grows_too_large_fails_and_can_still_be_read(start_server):
    server = start_server(AGENTRUN_MOST_RUN_EVENTS="2000", AGENTRUN_MOST_RUN_MEGABYTES="1")
    api = server.api()
    slug = api.publish(flow(each("items", put("a", "{item_index} {text}"))))
    for text, cause in [("", "more than 2,000 events"), ("x" * 100_000, "over 1 MB")]:
        run = api.start(slug, {"items": [0] * 5000, "text": text})
        assert (run["error"]["code"], cause in run["error"]["message"]) == ("limit_exceeded", True)
        assert cause in Visitor(server, "author").get(f"/runs/{run['id']}/").text


def test_a_full_queue_refuses_more_and_starts_none_of_a_batch(server, api, bank):
    slug = api.publish(flow(call("pay", bank.connect(api, "pay"))))
    refused = api.post(f"/workflows/{slug}/batches", files={"file": ("a.csv", "n\n" + "1\n" * 51)})
    assert (refused.status_code, "the queue holds 50" in refused.text) == (429, True)
    assert api.all(f"/runs?workflow={slug}") == []
    assert api.start(slug)["status"] == "complete"


def test_a_page_of_runs_is_cut_by_the_size_of_their_inputs_and_outputs(api):
    slug = api.publish(flow(put("thrice", ["{text}"] * 3), output="thrice"))
    sizes = [1, 1, 1_200_000, 400_000, 400_000, 400_000, 1]
    ids = [api.start(slug, {"text": "x" * size})["id"] for size in sizes]
    pages, address = [], f"/runs?workflow={slug}"
    while address:
        page = api.ok("GET", address)
        pages.append([ids.index(run["id"]) for run in page["items"]])
        address = page["next"]
    assert pages == [[6, 5, 4], [3], [2], [1, 0]]
