"""An installation with something of everything, and the checks that all of it has survived."""

import json

from agentrun_web.runs.verifying import verify
from tests.support.build import call, flow, put, review
from tests.support.server import eventually
from tests.support.settings import SettingsPages

SECRET = "made-up-secret-0123456789"
LETTER = b"Dear all,\n" * 1000
AWKWARD = {"z": 10**30, "a": "nul \0, quote ' and 𝄞", "text": "marzipan " * 500}


def furnish(server, service):
    """Returns a finished run, and one that waits for a review before it pays."""
    api = server.api()
    pages = SettingsPages(server)
    api.add_tool("pay", f"{service.url}/pay")
    [(connection,)] = server.query("SELECT connection_id FROM connections_tool WHERE name = 'pay'")
    page = f"connections/{connection}/"
    fields = {"name": "pay", "url": f"{service.url}/pay", "at_once": 32, "auth": "bearer"}
    pages.save(page, secret=SECRET, revision=pages.revision(page), **fields)
    letter = api.ok("POST", "/files", files={"file": ("letter.txt", LETTER)})
    run_input = AWKWARD | {"letter": letter}
    finished = api.start(api.publish(flow(put("nul \0 label", 1) | {"as": "one"})), run_input)
    assert finished["status"] == "complete", finished
    waiting = api.start(api.publish(flow(review("ask"), call("pay", "pay"))))
    eventually(lambda: server.query("SELECT 1 FROM runs_searchtext WHERE catalogued"))
    signer = verify(api.get(f"/runs/{finished['id']}/export").content).key
    return finished | {"signer": signer}, waiting


def assert_all_is_there(server, finished):
    api = server.api()
    again = api.settled(finished)
    assert json.dumps(again["input"]) == json.dumps(finished["input"])
    verify(api.get(f"/runs/{finished['id']}/export").content, finished["signer"])
    [(digest,)] = server.query("SELECT DISTINCT digest FROM runs_file")
    assert api.get(f"/runs/{finished['id']}/files/{digest}").content == LETTER
    assert [run["id"] for run in api.all("/runs?q=marzipan")] == [finished["id"]]
    assert SettingsPages(server).get("tools/").history == []  # the session holds
    assert api.start(api.publish(flow(put("new", 1))))["status"] == "complete"


def assert_paid_once(service):
    [payment] = service.requests
    assert payment.headers["Authorization"] == f"Bearer {SECRET}"
