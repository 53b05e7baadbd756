import json

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.build import each, flow, put, review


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
