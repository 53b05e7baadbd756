"""`wait` steps: signals, timeouts and delays."""

import time

from tests.support.build import flow

REPLY = {"Reply": {"type": "string"}}


def waiting_for(timeout_s, key="reply-{id}"):
    step = {"node": "wait", "label": "wait", "timeout_s": timeout_s, "as": "reply"}
    return flow(step | ({"key": key, "out": "Reply"} if key else {}), output="reply", schemas=REPLY)


def signal(api, slug, value, key="reply-7", **headers):
    return api.post(
        f"/workflows/{slug}/signals", json={"key": key, "value": value}, headers=headers
    )


def test_a_signal_resumes_only_the_run_with_its_key(api):
    slug = api.publish(waiting_for(600))
    mine, other = api.start(slug, {"id": 7}), api.start(slug, {"id": 8})
    assert signal(api, slug, "Here").status_code == 202
    assert api.settled(mine)["output"] == {"received": True, "value": "Here"}
    assert api.settled(other)["status"] == "waiting"


def test_early_signals_are_kept_in_order_and_each_is_used_once(api):
    slug = api.publish(waiting_for(600))
    for value, key in (("first", "a"), ("first", "a"), ("second", "b")):
        assert signal(api, slug, value, **{"Idempotency-Key": key}).status_code == 202
    assert signal(api, slug, "other", **{"Idempotency-Key": "a"}).status_code == 422
    first, second, third = (api.start(slug, {"id": 7}) for _ in range(3))
    assert (first["output"]["value"], second["output"]["value"]) == ("first", "second")
    assert third["status"] == "waiting"
    assert api.events(first, "wait.received")[0]["detail"]["early"] is True


def test_a_signal_that_does_not_fit_is_refused_and_the_run_waits_on(api):
    slug = api.publish(waiting_for(600))
    run = api.start(slug, {"id": 7})
    assert signal(api, slug, 3).json()["issues"][0]["path"] == "/value"
    assert api.settled(run)["status"] == "waiting"


def test_neither_a_test_nor_a_cancelled_run_takes_a_real_runs_signal(api):
    slug = api.publish(waiting_for(600))
    test, cancelled = api.start(slug, {"id": 7}, fixtures={}), api.start(slug, {"id": 7})
    api.ok("POST", f"/runs/{cancelled['id']}/cancel")
    signal(api, slug, "Here")
    assert api.settled(test)["output"]["value"] == "Here"
    assert api.start(slug, {"id": 7})["output"]["value"] == "Here"


def test_a_signal_at_the_instant_of_the_timeout_is_used_once_or_kept(api):
    slug = api.publish(waiting_for(0.1))
    for number in range(12):
        run = api.start(slug, {"id": number}, wait=0)
        time.sleep(0.08 + number * 0.005)  # sweeps across the timeout; either side must hold
        used_by = signal(api, slug, "Here", f"reply-{number}").json()["run"]
        received = api.finished(run)["output"]["received"]
        [ending] = api.events(run, "wait.received", "wait.timed_out")
        assert ending["type"] == ("wait.received" if received else "wait.timed_out")
        assert received or used_by is None
        assert api.finished(api.start(slug, {"id": number}))["output"]["received"] is not received


def test_waits_outlast_a_restart(start_server):
    server = start_server()
    api = server.api()
    long = api.publish(waiting_for(7 * 86400))
    listening = api.start(long, {"id": 7})
    expiring = api.start(api.publish(waiting_for(2)), {"id": 7})
    delayed = api.start(api.publish(waiting_for(5.5, key=None)))
    assert delayed["status"] == "waiting"

    server.crash_and_restart()
    api = server.api()
    signal(api, long, "Here")
    assert api.finished(listening)["output"]["received"] is True
    assert api.finished(expiring)["output"] == {"received": False, "value": None}
    assert api.finished(delayed)["status"] == "complete"
