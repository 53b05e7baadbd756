"""Many runs on Postgres, beside the peers and with more and more workers.

    python -m tests.benchmarks.workers [--workers 1 2 4] [--rounds 3]

Everything shares one durable Postgres server and this machine's cores. One process starts the runs
and waits for them, 100 at a time, as the peers' script does; real `agentrun worker`s execute them.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack

from tests.benchmarks.side_by_side import PEERS, peers_python
from tests.support import postgres

SIZES = {"500 runs of 10 steps": (500, 10), "100 runs of 200 steps": (100, 200)}
_SELF = [sys.executable, "-m", "tests.benchmarks.workers"]


def work():
    from agentrun_web.adapters.tools import python
    from agentrun_web.cli.main import main
    from tests.benchmarks import engine, tool  # noqa: F401 (importing the first sets Django up)

    python.load = lambda group, name: tool.tool
    main()


def measure(workers):
    from agentrun_web.storage import hub
    from tests.benchmarks import engine

    bench = engine.Bench(execute_here=False)
    hub.hear_other_processes()
    with ExitStack() as stack:
        for _ in range(workers):
            worker = stack.enter_context(
                subprocess.Popen([*_SELF, "worker"], stdout=subprocess.PIPE)
            )
            stack.callback(worker.terminate)
            worker.stdout.readline()
        asyncio.run(engine.chains(bench, steps=3, runs=20, limit=20, slug="warm-up")())
        rates = {}
        for name, (runs, steps) in SIZES.items():
            job = engine.chains(bench, steps=steps, runs=runs, limit=100, slug=f"steps-{steps}")
            start = time.perf_counter()
            asyncio.run(job())
            rates[name] = runs / (time.perf_counter() - start)
    print(json.dumps(rates))


def ours(cluster, workers):
    with tempfile.TemporaryDirectory() as folder:
        database = postgres.database_of(folder, server=cluster.url)
        environment = os.environ | {"AGENTRUN_DATA_DIR": folder, "DATABASE_URL": database}
        return json.loads(
            subprocess.check_output([*_SELF, "measure", str(workers)], env=environment)
        )


def theirs(cluster, python):
    command = [python, PEERS, "--peers", "langgraph-postgres", "dbos-postgres", "--repeat", "1"]
    command += ["--workloads", "many", "--postgres", f"{cluster.url}/postgres"]
    output = subprocess.check_output(command)
    for row in map(json.loads, output.splitlines()):
        if "error" in row:
            sys.exit(f"{row['peer']}: {row['error']}")
        yield row["peer"], row["runs"] / row["wall_s"]


def compare():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 4])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    python = None if options.no_peers else peers_python()
    rates = defaultdict(lambda: defaultdict(list))
    cluster = postgres.Cluster(durable=True).start()
    try:
        for _ in range(options.rounds):
            for workers in options.workers:
                for size, rate in ours(cluster, workers).items():
                    rates[f"AgentRun Web, workers: {workers}"][size].append(rate)
            for peer, rate in theirs(cluster, python) if python else ():
                rates[peer][next(iter(SIZES))].append(rate)
    finally:
        cluster.remove()
    print(f"Runs a second on {os.cpu_count()} cores, medians of {options.rounds} rounds.\n")
    print(f"| | {' | '.join(SIZES)} |\n|---|---|---|")
    for engine, by_size in rates.items():
        cells = [
            f"{statistics.median(by_size[size]):.1f}" if by_size[size] else "" for size in SIZES
        ]
        print(f"| {engine} | {' | '.join(cells)} |")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["worker"]:
            work()
        case ["measure", workers]:
            measure(int(workers))
        case _:
            compare()
