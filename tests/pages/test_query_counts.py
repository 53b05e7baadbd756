"""Whatever can be read costs the same number of queries, however many rows it shows."""

import json
import subprocess
import sys

import pytest

from tests.support.build import call, each, flow, put, review
from tests.support.examples import add_queue
from tests.support.invoices import upload
from tests.support.routes import addresses, newest_of_each
from tests.support.server import environment_of, eventually
from tests.support.settings import SettingsPages
from tests.support.shared import REPOSITORY
from tests.support.stand_in import StandIn
from tests.support.visitor import Visitor

AT = "/workflows/grown"


def asking(number):
    steps = call("look", "tool_0"), each("items", review("ask")), put("number", number)
    return flow(*steps, input_schema={"type": "object", "properties": {"items": {"type": "array"}}})


def grow(server, service, numbers):
    """Adds some of everything. Returns values for addresses, naming things with as many parts."""
    api, admin, receivers = server.api(), Visitor(server, "admin"), []
    for number in numbers:
        name = f"name-{number}"
        api.add_tool(f"tool_{number}", service.url, read_only=True)
        version = api.ok("POST", f"{AT}/versions", {"document": asking(number)})["version"]
        proposing = f"/workflows/{api.publish(asking(number))}"
        api.ok("PUT", f"{proposing}/approval", {"needsSecondApprover": True})
        api.ok("POST", f"{proposing}/versions", {"document": asking(-1)})
        api.ok("PUT", f"{proposing}/mcp", {"description": name})
        receivers.append(api.ok("POST", "/receivers", {"name": name, "url": service.url})["id"])
        callbacks = [{"receiver": one, "on": "run.finished"} for one in receivers]
        api.ok("PUT", f"{AT}/callbacks", {"items": callbacks})
        hook = api.ok("POST", f"{AT}/webhooks", {"name": name})
        clock = api.ok("POST", f"{AT}/schedules", {"name": name, "cron": "0 0 29 2 *"})
        batch = upload(api, "grown", "items\n" + "[]\n" * len(numbers), wait=60).json()
        ended = api.finished(api.start("grown", {"items": []}))
        admin.submit(f"/runs/{ended['id']}/save-as-case/", name=name).raise_for_status()
        admin.submit("/people/invite/", roles="author").raise_for_status()
        admin.submit("/account/tokens/", name=name, days=7).raise_for_status()
        address = service.url.replace("http://", "json://")
        channel = {"name": name, "revision": 0, "address": address, "occasions": ["overdue"]}
        SettingsPages(server).save("channels/new/chat/", **channel)
        assert not server.cli("user", "add", name, "--role", "reviewer").returncode
        add_queue(server, name, *(f"name-{one}" for one in numbers if one <= number))
    run = api.start("grown", {"items": [*numbers, *numbers]})
    *cases, case = api.open_reviews(run)
    for number, decided in zip(numbers, cases, strict=False):
        server.api("reviewer").decide(decided)
        api.ok("POST", f"/reviews/{case['id']}/comments", {"text": "A note"})
        api.post(hook["url"], json={"items": [], "number": number}).raise_for_status()
    tested = api.ok("POST", f"{AT}/backtests?wait=60", {"document": asking(-1), "last": 100})
    eventually(lambda: not server.query(_UNSETTLED))
    named = {"run": run, "review": case, "batch": batch, "backtest": tested}
    named |= {"webhook": hook, "schedule": clock}
    ids = {f"{name}_id": thing["id"] for name, thing in named.items()}
    return {"slug": "grown", "number": version, "ref": version} | ids | newest_of_each(server)


_UNSETTLED = """
    SELECT 1 FROM runs_run JOIN runs_searchtext ON run_id = runs_run.id
    WHERE status <> 'waiting' AND NOT catalogued
"""


def counts(server, values):
    paths = addresses(values) | {"decided": "/inbox/?view=decided"}
    admin = server.people["admin"]
    command = [sys.executable, "-m", "tests.support.counting", admin["session"], admin["token"]]
    environment = environment_of(server.folder)
    output = subprocess.check_output([*command, *paths.values()], env=environment, cwd=REPOSITORY)
    counted = json.loads(output)
    return {route: counted[path] for route, path in paths.items() if counted[path]}


@pytest.mark.sqlite_only
def test_nothing_needs_more_queries_for_more_rows(server):
    server.api().publish(flow(put("number", -1)), "grown")
    with StandIn(lambda request: {}) as service:
        few = counts(server, grow(server, service, range(2)))
        many = counts(server, grow(server, service, range(2, 8)))
    assert len(few) > 90 and few.keys() == many.keys()
    grown = [f"{route}: {few[route]}, {now}" for route, now in many.items() if now > few[route]]
    assert not grown, "\n".join(grown)
