"""Runs our engine and the peers on the same workloads, taking turns, and prints the ratios.

The peers' script is ../shared/tools/peers.py. Its libraries go into an environment of their own.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path

from tests.benchmarks.chart import chart
from tests.support.shared import REPOSITORY, SHARED

PEERS = SHARED / "tools" / "peers.py"
FOLDER = REPOSITORY / ".bench"
NAMES = {"agentrun": "AgentRun Web", "langgraph-sqlite": "LangGraph", "dbos-sqlite-wal": "DBOS"}
WORKLOADS = {
    "chain": ("A chain of 100 steps", 3),
    "chain-1000": ("A chain of 1,000 steps", 3),
    "many": ("500 runs of 10 steps at once", 15),
    "fanout": ("A map over 1,000 items", 8),
    "io": ("1,000 runs of five 200 ms calls", 8),
    "bigstate": ("1 MB carried through 50 steps", 2),
    "resume": ("Resuming after a review", 1),
}
"""The name of each, and the ratio that we aim for against the better peer."""


def peers_python():
    python = FOLDER / "peers" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", FOLDER / "peers"], check=True)
    header = re.search(r"# /// script\n(.*?)# ///", PEERS.read_text(), re.DOTALL)[1]
    needed = tomllib.loads(re.sub(r"(?m)^# ?", "", header))["dependencies"]
    subprocess.run([python, "-m", "pip", "install", "--quiet", *needed], check=True)
    return python


def langgraphs_rate(python):
    """Runs of ten steps a second, in its own process."""
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        command = [python, PEERS, "--peers", "langgraph-sqlite", "--workloads", "many"]
        output = subprocess.check_output([*command, "--repeat", "1", "--directory", folder])
    return json.loads(output)["runs_per_s"]


def one_round(python, workload):
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        ours = [sys.executable, "-m", "tests.benchmarks.engine", workload]
        theirs = [python, PEERS, "--workloads", workload, "--repeat", "1", "--directory", folder]
        for command in (ours, theirs):
            output = subprocess.check_output(
                command, env=os.environ | {"AGENTRUN_DATA_DIR": folder}
            )
            yield from map(json.loads, output.splitlines())


def report(workload, rows):
    seconds = defaultdict(list)
    for row in rows:
        if "error" in row:
            sys.exit(f"{row['peer']} on {workload}: {row['error']}")
        seconds[row["peer"]].append(
            row["resume_ms"] / 1000 if "resume_ms" in row else row["wall_s"]
        )
    ours, *theirs = (statistics.median(seconds[peer]) for peer in NAMES)
    by_round = [min(peers) / own for own, *peers in zip(*map(seconds.get, NAMES), strict=True)]
    cells = [f"{1000 * one:,.{int(one < 0.02)}f} ms" for one in (ours, *theirs)]
    cells += [f"{min(theirs) / ours:.1f}× ({min(by_round):.1f} to {max(by_round):.1f})"]
    disk = statistics.median(row["disk_growth_mb"] for row in rows if row["peer"] == "agentrun")
    name, target = WORKLOADS[workload]
    print(f"| {name} | {' | '.join(cells)} | {target}× | {disk:.1f} MB |", flush=True)
    return name, min(theirs) / ours, target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the ratios in")
    options = parser.parse_args()
    if not PEERS.exists():
        sys.exit(f"The peers' script is missing: {PEERS}")
    FOLDER.mkdir(exist_ok=True)
    python = peers_python()
    print(f"Medians of {options.rounds} rounds; in brackets, the lowest and highest round.\n")
    print(f"| Workload | {' | '.join(NAMES.values())} | Against the better | Target | Our disk |")
    print("|---" * 7 + "|")
    ratios = [
        report(one, [row for _ in range(options.rounds) for row in one_round(python, one)])
        for one in options.workloads
    ]
    if options.chart:
        options.chart.write_text(chart(ratios))


if __name__ == "__main__":
    main()
