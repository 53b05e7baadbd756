"""Large documents and values, through Python, the command line, the API and pages."""

import json
import random
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from agentrun_web import run_workflow_sync, validate_workflow
from agentrun_web.examples import EXAMPLES
from agentrun_web.language.formulas import evaluate
from tests.benchmarks.rig import bench_server, median_ms, once_ms, report
from tests.support.build import call, chain, each, flow, put, review
from tests.support.server import AGENTRUN
from tests.support.visitor import Visitor

ROW = {"type": "object", "properties": {"n": {"type": "number"}}, "required": ["n"]}


def thousand_nodes():
    def group(n):
        test = {"predicate": "compare", "left": f"{{r{n}.n}}", "op": ">", "right": 5}
        branch = {
            "node": "if",
            "label": f"if {n}",
            "when": test,
            "then": put(f"a{n}", "{n}"),
            "else": put(f"a{n}", 0),
        }
        return [
            call(f"r{n}", "tool", {"delay": "{n}"}, out="Row"),
            branch,
            put(f"b{n}", f"{{a{n}}}"),
        ]

    return flow(
        *(step for n in range(200) for step in group(n)), schemas={"Row": ROW}, input_schema=ROW
    )


def judged():
    questions = {f"q{n}": {"type": "boolean", "description": f"Question {n}?"} for n in range(50)}
    schemas = {
        f"S{n}": {"type": "object", "title": str(n), "properties": questions} for n in range(200)
    }
    steps = [
        {"node": "judge", "label": "j", "state": {"n": n}, "out": f"S{n}", "as": f"j{n}"}
        for n in range(200)
    ]
    answers = {name: {"type": "noul", "noul": 0.9} for name in questions}
    return flow(*steps, schemas=schemas, output="j0"), {"judge": {"j": {"answers": answers}}}


def without_a_server():
    report("Checking 1,000 nodes", median_ms(partial(validate_workflow, thousand_nodes())))
    rows = {"rows": [{"amount": round(random.uniform(1, 999), 2)} for _ in range(10_000)]}
    large = {"predicate": "compare", "left": "{item.amount}", "op": ">", "right": 100}
    kept = {"op": "filter", "args": ["{rows}"], "where": large}
    total = {"op": "sum", "args": [{"op": "each", "args": [kept], "formula": "{item.amount}"}]}
    report("Filtering and summing 10,000 rows", median_ms(partial(evaluate, total, rows)))
    document, script = judged()
    report(
        "Checking 200 judge steps of 50 questions", median_ms(partial(validate_workflow, document))
    )
    report(
        "Running them from Python",
        median_ms(partial(run_workflow_sync, document, {}, fixtures=script)),
    )
    wide, items = flow(each("items", put("a", "{item}"))), {"items": list(range(10_000))}
    report(
        "A map of 10,000 items from Python", median_ms(partial(run_workflow_sync, wide, items), 3)
    )
    with tempfile.TemporaryDirectory() as folder:
        case = EXAMPLES[0].cases[0]
        for name, value in {
            "flow": EXAMPLES[0].document,
            "input": case["input"],
            "script": case["fixtures"],
        }.items():
            Path(folder, name).write_text(json.dumps(value))
        for command in ("validate flow", "run flow input --fixtures script"):
            run = partial(
                subprocess.run,
                [*AGENTRUN, *command.split()],
                cwd=folder,
                check=True,
                capture_output=True,
            )
            report(f"`agentrun {command.split()[0]}`, start to exit", median_ms(run))


def on_a_server(server):
    api, admin = server.api(), Visitor(server, "admin")

    def timed_run(what, document, run_input, status="complete", **fields):
        slug, runs = api.publish(document), []
        report(what, once_ms(lambda: runs.append(api.start(slug, run_input, **fields))))
        assert runs[0]["status"] == status, runs[0]["error"]
        return runs[0]

    def page(what, path):
        report(what, median_ms(lambda: admin.get(path).raise_for_status(), 3))

    step = call("step", "tool", {"delay": 0})
    report("Publishing 1,000 nodes", median_ms(partial(api.publish, thousand_nodes()), 3))
    document, script = judged()
    timed_run("Running 200 judge steps of 50 questions", document, {}, fixtures=script)
    run = timed_run(
        "A map of 10,000 calls",
        flow(each("items", step, maxConcurrency=64)),
        {"items": list(range(10_000))},
    )
    page("Its page", f"/runs/{run['id']}/")
    page("Its 9,000th item", f"/runs/{run['id']}/?node=/root/steps/0/body&visit=9000")
    page("Its durations", f"/runs/{run['id']}/?tab=durations")
    report("Its export", once_ms(lambda: api.get(f"/runs/{run['id']}/export").raise_for_status()))
    for what, value in {
        "one text": random.randbytes(5_000_000).hex(),
        "100,000 rows": [{"n": n, "text": random.randbytes(40).hex()} for n in range(100_000)],
    }.items():
        run = timed_run(
            f"A run on 10 MB, as {what}",
            flow(step, put("copy", "{large}"), step, output="step"),
            {"large": value},
        )
        page("Its page", f"/runs/{run['id']}/")
    report(
        "The API's list with those two in it",
        median_ms(lambda: api.get("/runs").raise_for_status(), 3),
    )
    asking = flow(each("items", chain(review("ask", show=["item"]), step)), output="items")
    run = timed_run(
        "Opening 1,000 reviews in one run", asking, {"items": list(range(1000))}, "waiting"
    )
    cases = iter(api.open_reviews(run))
    report(
        "Deciding one, until its step has run and the run waits again",
        median_ms(lambda: (api.decide(next(cases)), api.settled(run)), 9),
    )
    page("One of those cases", f"/inbox/{next(cases)['id']}/")


if __name__ == "__main__":
    without_a_server()
    with bench_server() as running:
        on_a_server(running)
