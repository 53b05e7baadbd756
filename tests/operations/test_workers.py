"""Several servers and workers on one Postgres database."""

import json
import signal
import threading
import time
from itertools import pairwise

import pytest

from tests.connections.documents import judge, with_models
from tests.faults.injuries import gate_shut, install_gate
from tests.support.build import call, each, flow, review
from tests.support.models import Judge
from tests.support.server import Server, eventually, freeze
from tests.support.settings import SettingsPages
from tests.support.stand_in import Reply, StandIn
from tests.support.visitor import Visitor

pytestmark = pytest.mark.postgres_only


@pytest.fixture(scope="module")
def model():
    with Judge() as model:
        yield model


@pytest.fixture(scope="module")
def server(start_module_server, model):
    """Two workers, with the usual time before a takeover."""
    server = start_module_server(AGENTRUN_TAKEOVER_SECONDS="", **model.environment)
    server.add_worker()
    return server


@pytest.fixture(scope="module")
def second(server, tmp_path_factory):
    """Another machine's server: a data folder of its own, with the same keys."""
    folder = tmp_path_factory.mktemp("second") / "data"
    folder.mkdir()
    other = Server(folder, server.people, {"DATABASE_URL": server.database_url})
    refused = other.cli("worker")
    assert (refused.returncode, "are not those of this database" in refused.stderr) == (1, True)
    for key in server.folder.glob("*.key"):
        (folder / key.name).write_bytes(key.read_bytes())
    yield other.start(workers=0)
    other.kill()


def on_both_workers(server, slug, runs_each):
    """Each worker is given runs while the other is frozen, for less than a takeover's time."""
    runs = []
    for frozen in server.workers:
        freeze(frozen)
        try:
            runs += [server.api().start(slug, wait=0) for _ in range(runs_each)]
            time.sleep(0.5)
        finally:
            frozen.send_signal(signal.SIGCONT)
    return runs


def owners_of(server, runs):
    listed = ", ".join(f"'{run['id']}'" for run in runs)
    return {
        owner for (owner,) in server.query(f"SELECT owner FROM runs_run WHERE id IN ({listed})")
    }


def limited_tool(server, name, url, **limits):
    server.api().add_tool(name, url, read_only=True)
    changes = ", ".join(f"{column} = {value}" for column, value in limits.items())
    server.query(f"UPDATE connections_connection SET {changes} WHERE url = '{url}'")
    server.api().add_tool(f"after_{name}", f"{url}/unused")  # so that all read the limits anew
    return name


def test_what_one_server_changes_the_other_sees_at_once(server, second, bank):
    pay = bank.connect(server.api(), "shared_pay")
    slug = second.api().publish(flow(review("ask"), call("pay", pay)))
    run = server.api().start(slug)
    with second.socket(f"/ws/runs/{run['id']}") as socket:
        events = json.loads(socket.recv(60))["events"]
        server.api().decide(*second.api().open_reviews(run))
        while events[-1]["type"] != "run.finished":
            events += json.loads(socket.recv(60))["events"]
    assert events == server.api().events(run)
    assert len(bank.received[pay]) == 1


def test_one_key_sent_to_both_servers_at_once_starts_one_run(server, second):
    slug = server.api().publish(flow(review("ask")))
    replies = []

    def start(api):
        body, headers = {"input": {}}, {"Idempotency-Key": "once"}
        replies.append(api.ok("POST", f"/workflows/{slug}/runs", body, headers=headers)["id"])

    callers = [threading.Thread(target=start, args=(one.api(),)) for one in (server, second) * 8]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert (len(replies), len(set(replies))) == (16, 1)


def test_failed_sign_ins_count_across_servers(server, second):
    for one in (server, second, server, second, server):
        assert "do not match" in Visitor(one).sign_in("reviewer2", "wrong").text
    assert "Too many failed attempts" in Visitor(second).sign_in("reviewer2", "wrong").text


