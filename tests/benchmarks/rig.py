"""What the benchmarks of a whole server share."""

import statistics
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.server import Server, seed
from tests.support.settings import SettingsPages
from tests.support.shared import REPOSITORY


@contextmanager
def bench_server(environment=None):
    """A real `agentrun serve`, with the peers' step installed as the Python tool `tool`."""
    with tempfile.TemporaryDirectory() as scratch:
        (about := Path(scratch, "bench-1.dist-info")).mkdir()
        (about / "METADATA").write_text("Name: bench\nVersion: 1\n")
        (about / "entry_points.txt").write_text(
            "[agentrun_web.tools]\ntool = tests.benchmarks.step:tool\n"
        )
        folder = Path(scratch, "data")
        environment = (environment or {}) | {"PYTHONPATH": f"{scratch}:{REPOSITORY}"}
        server = Server(folder, seed(folder), environment).start()
        try:
            pages = SettingsPages(server)
            pages.allow(pages.connect("python", "bench", at_once=10_000), "tool", "tool", "acts")
            yield server
        finally:
            server.stop()


def median_ms(work, times=5):
    """After one run that is not counted."""
    work()
    return statistics.median(once_ms(work) for _ in range(times))


def once_ms(work):
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def report(what, figure, unit="ms"):
    print(f"| {what} | {figure:,.0f} {unit} |", flush=True)
