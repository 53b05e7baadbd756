"""A list costs the same number of queries, however many rows it shows."""

import json
import subprocess
import sys

import pytest

from tests.support.build import each, flow, put, review
from tests.support.examples import add_queue
from tests.support.server import environment_of
from tests.support.shared import REPOSITORY

LISTS = """
    / /inbox/ /inbox/?view=decided /inbox/dashboard/ /runs/ /workflows/ /workflows/grown/
    /workflows/grown/history/ /workflows/grown/triggers/
    /audit/ /people/ /settings/tools/ /settings/queues/
    /api/v1/runs /api/v1/reviews /api/v1/workflows /api/v1/workflows/grown/versions
"""


def grow(server, numbers):
    """Adds some of everything. Returns the pages of a run that has as many cases."""
    api = server.api()
    for number in numbers:
        document = flow(each("items", review("ask")), put("number", number))
        api.publish(document)
        api.ok("POST", "/workflows/grown/versions", {"document": document})
        api.add_tool(f"tool_{number}", f"{server.url}/healthz")
        add_queue(server, f"queue-{number}", "reviewer")
        run = api.start("grown", {"items": list(numbers)})
        server.api("reviewer").decide(api.open_reviews(run)[0])
        api.settled(run)
        api.finished(api.start("grown", {"items": []}))
    case = api.open_reviews(run)[0]["id"]
    return [f"/runs/{run['id']}/", f"/runs/{run['id']}/case-file/", f"/inbox/{case}/"]


def counts(server, paths):
    admin = server.people["admin"]
    command = [sys.executable, "-m", "tests.support.counting", admin["session"], admin["token"]]
    environment = environment_of(server.folder)
    output = subprocess.check_output([*command, *paths], env=environment, cwd=REPOSITORY)
    return json.loads(output)


@pytest.mark.sqlite_only
def test_no_page_needs_more_queries_for_more_rows(server):
    server.api().publish(flow(put("number", -1)), "grown")
    few = counts(server, [*LISTS.split(), *grow(server, range(2))])
    many = counts(server, [*LISTS.split(), *grow(server, range(2, 12))])
    assert all(few.values())
    pairs = zip(many.items(), few.values(), strict=True)
    assert {path: (before, now) for (path, now), before in pairs if now > before} == {}