@pytest.mark.parametrize("at_once", [1, 3])
def test_calls_at_once_are_limited_across_workers(server, api, at_once):
    busy, most, counting = [0], [0], threading.Lock()

    def slowly(request):
        with counting:
            busy[0] += 1
            most[0] = max(most[0], busy[0])
        time.sleep(0.1 * at_once)
        with counting:
            busy[0] -= 1
        return {}

    with StandIn(slowly) as service:
        tool = limited_tool(server, f"narrow{at_once}", service.url, at_once=at_once)
        runs = on_both_workers(server, api.publish(flow(call("a", tool), call("b", tool))), 5)
        assert {api.finished(run)["status"] for run in runs} == {"complete"}
    assert (most[0], len(owners_of(server, runs))) == (at_once, 2)


def test_a_rate_and_a_pause_hold_across_workers(server, api):
    times = []

    def note(request):
        times.append(time.monotonic())
        return Reply({}, 429, {"Retry-After": "2"}) if len(times) == 10 else {}

    with StandIn(note) as service:
        tool = limited_tool(server, "paced", service.url, per_minute=300)
        step = call("a", tool, retry={"attempts": 2, "backoff_s": 0, "on": ["http_429"]})
        runs = on_both_workers(server, api.publish(flow(step, step | {"label": "b"})), 4)
        assert {api.finished(run)["status"] for run in runs} == {"complete"}
    assert (len(times), len(owners_of(server, runs))) == (17, 2)
    # Sixteen gaps of 0.2 s, one of them the pause. Each worker by itself would take half of that.
    assert times[-1] - times[0] > 4.2
    assert max(later - earlier for earlier, later in pairwise(times[9:])) > 1.5


def test_the_days_budget_is_not_overdrawn_by_two_workers(server, api, model):
    slug = api.publish(with_models(each("items", judge(), maxConcurrency=8)))
    SettingsPages(server).set_budget(slug, day_calls=25)
    runs = [api.start(slug, {"items": list(range(8))}, wait=0) for _ in range(12)]
    eventually(lambda: all(api.settled(run)["status"] in ("waiting", "complete") for run in runs))
    assert len(model.requests) == 25
    [asking] = [one for run in runs for one in api.open_reviews(run)]

    api.decide(asking, edits={"more_calls": 71})
    assert {api.finished(run)["status"] for run in runs} == {"complete"}
    assert len(model.requests) == 96


def test_a_stopping_worker_hands_its_run_over_with_no_unknown_outcome(server, api, bank):
    slug = api.publish(flow(*(call(name, bank.connect(api, name)) for name in ("slow", "next"))))
    leaving, staying = server.workers
    bank.hold("slow")
    freeze(staying)
    run = api.start(slug, wait=0)
    eventually(lambda: bank.received["slow"])
    staying.send_signal(signal.SIGCONT)
    leaving.terminate()
    eventually(lambda: "Stopping" in server.output)
    server.workers.remove(leaving)
    server.add_worker()
    bank.release("slow")
    assert leaving.wait(60) == 0
    assert api.finished(run)["status"] == "complete"
    assert (len(bank.received["slow"]), len(bank.received["next"])) == (1, 1)


def test_a_frozen_workers_run_moves_and_it_wakes_to_do_nothing(server, api, bank):
    install_gate(server)
    slug = api.publish(flow(call("pay", bank.connect(api, "once"))))
    with gate_shut(server) as waiting:
        run = api.start(slug, wait=0)
        [frozen] = eventually(waiting)
        freeze(frozen)
    try:
        [doubt] = eventually(lambda: api.open_reviews(run), patience_s=30)
        assert bank.received["once"] == []
        api.decide(doubt, answer={"happened": False})
        assert api.finished(run)["status"] == "complete"
        events = api.events(run)
    finally:
        frozen.send_signal(signal.SIGCONT)
    eventually(lambda: f"[run {run['id']}]: The run was interrupted" in server.output)
    assert (len(bank.received["once"]), api.events(run)) == (1, events)
