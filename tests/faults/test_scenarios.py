"""Faults that products of this kind are known for, where no feature's own tests meet them."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.support.build import call, each, flow, put, review
from tests.support.server import eventually
from tests.support.visitor import Visitor


def stored_bytes(server, run):
    total = "SELECT coalesce(sum(length(payload)), 0) FROM {} WHERE run_id = '{}'"
    tables = ("runs_event", "runs_part")
    return sum(server.query(total.format(table, run["id"]))[0][0] for table in tables)


def test_twenty_viewers_whose_sockets_keep_closing_all_see_a_slow_run_finish(server, api, bank):
    bank.hold("slow")
    run = api.start(api.publish(flow(call("slow", bank.connect(api, "slow")))), wait=0)
    views = []

    def watch(viewer):
        events = []
        while not events or events[-1]["type"] != "run.finished":
            with server.socket(f"/ws/runs/{run['id']}?after={len(events)}") as socket:
                views.append(viewer)
                events += json.loads(socket.recv(60))["events"]
        return events

    with ThreadPoolExecutor(20) as viewers:
        seen = viewers.map(watch, range(20))
        try:
            eventually(lambda: bank.received["slow"] and len(views) >= 40)
            assert Visitor(server, "author").get(f"/runs/{run['id']}/").status_code == 200
        finally:
            bank.release("slow")
        assert list(seen) == [api.events(run)] * 20


def test_runs_drafts_and_decisions_at_once_lose_no_write(server, api):
    def work(slug):
        draft = api.ok("GET", f"/workflows/{slug}/draft")
        for number in range(2):
            run = api.start(slug)
            change = {"document": flow(put("saved", number)), "revision": draft["revision"]}
            draft = api.ok("PUT", f"/workflows/{slug}/draft", change)
            api.decide(*api.open_reviews(run))
            assert api.finished(run)["status"] == "complete"
        return api.ok("GET", f"/workflows/{slug}/draft")["document"]

    slugs = [api.publish(flow(review("ask"))) for _ in range(20)]
    with ThreadPoolExecutor(20) as people:
        assert list(people.map(work, slugs)) == [flow(put("saved", 1))] * 20
    assert "ERROR" not in server.output


def test_a_value_carried_through_every_step_is_stored_once(server, api):
    steps = [put("copy", "{text}") | {"label": f"step {number}"} for number in range(200)]
    run = api.start(api.publish(flow(*steps, output="copy")), {"text": "x" * 4_000_000})
    assert len(run["output"]) == 4_000_000
    assert stored_bytes(server, run) < 4_200_000


def test_ten_times_the_items_store_ten_times_the_bytes(server, api):
    slug = api.publish(flow(each("items", put("n", "{item}"), resultPath="n"), output="results"))
    small, large = (api.finished(api.start(slug, {"items": [7] * n})) for n in (1000, 10_000))
    assert large["output"] == [7] * 10_000
    assert stored_bytes(server, large) < 11 * stored_bytes(server, small)


def test_a_dead_workers_slot_is_freed_though_the_database_is_cut_off_too(server, api, bank):
    tool = bank.connect(api, "narrow", read_only=True)
    server.query("UPDATE connections_connection SET at_once = 1")
    bank.connect(api, "unused")  # so that the limit is read anew
    slug = api.publish(flow(call("only", tool)))
    bank.hold(tool)
    runs = [api.start(slug, wait=0) for _ in range(2)]
    eventually(lambda: bank.received[tool])

    server.kill()
    assert len(bank.received[tool]) == 1
    bank.release(tool)
    api = server.start().api()
    if server.database_url:
        server.query(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    assert [api.finished(run)["status"] for run in runs] == ["complete"] * 2
