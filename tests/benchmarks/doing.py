"""What changes a crowded installation, or is no plain reading: by API, MCP, socket and command."""

import json
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

import httpx2
import uvloop

from tests.benchmarks import backtest, large, serving
from tests.benchmarks.rig import median_ms, once_ms, report
from tests.support.invoices import ACME, make_unique
from tests.support.visitor import Visitor

_LAST_EVENTS = ("run.finished", "run.waiting")


def by_api(server, things):
    api = server.api()

    def post(path, body=None, **options):
        return partial(api.ok, "POST", path, body, **options)

    def fresh(slug, **options):
        return lambda: api.start(slug, ACME | {"number": uuid4().hex}, **options)

    def keyed():
        headers = {"Idempotency-Key": uuid4().hex}
        post("/workflows/small-0/runs?wait=60", {"input": ACME}, headers=headers)()

    make_unique(api, "small-1")
    hook = api.ok("POST", "/workflows/small-2/webhooks", {"name": "Hook"})["url"]
    wide, mapped = large.thousand_nodes(), things["a map of 10,000 calls"]["run_id"]
    cases = iter(api.ok("GET", "/reviews?status=open&workflow=year")["items"])
    with httpx2.Client(trust_env=False) as sender:
        for what, work in {
            "A short run, to its end": fresh("small-0"),
            "With an idempotency key": keyed,
            "With a unique reference": fresh("small-1"),
            "A webhook's delivery": lambda: sender.post(
                hook, json=ACME | {"number": uuid4().hex}
            ).raise_for_status(),
            "A signal": post("/workflows/year/signals", {"key": "paid", "value": 1}),
            "A decision": lambda: api.decide(next(cases)),
            "Uploading 10 MB": post("/files", files={"file": random.randbytes(10**7)}),
            "Checking 1,000 nodes": post("/workflows/wide/checks", {"document": wide}),
            "Publishing them": post("/workflows/wide/versions", {"document": wide}),
            "Copying that workflow": post("/workflows/wide/copies"),
            "Comparing two versions": partial(
                api.ok, "GET", "/workflows/wide/changes?old=1&new=90"
            ),
            "Backtesting 1,000 judged runs": post(
                "/workflows/judged/backtests?wait=60",
                {"document": backtest.ten_steps(0.9), "last": 1000},
            ),
        }.items():
            report(what, median_ms(work, 3))
    step = {"executionPath": "/root/steps/0/items/9000/body"}
    fork = post(f"/runs/{mapped}/fork", step)
    report("Forking at a map's 9,000th item, to its end", once_ms(lambda: api.finished(fork())))
    asking = {"id": things["1,000 open reviews"]["run_id"]}
    cancel = post(f"/runs/{asking['id']}/cancel")
    report("Cancelling 1,000 open reviews", once_ms(lambda: (cancel(), api.finished(asking))))
    ended = [run["id"] for run in api.ok("GET", "/runs?workflow=year&status=complete")["items"]]
    report("Erasing one run", once_ms(post(f"/runs/{ended[0]}/erase")))
    report("Erasing 99", once_ms(post("/erasures", {"runs": ended[1:]})))


def by_mcp(server):
    def ask(method, **parameters):
        reply = server.api().post(
            f"{server.url}/mcp",
            json={"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters},
            headers={"Accept": "application/json, text/event-stream"},
        )
        assert not reply.json()["result"].get("isError"), reply.text

    call = partial(ask, "tools/call", name="small-3")
    report("MCP: listing 300 tools", median_ms(partial(ask, "tools/list")))
    report("MCP: a short run, to its end", median_ms(partial(call, arguments=ACME)))
    bulky = ACME | {"supplier": random.randbytes(1_000_000).hex()}
    report("MCP: with 2 MB of input", median_ms(partial(call, arguments=bulky)))


def by_socket(server, things):
    def follow(run_id):
        with server.socket(f"/ws/runs/{run_id}") as socket:
            while json.loads(socket.recv())["events"][-1]["type"] not in _LAST_EVENTS:
                pass

    for name in ("5,000 judged runs", "a map of 10,000 calls", "10 MB of rows"):
        report(
            f"Socket: one run's past, {name}", median_ms(partial(follow, things[name]["run_id"]))
        )


def by_command(server, things):
    def command(*arguments):
        return lambda: server.cli(*map(str, arguments)).check_returncode()

    with tempfile.TemporaryDirectory() as folder:
        export, document, backup = (Path(folder, name) for name in ("export", "wide", "backup"))
        mapped = things["a map of 10,000 calls"]["run_id"]
        export.write_bytes(server.api().get(f"/runs/{mapped}/export").content)
        document.write_text(json.dumps(large.thousand_nodes()))
        report("`verify`, a map of 10,000 calls", median_ms(command("verify", export), 3))
        for name in ("validate", "inspect", "dry-run"):
            report(f"`{name}`, 1,000 nodes", median_ms(command(name, document), 3))
        report("`token create`", median_ms(command("token", "create", "admin"), 3))
        took = once_ms(command("backup", backup))
        report(f"`backup`, {backup.stat().st_size / 1e6:,.0f} MB", took)


def beside_a_full_load(server, things):
    admin, case = Visitor(server, "admin"), things["1,000 open reviews"]["review_id"]
    pages = {"/inbox/": "the inbox", f"/inbox/{case}/": "a case", "/runs/": "the run list"}
    with _full_load(server):
        for path, name in pages.items():
            read = partial(lambda path: admin.get(path).raise_for_status(), path)
            report(f"Beside as many runs as it can take: {name}", median_ms(read, 9))


@contextmanager
def _full_load(server):
    slug, going = server.api().publish(serving.steps(10)), [True]

    def load():
        while going:
            uvloop.run(serving.runs_a_second(server, slug))

    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)
        try:
            yield
        finally:
            going.clear()
    loading.result()


def do_everything(server, things):
    by_mcp(server)
    by_socket(server, things)
    by_command(server, things)
    beside_a_full_load(server, things)
    by_api(server, things)
