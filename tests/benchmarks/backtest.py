"""The time for a backtest of 1,000 ten-step runs, over HTTP, from request to reply.

Each run made four tool calls and three judgments, and a tenth of them had a review. The draft
raises the threshold. The time of the thresholds page on the same runs is given too.
"""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.evaluation.flows import as_told, gate, judge, judged, to_the_end
from tests.support.build import call, put
from tests.support.models import Judge
from tests.support.server import Server, seed
from tests.support.stand_in import StandIn
from tests.support.visitor import Visitor

RUNS = 1000
ROUNDS = 5
TARGET_S = 3


def ten_steps(threshold):
    calls = [call(f"call{n}", "look", {"claim": "{claim}", "n": n}) for n in range(4)]
    checks = [judge(f"Check {n}", {"confidence": "{confidence}", "n": n}) for n in range(3)]
    return judged(*calls, put("note", "{call0}"), *checks, gate(threshold), put("done", True))


def timed(name, work):
    seconds = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    median = statistics.median(seconds)
    print(f"{name:16} {median:.2f} s ({min(seconds):.2f} to {max(seconds):.2f})")
    return median


def measure(server, tool):
    api = server.api()
    api.add_tool("look", tool.url, read_only=True)
    slug = api.publish(ten_steps(0.8))
    confidences = ([0.7, 0.85] + [0.95] * 8) * (RUNS // 10)
    inputs = [{"claim": f"{n} {'text ' * 40}", "confidence": c} for n, c in enumerate(confidences)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda run_input: to_the_end(api, slug, run_input), inputs))

    def backtest():
        body = {"document": ten_steps(0.9), "last": RUNS}
        found = api.ok("POST", f"/workflows/{slug}/backtests?wait=60", body)
        assert (found["same"], found["changed"]) == (RUNS * 0.9, RUNS * 0.1), found

    def thresholds():
        assert (
            "of 1,000 cases" in Visitor(server, "author").get(f"/workflows/{slug}/thresholds/").text
        )

    median = timed("backtest", backtest)
    timed("thresholds page", thresholds)
    return median


def main():
    with tempfile.TemporaryDirectory() as scratch, StandIn() as tool, Judge(as_told) as jev:
        folder = Path(scratch, "data")
        server = Server(folder, seed(folder), jev.environment).start()
        try:
            median = measure(server, tool)
        finally:
            server.kill()
    raise SystemExit(median > TARGET_S)


if __name__ == "__main__":
    main()
