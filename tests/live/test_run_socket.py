import json
import time

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.build import each, flow, put, review
from tests.support.server import megabytes_of


def read_until(socket, event_type):
    events = []
    while not events or events[-1]["type"] != event_type:
        events += json.loads(socket.recv(60))["events"]
    return events


@pytest.fixture
def waiting(api):
    document = flow(put("before", 1), review("ask"), each("items", put("n", "{item}")))
    return api.start(api.publish(document), {"items": list(range(1500))})


def test_past_and_live_events_arrive_once_and_in_order(server, api, waiting):
    with server.socket(f"/ws/runs/{waiting['id']}?after=0") as socket:
        past = read_until(socket, "run.waiting")
        api.decide(*api.open_reviews(waiting))
        assert past + read_until(socket, "run.finished") == api.events(waiting)


def test_a_dropped_socket_goes_on_from_where_it_was(server, api, waiting):
    with server.socket(f"/ws/runs/{waiting['id']}") as socket:
        past = read_until(socket, "run.waiting")
    api.decide(*api.open_reviews(waiting))
    with server.socket(f"/ws/runs/{waiting['id']}?after={past[-1]['seq']}") as socket:
        assert past + read_until(socket, "run.finished") == api.events(waiting)


def test_a_frame_is_large_only_if_its_one_event_is(server, api):
    document = flow(each("items", put("a", "{medium}")), put("b", "{large}"), output="items")
    run_input = {"items": list(range(40)), "medium": "é" * 50_000, "large": "x" * 3_000_000}
    run, frames = api.start(api.publish(document), run_input), []
    with server.socket(f"/ws/runs/{run['id']}") as socket:
        while not frames or frames[-1][1][-1]["type"] != "run.finished":
            text = socket.recv(60, decode=False)
            frames.append((len(text), json.loads(text)["events"]))
    assert [event for _, events in frames for event in events] == api.events(run)
    assert [len(events) for size, events in frames if size > 2**20] == [1, 1]


def test_a_viewer_that_does_not_read_is_not_kept_in_memory(server, api):
    document = flow(each("items", put("a", "{large}")), output="items")
    run = api.start(api.publish(document), {"items": list(range(300)), "large": "x" * 2_000_000})
    before = megabytes_of(server.process)
    with server.socket(f"/ws/runs/{run['id']}", max_queue=1, compression=None) as socket:
        time.sleep(2)
        assert megabytes_of(server.process) - before < 100
        told = 0
        while (last := json.loads(socket.recv(60))["events"][-1])["type"] != "run.finished":
            told += 1
    assert told > 300 and last["detail"]["status"] == "complete"


def test_a_viewer_still_cannot_send_a_large_frame(server, waiting):
    with server.socket(f"/ws/runs/{waiting['id']}") as socket:
        read_until(socket, "run.waiting")
        with pytest.raises(ConnectionClosed):
            socket.send("x" * 2**21)
            socket.recv(10)


def test_a_cookie_counts_only_from_our_own_origin(server, waiting):
    path = f"/ws/runs/{waiting['id']}"
    cookie = {"Cookie": f"sessionid={server.people['auditor']['session']}"}
    with server.socket(path, None, headers=cookie, origin=server.url) as socket:
        assert read_until(socket, "run.waiting")
    for origin in ("http://other.test", f"http://127.0.0.1:{server.port + 1}", "null"):
        with pytest.raises(InvalidStatus, match="403"):
            server.socket(path, None, headers=cookie, origin=origin).recv(60)


@pytest.mark.parametrize(
    ("user", "headers"), [(None, {}), (None, {"Authorization": "Bearer no"}), ("reviewer", {})]
)
def test_whoever_may_not_read_the_run_is_refused(server, waiting, user, headers):
    with pytest.raises(InvalidStatus, match="403"):
        server.socket(f"/ws/runs/{waiting['id']}", user, headers=headers).recv(60)


@pytest.mark.parametrize("path", ["/ws/runs/nothing", "/ws/other"])
def test_an_unknown_address_is_refused(server, path):
    with pytest.raises(InvalidStatus, match="403"):
        server.socket(path).recv(60)
