"""Fills an installation with a great deal of everything, and names what is in it."""

import random
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks import backtest, batches, history, large
from tests.evaluation.flows import to_the_end
from tests.support.build import call, chain, each, flow, put, review
from tests.support.invoices import invoice_flow, upload
from tests.support.routes import newest_of_each
from tests.support.server import eventually
from tests.support.visitor import Visitor

STEP = call("step", "tool", {"delay": 0})
JUDGED_RUNS = 5000


def crowd(server, tool_url):
    """Returns the things to visit by name, each with the values that fill an address."""
    run = history.fill(server)
    api = server.api()
    things = {"a year of runs": {"slug": "year", "run_id": run["id"]} | _triggers(api, "year")}
    for number in range(300):
        api.publish(invoice_flow(), f"small-{number}")
        api.ok("PUT", f"/workflows/small-{number}/mcp", {"description": "Takes an invoice."})
    things["100 versions of 1,000 nodes"] = _versioned(api)
    things[f"{JUDGED_RUNS:,} judged runs"] = _judged(api, tool_url)
    things["a batch of 10,000 rows"] = _batch(api)
    things["settings"] = _settings(server, tool_url)
    return things | _large_runs(api)


def _settings(server, tool_url):
    api, admin = server.api(), Visitor(server, "admin")
    for number, run in enumerate(api.ok("GET", "/runs?workflow=judged")["items"]):
        api.add_tool(f"tool_{number}", tool_url)
        api.ok("POST", "/receivers", {"name": f"Receiver {number}", "url": tool_url})
        admin.submit(f"/runs/{run['id']}/save-as-case/", name=str(number)).raise_for_status()
    proposing = f"/workflows/{api.publish(large.thousand_nodes())}"
    api.ok("PUT", f"{proposing}/approval", {"needsSecondApprover": True})
    api.ok("POST", f"{proposing}/versions", {"document": backtest.ten_steps(0.9)})
    return {"slug": "judged"} | newest_of_each(server)


def _triggers(api, slug):
    hook = api.ok("POST", f"/workflows/{slug}/webhooks", {"name": "Hook"})
    clock = {"name": "Yearly", "cron": "0 0 29 2 *"}
    return {
        "webhook_id": hook["id"],
        "schedule_id": api.ok("POST", f"/workflows/{slug}/schedules", clock)["id"],
    }


def _versioned(api):
    document = large.thousand_nodes()
    slug = api.publish(document, "wide")
    for number in range(99):
        document["root"]["steps"][3 * number + 2]["value"] = number
        api.ok("POST", f"/workflows/{slug}/versions", {"document": document})
    return {"slug": slug, "number": 50, "ref": 50, "run_id": api.start(slug, {"n": 0})["id"]}


def _judged(api, tool_url):
    api.add_tool("look", tool_url, read_only=True)
    slug = api.publish(backtest.ten_steps(0.8), "judged")
    chance = random.Random(1)
    inputs = [
        {"claim": f"{n} {'text ' * 40}", "confidence": round(chance.triangular(0.7, 1, 1), 3)}
        for n in range(JUDGED_RUNS)
    ]
    with ThreadPoolExecutor(16) as pool:
        *_, run = pool.map(lambda run_input: to_the_end(api, slug, run_input), inputs)
    body = {"document": backtest.ten_steps(0.9), "last": 1000}
    tested = api.ok("POST", f"/workflows/{slug}/backtests?wait=60", body)
    return {"slug": slug, "backtest_id": tested["id"], "run_id": run["id"]}


def _batch(api):
    slug = api.publish(invoice_flow(), "batched")
    batch = upload(api, slug, batches.as_csv()).json()["id"]
    eventually(lambda: api.ok("GET", f"/batches/{batch}?wait=60")["counts"]["complete"] == 10_000)
    return {"slug": slug, "batch_id": batch}


def _large_runs(api):
    def ran(document, run_input, **fields):
        slug = api.publish(document)
        run = api.start(slug, run_input, **fields)
        assert run["status"] in ("complete", "waiting"), run["error"]
        cases = api.ok("GET", f"/reviews?run={run['id']}")["items"]
        return {"slug": slug, "run_id": run["id"]} | (
            {"review_id": cases[0]["id"]} if cases else {}
        )

    carrying = flow(STEP, put("copy", "{large}"), review("ask", show=["large"]), output="step")
    rows = [{"n": n, "text": random.randbytes(40).hex()} for n in range(100_000)]
    judging, script = large.judged()
    return {
        "a map of 10,000 calls": ran(
            flow(each("items", STEP, maxConcurrency=64)), {"items": list(range(10_000))}
        ),
        "10 MB of text": ran(carrying, {"large": random.randbytes(5_000_000).hex()}),
        "10 MB of rows": ran(carrying, {"large": rows}),
        "200 judge steps": ran(judging, {}, fixtures=script),
        "1,000 open reviews": ran(
            flow(each("items", chain(review("ask", show=["item"]), STEP)), output="items"),
            {"items": list(range(1000))},
        ),
    }
